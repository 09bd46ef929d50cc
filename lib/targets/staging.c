#include "targets/staging.h"

#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A run that is ending holds its lock for a moment, and then removes the directory. */
enum {
    LOCK_ATTEMPTS = 25,
    LOCK_PAUSE_NANOSECONDS = 10 * 1000 * 1000
};

static bool make_directory(int directory, const char *name, mode_t mode)
{
    return mkdirat(directory, name, mode) == 0 || errno == EEXIST;
}

static bool make_parents(const sp_directory *target)
{
    char path[PATH_MAX];
    const size_t size = strlen(target->parent);
    if (size >= sizeof path) {
        errno = ENAMETOOLONG;
        return false;
    }
    for (size_t i = 0; i < size; i++) {
        path[i] = '\0';
        if (i > 0 && target->parent[i] == '/' && !sp_file_exists(AT_FDCWD, path) &&
            !make_directory(AT_FDCWD, path, 0777))
            return false;
        path[i] = target->parent[i];
    }
    return true;
}

/* Those that this run made, if they are still empty. */
static void remove_parents(const sp_directory *target)
{
    char path[PATH_MAX];
    const size_t size = strnlen(target->parent, sizeof path);
    memcpy(path, target->parent, size);
    for (size_t i = size - 1; i > target->existing_size; i--) {
        path[i] = '\0';
        if (target->parent[i] == '/' && rmdir(path) != 0)
            return;
    }
}

/* Fails with ENOENT if its last holder has removed the file meanwhile. */
static bool take_lock(int directory, const char *name, int operation, int *file)
{
    struct stat held;
    struct stat named;
    *file = openat(directory, name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (*file < 0 || flock(*file, operation | LOCK_NB) != 0 || fstat(*file, &held) != 0 ||
        fstatat(directory, name, &named, 0) != 0)
        return false;
    errno = ENOENT;
    return held.st_ino == named.st_ino;
}

static void close_all(sp_staging *staging)
{
    const int files[] = {staging->publisher_lock, staging->lock, staging->directory};
    for (size_t i = 0; i < SP_COUNT(files); i++) {
        if (files[i] >= 0)
            (void)sp_file_close(files[i], false);
    }
    *staging = (sp_staging){NULL, -1, -1, -1};
}

/* Staged parts must not be open to anyone whom the target shuts out. */
static bool open_staging(const sp_directory *target, sp_staging *staging)
{
    const bool is_new = mkdirat(AT_FDCWD, target->staging, target->mode) == 0;
    if (!is_new && errno != EEXIST)
        return false;
    staging->directory = open(target->staging, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (staging->directory < 0)
        return false;
    const int old = is_new ? sp_file_open_directory(AT_FDCWD, target->path) : -1;
    if (old >= 0) {
        sp_file_limit_access(staging->directory, old);
        (void)sp_file_close(old, false);
    }
    return true;
}

static bool try_to_lock(const sp_directory *target, sp_store_mode mode, sp_staging *staging)
{
    return make_parents(target) && open_staging(target, staging) &&
           take_lock(staging->directory, "lock", mode == SP_STORE_RUN ? LOCK_EX : LOCK_SH,
                     &staging->lock) &&
           (mode != SP_STORE_GATHER ||
            take_lock(staging->directory, "publisher", LOCK_EX, &staging->publisher_lock)) &&
           make_directory(staging->directory, SP_STAGED_PARTS, 0777);
}

splitplan_status sp_staging_lock(const sp_directory *target, sp_store_mode mode,
                                 sp_staging *staging, splitplan_error *error)
{
    *staging = (sp_staging){NULL, -1, -1, -1};
    for (int attempt = 1; !try_to_lock(target, mode, staging); attempt++) {
        close_all(staging);
        if (errno == EWOULDBLOCK && attempt == LOCK_ATTEMPTS) {
            sp_error_format(error, SPLITPLAN_ERROR_OUTPUT, "another run is writing to \"%s\"",
                            target->shown);
            return sp_hint(error, "wait for it to end, or choose another --target-dir");
        }
        if ((errno != EWOULDBLOCK && errno != ENOENT) || attempt == LOCK_ATTEMPTS)
            return sp_file_fail(error, "prepare \"%s\" in \"%s\"", target->shown, target->staging);
        (void)nanosleep(&(struct timespec){0, LOCK_PAUSE_NANOSECONDS}, NULL);
    }
    staging->target = target;
    return SPLITPLAN_OK;
}

splitplan_status sp_staging_clear(const sp_staging *staging, splitplan_error *error)
{
    if (sp_file_remove(staging->directory, SP_STAGED_JOURNAL) &&
        sp_file_remove(staging->directory, SP_STAGED_PARTS) &&
        make_directory(staging->directory, SP_STAGED_PARTS, 0777))
        return SPLITPLAN_OK;
    return sp_file_fail(error, "clear \"%s\"", staging->target->staging);
}

static bool may_hold_receipts(const sp_staging *staging)
{
    sp_arena arena = {0};
    sp_listing parts;
    bool is_found = !sp_file_list(staging->directory, SP_STAGED_PARTS, &arena, &parts);
    for (size_t i = 0; i < parts.count; i++)
        is_found |= sp_starts_with(parts.entries[i].name, SP_RECEIPT_PREFIX);
    sp_arena_free(&arena);
    return is_found;
}

bool sp_staging_is_idle(const sp_staging *staging)
{
    return flock(staging->lock, LOCK_EX | LOCK_NB) == 0 &&
           !sp_file_exists(staging->directory, SP_STAGED_PREVIOUS) &&
           !sp_file_exists(staging->directory, SP_STAGED_MOVING) &&
           !sp_file_exists(staging->directory, SP_STAGED_JOURNAL) && !may_hold_receipts(staging);
}

bool sp_staging_swap_in(int directory, const sp_directory *target, bool replaces)
{
    if (replaces) {
        if (renameat2(directory, SP_STAGED_NEW, AT_FDCWD, target->path, RENAME_EXCHANGE) == 0)
            return true;
        if (errno != EINVAL || renameat(AT_FDCWD, target->path, directory, SP_STAGED_PREVIOUS) != 0)
            return false;
    }
    return renameat(directory, SP_STAGED_NEW, AT_FDCWD, target->path) == 0;
}

void sp_staging_unlock(sp_staging *staging, bool remove)
{
    /* The lock goes last: once it has, the directory may be another run's. */
    static const char *const contents[] = {
        SP_STAGED_JOURNAL, SP_STAGED_MOVING, SP_STAGED_NEW, SP_STAGED_PREVIOUS,
        SP_STAGED_PARTS,   "publisher",      "lock",
    };
    const sp_directory *target = staging->target;
    if (!target)
        return;
    for (size_t i = 0; remove && i < SP_COUNT(contents); i++)
        (void)sp_file_remove(staging->directory, contents[i]);
    close_all(staging);
    if (remove && rmdir(target->staging) == 0)
        remove_parents(target);
}

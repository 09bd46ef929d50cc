#include "targets/storage/staging.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A run that is ending holds its lock for a moment, and then removes the directory. */
enum {
    LOCK_ATTEMPTS = 25,
    LOCK_PAUSE_NANOSECONDS = 10 * 1000 * 1000
};

splitplan_status sp_staging_place(sp_staging *staging, const char *target, sp_arena *arena,
                                  splitplan_error *error)
{
    const char *path =
        sp_arena_printf(arena, "%s/splitplan-%u-%016" PRIx64, sp_temporary_directory(),
                        (unsigned)geteuid(), XXH3_64bits(target, strlen(target)));
    return sp_absolute_path(arena, path, &staging->path, error);
}

static bool make_parents(const sp_staging *staging)
{
    char path[PATH_MAX];
    const size_t size = strlen(staging->path);
    if (size >= sizeof path) {
        errno = ENAMETOOLONG;
        return false;
    }
    for (size_t i = 0; i < size; i++) {
        path[i] = '\0';
        if (i > 0 && staging->path[i] == '/' && !sp_file_exists(AT_FDCWD, path) &&
            !sp_file_make_directory(AT_FDCWD, path))
            return false;
        path[i] = staging->path[i];
    }
    return true;
}

/* Removes the parents that this run made, if they are still empty. */
static void remove_parents(const sp_staging *staging)
{
    char path[PATH_MAX];
    const size_t size = strnlen(staging->path, sizeof path);
    memcpy(path, staging->path, size);
    for (size_t i = size - 1; i > staging->kept_size; i--) {
        path[i] = '\0';
        if (staging->path[i] == '/' && rmdir(path) != 0)
            return;
    }
}

static void close_all(sp_staging *staging)
{
    (void)sp_file_close(staging->coordinator_lock, false);
    (void)sp_file_close(staging->lock, false);
    (void)sp_file_close(staging->directory, false);
    staging->is_locked = false;
}

/* Staged parts must not be open to anyone whom the target shuts out. */
static bool open_directory(sp_staging *staging)
{
    struct stat model = {.st_mode = staging->model ? 0777 : 0};
    if (staging->model &&
        (!make_parents(staging) || (stat(staging->model, &model) != 0 && errno != ENOENT)))
        return false;
    const bool is_new = mkdirat(AT_FDCWD, staging->path, (model.st_mode & 0777) | S_IRWXU) == 0;
    if (!is_new && errno != EEXIST)
        return false;
    staging->directory = open(staging->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (staging->directory >= 0 && is_new && staging->model) {
        const int target = sp_file_open_directory(AT_FDCWD, staging->model);
        if (target >= 0)
            sp_file_limit_access(staging->directory, target);
        (void)sp_file_close(target, false);
    }
    return staging->directory >= 0;
}

/* A staging among the temporary files has a name that any user could have taken first. */
static bool is_exposed(const sp_staging *staging)
{
    struct stat status;
    return !staging->model &&
           (fstat(staging->directory, &status) != 0 || status.st_uid != geteuid() ||
            (status.st_mode & (S_IRWXG | S_IRWXO)));
}

static bool take_locks(sp_staging *staging, sp_role role)
{
    const int directory = staging->directory;
    return sp_file_lock(directory, "lock", role == SP_ROLE_RUN ? LOCK_EX : LOCK_SH,
                        &staging->lock) &&
           (role != SP_ROLE_COORDINATOR ||
            sp_file_lock(directory, "publisher", LOCK_EX, &staging->coordinator_lock)) &&
           sp_file_make_directory(directory, SP_STAGED_PARTS);
}

splitplan_status sp_staging_lock(sp_staging *staging, sp_role role, const char *shown,
                                 splitplan_error *error)
{
    staging->is_publisher = role != SP_ROLE_TASK;
    for (int attempt = 1;; attempt++) {
        staging->directory = staging->lock = staging->coordinator_lock = -1;
        const bool is_open = open_directory(staging);
        if (is_open && is_exposed(staging)) {
            close_all(staging);
            sp_error_format(error, SPLITPLAN_ERROR_OUTPUT, "\"%s\" is not this user's alone",
                            staging->path);
            return sp_hint(error, "remove it, or set TMPDIR to another directory");
        }
        staging->is_locked = is_open && take_locks(staging, role);
        if (staging->is_locked)
            return SPLITPLAN_OK;
        close_all(staging);
        if (errno == EWOULDBLOCK && attempt == LOCK_ATTEMPTS) {
            sp_error_format(error, SPLITPLAN_ERROR_OUTPUT, "another run is writing to \"%s\"",
                            shown);
            return sp_hint(error, "wait for it to end, or choose another --target-dir");
        }
        if ((errno != EWOULDBLOCK && errno != ENOENT) || attempt == LOCK_ATTEMPTS)
            return sp_file_fail(error, "prepare \"%s\" in \"%s\"", shown, staging->path);
        (void)nanosleep(&(struct timespec){0, LOCK_PAUSE_NANOSECONDS}, NULL);
    }
}

splitplan_status sp_staging_clear(const sp_staging *staging, splitplan_error *error)
{
    if (sp_file_remove(staging->directory, SP_STAGED_JOURNAL) &&
        sp_file_remove(staging->directory, SP_STAGED_PARTS) &&
        sp_file_make_directory(staging->directory, SP_STAGED_PARTS))
        return SPLITPLAN_OK;
    return sp_file_fail(error, "clear \"%s\"", staging->path);
}

splitplan_status sp_staging_renew(const sp_staging *staging, const char *name, sp_arena *arena,
                                  const char **path, splitplan_error *error)
{
    *path = sp_arena_printf(arena, "%s/%s", staging->path, name);
    SP_TRY(sp_arena_check(arena, error));
    if (sp_file_make_directory(staging->directory, SP_STAGED_WORK) &&
        sp_file_remove(staging->directory, name) && mkdirat(staging->directory, name, 0777) == 0)
        return SPLITPLAN_OK;
    return sp_file_fail(error, "make a directory in \"%s\"", staging->path);
}

static bool may_hold_task_journals(const sp_staging *staging)
{
    sp_arena arena = {0};
    sp_listing parts;
    bool is_found = !sp_file_list(staging->directory, SP_STAGED_PARTS, &arena, &parts);
    for (size_t i = 0; i < parts.count; i++)
        is_found |= sp_starts_with(parts.entries[i].name, SP_TASK_JOURNAL_PREFIX);
    sp_arena_free(&arena);
    return is_found;
}

bool sp_staging_is_idle(const sp_staging *staging)
{
    return flock(staging->lock, LOCK_EX | LOCK_NB) == 0 &&
           !sp_file_exists(staging->directory, SP_STAGED_PREVIOUS) &&
           !sp_file_exists(staging->directory, SP_STAGED_MOVING) &&
           !sp_file_exists(staging->directory, SP_STAGED_JOURNAL) &&
           !may_hold_task_journals(staging);
}

void sp_staging_unlock(sp_staging *staging, bool remove)
{
    /* The lock goes last: once it has, the directory may be another run's. */
    static const char *const contents[] = {
        SP_STAGED_JOURNAL, SP_STAGED_MOVING, SP_STAGED_NEW, SP_STAGED_PREVIOUS,
        SP_STAGED_WORK,    SP_STAGED_PARTS,  "publisher",   "lock",
    };
    if (!staging->is_locked)
        return;
    remove = remove && !staging->needs_repair;
    for (size_t i = 0; remove && i < SP_COUNT(contents); i++)
        (void)sp_file_remove(staging->directory, contents[i]);
    if (!remove && staging->is_publisher && !staging->needs_repair) {
        (void)sp_file_remove(staging->directory, SP_STAGED_NEW);
        (void)sp_file_remove(staging->directory, SP_STAGED_WORK);
    }
    close_all(staging);
    if (remove && rmdir(staging->path) == 0 && staging->model)
        remove_parents(staging);
}

#include "targets/storage/posix_path.h"

#include "base/hash.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LONGEST_STAGED_NAME = 200
};

static splitplan_status refuse_path(const sp_storage *target, const char *reason,
                                    splitplan_error *error)
{
    return sp_refuse(error, "cannot write to \"%s\": %s", target->path, reason);
}

/* Resolves the longest start of the path that exists, and sets `*rest` to what follows it. */
static splitplan_status resolve_existing(const sp_storage *target, char resolved[PATH_MAX],
                                         const char **rest, splitplan_error *error)
{
    char start[PATH_MAX];
    size_t size = strlen(target->path);
    if (size >= sizeof start)
        return sp_refuse(error, "--target-dir is longer than %d bytes", PATH_MAX - 1);
    memcpy(start, target->path, size);
    for (;;) {
        while (size > 1 && start[size - 1] == '/')
            size--;
        start[size] = '\0';
        *rest = target->path + size;
        if (realpath(size > 0 ? start : ".", resolved))
            return SPLITPLAN_OK;
        if (errno == ENOTDIR)
            return refuse_path(target, "a file stands where it needs a directory", error);
        if (errno != ENOENT || size == 0)
            return sp_file_fail(error, "reach \"%s\"", target->path);
        if (sp_file_exists(AT_FDCWD, start))
            return refuse_path(target, "it goes through a symbolic link to nothing", error);
        while (size > 0 && start[size - 1] != '/')
            size--;
    }
}

static splitplan_status resolve_path(sp_storage *target, splitplan_error *error)
{
    sp_arena *arena = target->arena;
    char resolved[PATH_MAX];
    const char *rest = NULL;
    SP_TRY(resolve_existing(target, resolved, &rest, error));
    const char *path = strcmp(resolved, "/") == 0 ? "" : resolved;
    target->staging.kept_size = strlen(path);
    while (*rest) {
        const size_t size = strcspn(rest, "/");
        if (size == 2 && rest[0] == '.' && rest[1] == '.')
            return refuse_path(target, "\"..\" follows a directory that does not exist", error);
        if (size > 1 || (size == 1 && rest[0] != '.'))
            path = sp_arena_printf(arena, "%s/%.*s", path, (int)size, rest);
        rest += size + (rest[size] == '/');
    }
    target->local_path = sp_arena_text(arena, *path ? path : "/");
    return sp_arena_check(arena, error);
}

static bool is_same_file(const char *path, const struct stat *other)
{
    struct stat status;
    return path && stat(path, &status) == 0 && status.st_dev == other->st_dev &&
           status.st_ino == other->st_ino;
}

/* A bind mount shares its device with its parent, so only statx can tell. */
static bool is_mount_point(const sp_storage *target, const struct stat *status)
{
    struct stat parent;
    struct statx details;
    return (stat(target->own, &parent) == 0 && parent.st_dev != status->st_dev) ||
           (statx(AT_FDCWD, target->local_path, 0, 0, &details) == 0 &&
            (details.stx_attributes & STATX_ATTR_MOUNT_ROOT));
}

/* Returns whether the staging directory must be inside the target too. */
static bool find_fixed_role(sp_storage *target, const struct stat *status)
{
    if (strcmp(target->local_path, "/") == 0)
        target->fixed_role = "the root directory";
    else if (is_mount_point(target, status))
        target->fixed_role = "a mount point";
    else if (faccessat(AT_FDCWD, target->own, W_OK, AT_EACCESS) != 0)
        target->fixed_role = "in a directory that you cannot write to";
    const bool holds_staging = target->fixed_role != NULL;

    if (is_same_file(".", status))
        target->fixed_role = "the working directory";
    else if (is_same_file(getenv("HOME"), status))
        target->fixed_role = "your home directory";
    return holds_staging;
}

splitplan_status sp_posix_resolve(sp_storage *target, splitplan_error *error)
{
    sp_arena *arena = target->arena;
    const char *directory = target->path;
    const char *colon = strstr(directory, "://");
    if (colon && !memchr(directory, '/', (size_t)(colon - directory)))
        return sp_refuse(error, "--target-dir must be a local path here, not a %.*s:// URL",
                         (int)(colon - directory), directory);
    SP_TRY(resolve_path(target, error));
    const char *name = strrchr(target->local_path, '/') + 1;
    const char *parent =
        sp_arena_bytes(arena, target->local_path, (size_t)(name - target->local_path));
    target->own = (char *)parent;
    target->staging.model = target->local_path;

    struct stat status;
    const bool exists = stat(target->local_path, &status) == 0;
    if (exists && !S_ISDIR(status.st_mode))
        return refuse_path(target, "it is not a directory", error);

    if (exists && find_fixed_role(target, &status))
        target->staging.path =
            sp_arena_printf(arena, "%s/" SP_INNER_STAGING_NAME, target->local_path);
    else if (strlen(name) <= LONGEST_STAGED_NAME)
        target->staging.path = sp_arena_printf(arena, "%s.%s.splitplan", parent, name);
    else
        target->staging.path = sp_arena_printf(arena, "%s.%016" PRIx64 ".splitplan", parent,
                                               XXH3_64bits(name, strlen(name)));
    return sp_arena_check(arena, error);
}

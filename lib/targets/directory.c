#include "targets/directory.h"

#include "base/hash.h"
#include "targets/document.h"
#include "targets/names.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LONGEST_STAGED_NAME = 200
};

static splitplan_status refuse_path(const sp_directory *target, const char *reason,
                                    splitplan_error *error)
{
    return sp_fail(error, SPLITPLAN_ERROR_USAGE, "cannot write to \"%s\": %s", target->shown,
                   reason);
}

/* Resolves the longest start of the path that exists, and sets `*rest` to what follows it. */
static splitplan_status resolve_existing(const sp_directory *target, char resolved[PATH_MAX],
                                         const char **rest, splitplan_error *error)
{
    char start[PATH_MAX];
    size_t size = strlen(target->shown);
    if (size >= sizeof start)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "--target-dir is longer than %d bytes",
                       PATH_MAX - 1);
    memcpy(start, target->shown, size);
    for (;;) {
        while (size > 1 && start[size - 1] == '/')
            size--;
        start[size] = '\0';
        *rest = target->shown + size;
        if (realpath(size > 0 ? start : ".", resolved))
            return SPLITPLAN_OK;
        if (errno == ENOTDIR)
            return refuse_path(target, "a file stands where it needs a directory", error);
        if (errno != ENOENT || size == 0)
            return sp_file_fail(error, "reach \"%s\"", target->shown);
        if (sp_file_exists(AT_FDCWD, start))
            return refuse_path(target, "it goes through a symbolic link to nothing", error);
        while (size > 0 && start[size - 1] != '/')
            size--;
    }
}

static splitplan_status resolve_path(sp_directory *target, sp_arena *arena, splitplan_error *error)
{
    char resolved[PATH_MAX];
    const char *rest = NULL;
    SP_TRY(resolve_existing(target, resolved, &rest, error));
    const char *path = strcmp(resolved, "/") == 0 ? "" : resolved;
    target->existing_size = strlen(path);
    while (*rest) {
        const size_t size = strcspn(rest, "/");
        if (size == 2 && rest[0] == '.' && rest[1] == '.')
            return refuse_path(target, "\"..\" follows a directory that does not exist", error);
        if (size > 1 || (size == 1 && rest[0] != '.'))
            path = sp_arena_printf(arena, "%s/%.*s", path, (int)size, rest);
        rest += size + (rest[size] == '/');
    }
    target->path = sp_arena_text(arena, *path ? path : "/");
    return sp_arena_check(arena, error);
}

static bool is_same_file(const char *path, const struct stat *other)
{
    struct stat status;
    return path && stat(path, &status) == 0 && status.st_dev == other->st_dev &&
           status.st_ino == other->st_ino;
}

/* A bind mount shares its device with its parent, so only statx can tell. */
static bool is_mount_point(const sp_directory *target, const struct stat *status)
{
    struct stat parent;
    struct statx details;
    return (stat(target->parent, &parent) == 0 && parent.st_dev != status->st_dev) ||
           (statx(AT_FDCWD, target->path, 0, 0, &details) == 0 &&
            (details.stx_attributes & STATX_ATTR_MOUNT_ROOT));
}

/* Returns whether the staging directory must be inside the target too. */
static bool find_fixed_role(sp_directory *target, const struct stat *status)
{
    if (strcmp(target->path, "/") == 0)
        target->fixed_role = "the root directory";
    else if (is_mount_point(target, status))
        target->fixed_role = "a mount point";
    else if (faccessat(AT_FDCWD, target->parent, W_OK, AT_EACCESS) != 0)
        target->fixed_role = "in a directory that you cannot write to";
    const bool holds_staging = target->fixed_role != NULL;

    if (is_same_file(".", status))
        target->fixed_role = "the working directory";
    else if (is_same_file(getenv("HOME"), status))
        target->fixed_role = "your home directory";
    return holds_staging;
}

splitplan_status sp_directory_resolve(const char *directory, sp_arena *arena, sp_directory *target,
                                      splitplan_error *error)
{
    *target = (sp_directory){.shown = directory, .mode = 0777};
    const char *colon = strstr(directory, "://");
    if (colon && !memchr(directory, '/', (size_t)(colon - directory)))
        return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                       "--target-dir must be a local path here, not a %.*s:// URL",
                       (int)(colon - directory), directory);
    SP_TRY(resolve_path(target, arena, error));
    const char *name = strrchr(target->path, '/') + 1;
    const int parent_size = (int)(name - target->path);
    target->parent = sp_arena_bytes(arena, target->path, (size_t)parent_size);

    struct stat status;
    const bool exists = stat(target->path, &status) == 0;
    if (exists && !S_ISDIR(status.st_mode))
        return refuse_path(target, "it is not a directory", error);
    if (exists)
        target->mode = (status.st_mode & 0777) | S_IRWXU;

    if (exists && find_fixed_role(target, &status))
        target->staging = sp_arena_printf(arena, "%s/" SP_INNER_STAGING_NAME, target->path);
    else if (strlen(name) <= LONGEST_STAGED_NAME)
        target->staging = sp_arena_printf(arena, "%s.%s.splitplan", target->parent, name);
    else
        target->staging = sp_arena_printf(arena, "%s.%016" PRIx64 ".splitplan", target->parent,
                                          XXH3_64bits(name, strlen(name)));
    return sp_arena_check(arena, error);
}

/* The first entry that no extract left, or NULL. Parts with a prefix of their own are in the
 * manifest. */
static const sp_entry *find_stranger(const sp_directory *target, const char *prefix,
                                     const sp_listing *listing)
{
    splitplan_error ignored;
    json_t *listed = NULL;
    const sp_entry *stranger = NULL;
    for (size_t i = 0; i < listing->count && !stranger; i++) {
        const sp_entry *entry = &listing->entries[i];
        if (sp_name_is_output(entry->name, entry->is_directory, prefix))
            continue;
        if (!listed)
            (void)sp_document_load_parts(target->path, &listed, &ignored);
        if (entry->is_directory || !json_object_get(listed, entry->name))
            stranger = entry;
    }
    json_decref(listed);
    return stranger;
}

static splitplan_status check_overwrite(const sp_directory *target, const char *prefix,
                                        const sp_listing *listing, splitplan_error *error)
{
    if (target->fixed_role) {
        sp_error_format(error, SPLITPLAN_ERROR_USAGE, "will not replace \"%s\": it is %s",
                        target->shown, target->fixed_role);
        return sp_hint(error, "name a directory inside it");
    }
    const sp_entry *stranger = find_stranger(target, prefix, listing);
    if (!stranger)
        return SPLITPLAN_OK;
    sp_error_format(
        error, SPLITPLAN_ERROR_USAGE,
        "will not replace \"%s\": it holds \"%s\", which does not look like an extract's output",
        target->shown, stranger->name);
    return sp_hint(error, "check the path; if it is right, move that away first");
}

splitplan_status sp_directory_list(const sp_directory *target, sp_arena *arena, sp_listing *listing,
                                   splitplan_error *error)
{
    if (!sp_file_list(AT_FDCWD, target->path, arena, listing))
        return sp_file_fail(error, "list \"%s\"", target->shown);
    size_t count = 0;
    for (size_t i = 0; i < listing->count; i++) {
        const char *name = listing->entries[i].name;
        if (!target->fixed_role ||
            (strcmp(name, SP_INNER_STAGING_NAME) != 0 && strcmp(name, "lost+found") != 0))
            listing->entries[count++] = listing->entries[i];
    }
    listing->count = count;
    return SPLITPLAN_OK;
}

splitplan_status sp_directory_check(const sp_directory *target, const sp_config *config,
                                    sp_arena *arena, sp_listing *listing, splitplan_error *error)
{
    SP_TRY(sp_directory_list(target, arena, listing, error));
    if (listing->count == 0 || config->target.append)
        return SPLITPLAN_OK;
    if (config->target.overwrite)
        return check_overwrite(target, config->target.part_prefix, listing, error);
    sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                    "the target \"%s\" already exists, and is not empty", target->shown);
    if (target->fixed_role || find_stranger(target, config->target.part_prefix, listing))
        return sp_hint(error,
                       "--overwrite replaces only an extract's own directory; choose another "
                       "--target-dir, or use --append to add to this one");
    return sp_hint(error, "use --overwrite to replace it, or --append to add to it");
}

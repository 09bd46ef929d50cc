#include "targets/hadoop/spool.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/text_file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

const char *sp_spool_fingerprint(sp_arena *arena, const char *text)
{
    return sp_arena_printf(arena, "%016" PRIx64, XXH3_64bits(text, strlen(text)));
}

static splitplan_status take_lock(int directory, const char *path, const char *target,
                                  splitplan_error *error)
{
    const bool is_locked = flock(directory, LOCK_EX | LOCK_NB) == 0;
    struct stat status;
    if ((!is_locked && errno != EWOULDBLOCK) || fstat(directory, &status) != 0)
        return sp_file_fail(error, "lock \"%s\"", path);
    if (!is_locked || status.st_nlink == 0)
        return sp_fail(error, SPLITPLAN_ERROR_OUTPUT, "another run is writing to \"%s\"", target);
    if (status.st_uid != geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO))) {
        sp_error_format(error, SPLITPLAN_ERROR_OUTPUT, "\"%s\" is not this user's alone", path);
        return sp_hint(error, "remove it, or set TMPDIR to another directory");
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_spool_claim(sp_arena *arena, const char *target, const char **directory,
                                int *lock, splitplan_error *error)
{
    const char *path = sp_arena_printf(arena, "%s/splitplan-%u-%s", sp_temporary_directory(),
                                       (unsigned)geteuid(), sp_spool_fingerprint(arena, target));
    SP_TRY(sp_absolute_path(arena, path, &path, error));
    if (mkdir(path, 0700) != 0 && errno != EEXIST)
        return sp_file_fail(error, "create \"%s\"", path);
    *lock = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (*lock < 0)
        return sp_file_fail(error, "open \"%s\"", path);
    const splitplan_status status = take_lock(*lock, path, target, error);
    if (status == SPLITPLAN_OK)
        *directory = path;
    else
        close(*lock);
    return status;
}

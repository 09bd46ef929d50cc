/*
 * To read a database in WAL mode, SQLite makes two files beside it, which a read-only directory
 * forbids. If there is no log, the database is all in its own file, and can be read as immutable.
 * That takes no locks, so the file must be shown not to have changed after each read.
 */
#include "db/drivers/sqlite/sqlite.h"

#include "base/text_file.h"
#include "db/urls/url.h"

const char *sp_immutable_start(sp_immutable *file, sp_arena *arena, const char *path)
{
    if (stat(path, &file->state) != 0 || !sp_is_missing(sp_arena_printf(arena, "%s-wal", path)) ||
        !sp_is_missing(sp_arena_printf(arena, "%s-journal", path)))
        return NULL;
    file->path = sp_arena_text(arena, path);
    return sp_arena_printf(arena, "%s?mode=ro&immutable=1", sp_sqlite_uri(arena, path, ""));
}

splitplan_status sp_immutable_check(const sp_immutable *file, splitplan_error *error)
{
    const struct stat *then = &file->state;
    struct stat now;
    if (!file->path ||
        (stat(file->path, &now) == 0 && now.st_ino == then->st_ino &&
         now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
         now.st_mtim.tv_nsec == then->st_mtim.tv_nsec))
        return SPLITPLAN_OK;
    sp_error_format(error, SPLITPLAN_ERROR_CONNECTION,
                    "the SQLite file changed while it was read without locks");
    return sp_hint(error, "locks in WAL mode need write access to the file's directory");
}

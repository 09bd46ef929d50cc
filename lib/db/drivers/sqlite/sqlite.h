/* The parts of the driver that uses libsqlite3. */
#ifndef SP_DB_DRIVERS_SQLITE_SQLITE_H
#define SP_DB_DRIVERS_SQLITE_SQLITE_H

#include "base/arena.h"
#include "db/drivers/batcher.h"

#include <sqlite3.h>
#include <sys/stat.h>

/* Describes a statement's columns by their declared types. NULL if memory ran out. */
const splitplan_column *sp_sqlite_columns(sqlite3_stmt *statement, sp_arena *arena);

/* Adds the current row. False if memory ran out. */
bool sp_sqlite_add_row(sqlite3_stmt *statement, bool is_utf8, sp_batcher *batcher);

/* A file that is read with no locks. */
typedef struct sp_immutable {
    const char *path; /* NULL if the file is read in the usual way */
    struct stat state;
} sp_immutable;

/* Notes the state of the file. Returns the URI to open, or NULL if the file has a log. */
const char *sp_immutable_start(sp_immutable *file, sp_arena *arena, const char *path);

/* Fails if the file was written to since the start. */
splitplan_status sp_immutable_check(const sp_immutable *file, splitplan_error *error);

#endif

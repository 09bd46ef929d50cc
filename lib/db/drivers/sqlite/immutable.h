/*
 * To read a database in WAL mode, SQLite makes two files beside it, which a read-only directory
 * forbids. If there is no log, the database is all in its own file, and can be read as immutable.
 * That takes no locks, so the file must be shown not to have changed after each read.
 */
#ifndef SP_DB_DRIVERS_SQLITE_IMMUTABLE_H
#define SP_DB_DRIVERS_SQLITE_IMMUTABLE_H

#include "base/arena.h"

#include <sys/stat.h>

typedef struct sp_immutable {
    const char *path; /* NULL if the file is read in the usual way */
    struct stat state;
} sp_immutable;

/* The URI to open, or NULL if the file has a log. */
const char *sp_immutable_start(sp_immutable *file, sp_arena *arena, const char *path);

/* Fails if the file was written to since the start. */
splitplan_status sp_immutable_check(const sp_immutable *file, splitplan_error *error);

#endif

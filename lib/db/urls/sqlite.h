/* SQLite's URLs. */
#ifndef SP_DB_URLS_SQLITE_H
#define SP_DB_URLS_SQLITE_H

#include "db/urls/url.h"

#define SP_SQLITE_SCHEMES "sqlite|sqlite3|jdbc:sqlite"

/* The name to open: a path, or a URI that starts with "file:". */
splitplan_status sp_sqlite_name(sp_arena *arena, const char *url, const char **name,
                                splitplan_error *error);

/* Fails unless `name` is a URI, or a file that can be read. */
splitplan_status sp_sqlite_check_file(const char *name, splitplan_error *error);

/* A name as a URI, in which the `special` characters are escaped too. */
const char *sp_sqlite_uri(sp_arena *arena, const char *name, const char *special);

/* Which file has the name now, as "INODE on DEVICE"; empty if none has. */
const char *sp_sqlite_file(sp_arena *arena, const char *name);

/* After a login: fails, as a lost connection does, unless the name is still that of `file`. */
splitplan_status sp_sqlite_check_same_file(sp_arena *arena, const char *name, const char *file,
                                           splitplan_error *error);

#endif

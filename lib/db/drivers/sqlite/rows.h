/* The columns and rows of a prepared statement. */
#ifndef SP_DB_DRIVERS_SQLITE_ROWS_H
#define SP_DB_DRIVERS_SQLITE_ROWS_H

#include "base/arena.h"
#include "db/drivers/batcher.h"

#include <sqlite3.h>

/* With declared types, which the dialect interprets. NULL if memory ran out. */
const splitplan_column *sp_sqlite_columns(sqlite3_stmt *statement, sp_arena *arena);

/* Adds the current row. False if memory ran out. */
bool sp_sqlite_add_row(sqlite3_stmt *statement, bool is_utf8, sp_batcher *batcher);

#endif

/* Building an sp_table from the results of catalog queries that have a common shape. */
#ifndef SP_DB_DIALECTS_CATALOG_H
#define SP_DB_DIALECTS_CATALOG_H

#include "db/dialects/dialect.h"

/* Makes a table of unknown size, with its name quoted. The name's texts must be in the arena. */
splitplan_status sp_table_new(const sp_connection *connection, sp_arena *arena, sp_table_name name,
                              sp_table **table, splitplan_error *error);

/* Takes rows of a name, 1 if the column is never NULL and, optionally, 1 if it is invisible. */
void sp_table_set_columns(sp_table *table, sp_arena *arena, const sp_rows *rows);

/* One row for each key column of each index, in key order, and the primary key first. */
enum {
    SP_INDEX_ID,
    SP_INDEX_COLUMN, /* NULL for an expression, a prefix or another collation, which ends the key */
    SP_INDEX_IS_UNIQUE,
    SP_INDEX_IS_PRIMARY,
    SP_INDEX_IS_CLUSTERED,
    SP_INDEX_FOLLOWS_STORAGE /* may be absent */
};

void sp_table_set_indexes(sp_table *table, sp_arena *arena, const sp_rows *rows);

/* Finds the SELECT in CREATE VIEW name (columns) AS SELECT ..., or NULL. Accepts NULL. */
const char *sp_view_query(const sp_connection *connection, sp_arena *arena, const char *sql);

#endif

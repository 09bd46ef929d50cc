/* What can be done on a server that has no better way, or that has refused it. */
#ifndef SP_DB_DIALECTS_PORTABLE_H
#define SP_DB_DIALECTS_PORTABLE_H

#include "db/dialects/dialect.h"

/* Finds a table through a query of no rows, and information_schema if there is one. */
splitplan_status sp_portable_find_table(sp_connection *connection, sp_arena *arena,
                                        sp_table_name name, sp_table **table,
                                        splitplan_error *error);

/*
 * Finds a name that the server's own catalog does not explain, such as a synonym for a remote
 * table. If a query can use it, nothing is known of it, so it is taken to be remote.
 */
splitplan_status sp_find_unlisted_table(sp_connection *connection, sp_arena *arena,
                                        sp_table_name name, sp_table **table,
                                        splitplan_error *error);

splitplan_status sp_portable_list_tables(sp_connection *connection, sp_arena *arena,
                                         sp_rows *tables, splitplan_error *error);

/*
 * Keeps `query` if it has SQL that the server accepts. Otherwise it samples by `row_number` or, if
 * that is refused too, takes every row.
 */
splitplan_status sp_portable_sample(sp_connection *connection, sp_arena *arena,
                                    const sp_sampling *sampling, const char *row_number,
                                    sp_sample_query *query, splitplan_error *error);

/*
 * `identify_source` where `server_id` outlasts a restart. `select` gives two facts of each object
 * in a catalog, whose columns `schema` and `name` name it.
 */
splitplan_status sp_identify_tables(sp_connection *connection, sp_arena *arena,
                                    const sp_snapshot *snapshot, const char *select,
                                    const char *schema, const char *name, const char **identity,
                                    splitplan_error *error);

#endif

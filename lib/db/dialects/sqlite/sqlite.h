/* The parts of the SQLite dialect. Most functions are the sp_dialect member of the same name. */
#ifndef SP_DB_DIALECTS_SQLITE_SQLITE_H
#define SP_DB_DIALECTS_SQLITE_SQLITE_H

#include "db/dialects/dialect.h"

/* A connection's traits. */
enum {
    SP_SQLITE_HAS_MATH = 1
};

/* values.c */
void sp_sqlite_write_literal(sp_buffer *sql, const sp_key_part *part, const splitplan_value *value);
splitplan_status sp_sqlite_refine_columns(sp_connection *connection, sp_arena *arena,
                                          const char *sql, splitplan_column *columns, size_t count,
                                          splitplan_error *error);
sp_column_read sp_sqlite_read_column(const sp_connection *connection, sp_arena *arena,
                                     const char *expression, splitplan_column *column);
void sp_sqlite_write_size(sp_buffer *sql, const char *expression, const splitplan_column *column);

/* catalog.c */
splitplan_status sp_sqlite_find_table(sp_connection *connection, sp_arena *arena,
                                      sp_table_name name, sp_table **table, splitplan_error *error);
splitplan_status sp_sqlite_list_tables(sp_connection *connection, sp_arena *arena, sp_rows *tables,
                                       splitplan_error *error);

splitplan_status sp_sqlite_identify_source(sp_connection *connection, sp_arena *arena,
                                           const sp_snapshot *snapshot, const char **identity,
                                           splitplan_error *error);

/* Fails unless the connection's transaction has the source's tables and views as they were found.
 */
splitplan_status sp_sqlite_check_definitions(sp_connection *connection, const sp_snapshot *snapshot,
                                             splitplan_error *error);

/* storage.c */

/* Estimates the rows and bytes of a table whose columns and address are known. */
splitplan_status sp_sqlite_measure(sp_connection *connection, sp_arena *arena, sp_table *table,
                                   splitplan_error *error);
splitplan_status sp_sqlite_sample(sp_connection *connection, sp_arena *arena,
                                  const sp_sampling *sampling, sp_sample_query *query,
                                  splitplan_error *error);
splitplan_status sp_sqlite_divide_storage(sp_connection *connection, sp_arena *arena,
                                          const sp_table *table, size_t wanted,
                                          splitplan_bound **cuts, size_t *cut_count,
                                          splitplan_error *error);
splitplan_status sp_sqlite_seeks(sp_connection *connection, const char *sql, bool *seeks,
                                 splitplan_error *error);

/* snapshot.c */
splitplan_status sp_sqlite_begin(sp_connection *const *connections, size_t count,
                                 sp_snapshot *snapshot, splitplan_error *error);
void sp_sqlite_end(sp_connection *connection);

#endif

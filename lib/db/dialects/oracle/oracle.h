/* The parts of the Oracle dialect. Each function is the sp_dialect member of the same name. */
#ifndef SP_DB_DIALECTS_ORACLE_ORACLE_H
#define SP_DB_DIALECTS_ORACLE_ORACLE_H

#include "db/dialects/dialect.h"

/* values.c */
void sp_oracle_write_literal(sp_buffer *sql, const sp_key_part *part, const splitplan_value *value);
sp_column_read sp_oracle_read_column(const sp_connection *connection, sp_arena *arena,
                                     const char *expression, splitplan_column *column);
void sp_oracle_adapt_key(const sp_connection *connection, sp_arena *arena, sp_key_part *part);
void sp_oracle_write_size(sp_buffer *sql, const char *expression, const splitplan_column *column);

/* catalog.c */
splitplan_status sp_oracle_find_table(sp_connection *connection, sp_arena *arena,
                                      sp_table_name name, sp_table **table, splitplan_error *error);
splitplan_status sp_oracle_list_tables(sp_connection *connection, sp_arena *arena, sp_rows *tables,
                                       splitplan_error *error);

/* snapshot.c */
void sp_oracle_write_as_of(sp_buffer *sql, const sp_snapshot *snapshot);
splitplan_status sp_oracle_begin(sp_connection *const *connections, size_t count,
                                 sp_snapshot *snapshot, splitplan_error *error);
splitplan_status sp_oracle_join(sp_connection *connection, const sp_snapshot *snapshot,
                                splitplan_error *error);
splitplan_status sp_oracle_predict_snapshot(sp_connection *connection, sp_snapshot *snapshot,
                                            splitplan_error *error);
splitplan_status sp_oracle_identify_server(sp_connection *connection, sp_arena *arena,
                                           splitplan_error *error);
splitplan_status sp_oracle_identify_source(sp_connection *connection, sp_arena *arena,
                                           const sp_snapshot *snapshot, const char **identity,
                                           splitplan_error *error);
void sp_oracle_end(sp_connection *connection);
void sp_oracle_add_hint(splitplan_error *error);

#endif

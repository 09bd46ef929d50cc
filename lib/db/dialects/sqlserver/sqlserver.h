/* The parts of the SQL Server dialect. Each function is the sp_dialect member of the same name. */
#ifndef SP_DB_DIALECTS_SQLSERVER_SQLSERVER_H
#define SP_DB_DIALECTS_SQLSERVER_SQLSERVER_H

#include "db/dialects/dialect.h"

/* A connection's traits. */
enum {
    SP_SQLSERVER_HAS_CATALOG = 1, /* a server that only imitates this one has none */
    SP_SQLSERVER_HAS_SNAPSHOTS = 2,
    SP_SQLSERVER_MAY_BE_REPLICA = 4 /* which ignores locking hints, and goes on applying changes */
};

/* values.c */
void sp_sqlserver_write_literal(sp_buffer *sql, const sp_key_part *part,
                                const splitplan_value *value);
sp_column_read sp_sqlserver_read_column(const sp_connection *connection, sp_arena *arena,
                                        const char *expression, splitplan_column *column);
void sp_sqlserver_adapt_key(const sp_connection *connection, sp_arena *arena, sp_key_part *part);
void sp_sqlserver_write_size(sp_buffer *sql, const char *expression,
                             const splitplan_column *column);

/* catalog.c */
splitplan_status sp_sqlserver_find_table(sp_connection *connection, sp_arena *arena,
                                         sp_table_name name, sp_table **table,
                                         splitplan_error *error);
splitplan_status sp_sqlserver_list_tables(sp_connection *connection, sp_arena *arena,
                                          sp_rows *tables, splitplan_error *error);

/* snapshot.c */
splitplan_status sp_sqlserver_begin(sp_connection *const *connections, size_t count,
                                    sp_snapshot *snapshot, splitplan_error *error);
splitplan_status sp_sqlserver_predict_snapshot(sp_connection *connection, sp_snapshot *snapshot,
                                               splitplan_error *error);
splitplan_status sp_sqlserver_identify_server(sp_connection *connection, splitplan_error *error);
splitplan_status sp_sqlserver_identify_source(sp_connection *connection, sp_arena *arena,
                                              const sp_snapshot *snapshot, const char **identity,
                                              splitplan_error *error);
void sp_sqlserver_end(sp_connection *connection);

#endif

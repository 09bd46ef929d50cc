/* Telling one server from another, and a source from what has since taken its name. */
#include "db/dialects/mysql/mysql.h"

/*
 * Copies of one machine can agree in every setting, but each server draws the fourth group of its
 * UUIDs at random when it starts. Connections must also agree in the settings that change values.
 */
splitplan_status sp_mysql_identify_server(sp_connection *connection, splitplan_error *error)
{
    sp_rows identity;
    SP_TRY(sp_fetch_rows(
        connection, sp_scratch(connection), &identity, error,
        "SELECT @@hostname, @@port, @@datadir, @@server_id, SUBSTRING(UUID(), 20), DATABASE(),"
        " @@sql_mode, @@time_zone, @@collation_connection, @@div_precision_increment,"
        " @@lc_time_names, @@default_week_format, @@group_concat_max_len"));
    sp_set_server_id(connection, &identity);
    return SPLITPLAN_OK;
}

/* InnoDB numbers the file of each table and partition. It takes PROCESS to see the numbers. */
static splitplan_status identify_table(sp_connection *connection, sp_arena *arena,
                                       const sp_table *table, const char **identity,
                                       splitplan_error *error)
{
    const bool has_dictionary = !sp_mysql_is_mariadb(connection) && !connection->lacks_windows;
    const char *schema = sp_quote_text(connection, arena, table->name.schema);
    const char *name = sp_quote_text(connection, arena, table->name.name);
    sp_rows created;
    sp_rows numbers;
    SP_TRY(
        sp_try_fetch_rows(connection, arena, &created, error,
                          "SELECT UNIX_TIMESTAMP(create_time) FROM information_schema.tables"
                          " WHERE table_schema = %s AND table_name = %s AND table_type <> 'VIEW'",
                          schema, name));
    SP_TRY(
        sp_try_fetch_rows(connection, arena, &numbers, error,
                          "SELECT space FROM information_schema.%s WHERE name = CONCAT(%s, '/', %s)"
                          " OR name LIKE CONCAT(%s, '/', %s, '#%%') ORDER BY 1",
                          has_dictionary ? "innodb_tablespaces_brief" : "innodb_sys_tablespaces",
                          schema, name, schema, name));
    *identity = sp_arena_printf(arena, "%s%s %s%s%s", *identity, table->sql, table->signature,
                                sp_rows_joined(&created, arena), sp_rows_joined(&numbers, arena));
    return SPLITPLAN_OK;
}

splitplan_status sp_mysql_identify_source(sp_connection *connection, sp_arena *arena,
                                          const sp_snapshot *snapshot, const char **identity,
                                          splitplan_error *error)
{
    sp_rows server;
    SP_TRY(sp_fetch_rows(connection, arena, &server, error,
                         "SELECT @@hostname, @@port, @@datadir, @@server_id%s",
                         sp_mysql_is_mariadb(connection) ? "" : ", @@server_uuid"));
    *identity = sp_rows_joined(&server, arena);
    for (size_t i = 0; sp_snapshot_table_at(snapshot, i); i++)
        SP_TRY(
            identify_table(connection, arena, sp_snapshot_table_at(snapshot, i), identity, error));
    return sp_arena_check(arena, error);
}

/* Telling one server from another, and a source from what has since taken its name. */
#include "db/dialects/mysql/mysql.h"

#include "db/dialects/statements.h"
#include "db/dialects/writing.h"

#include <string.h>

/*
 * Copies of one machine can agree in every setting, but each server draws the fourth group of its
 * UUIDs at random when it starts. Connections must also agree in the settings that change values.
 */
splitplan_status sp_mysql_identify_server(sp_connection *connection, splitplan_error *error)
{
    sp_arena arena = {0};
    sp_rows identity;
    const splitplan_status status = sp_fetch_rows(
        connection, &arena, &identity, error,
        "SELECT @@hostname, @@port, @@datadir, @@server_id, SUBSTRING(UUID(), 20), DATABASE(),"
        " @@sql_mode, @@time_zone, @@collation_connection, @@div_precision_increment,"
        " @@lc_time_names, @@default_week_format, @@group_concat_max_len");
    if (status == SPLITPLAN_OK)
        sp_set_server_id(connection, &identity);
    sp_arena_free(&arena);
    return status;
}

/* The objects of a source are the tables and views that it names, and those beneath its views. */
static size_t object_count(const sp_snapshot *snapshot)
{
    return snapshot->table_count + snapshot->beneath_count;
}

static const sp_table *object_at(const sp_snapshot *snapshot, size_t index)
{
    return index < snapshot->table_count ? snapshot->tables[index]
                                         : snapshot->beneath[index - snapshot->table_count];
}

static splitplan_status check_definition(sp_connection *connection, sp_arena *arena,
                                         const sp_table *table, splitplan_error *error)
{
    const char *signature = NULL;
    SP_TRY(sp_mysql_sign_table(connection, arena, table->name, &signature, error));
    if (strcmp(signature, table->signature) == 0)
        return SPLITPLAN_OK;
    sp_error_format(error, SPLITPLAN_ERROR_DATABASE,
                    "the definition of %s changed as the read began", table->sql);
    return sp_hint(error, "run it again");
}

splitplan_status sp_mysql_check_definitions(sp_connection *connection, sp_arena *arena,
                                            const sp_snapshot *snapshot, splitplan_error *error)
{
    for (size_t i = 0; i < object_count(snapshot); i++)
        SP_TRY(check_definition(connection, arena, object_at(snapshot, i), error));
    return SPLITPLAN_OK;
}

/* InnoDB numbers the file of each table and partition. It takes PROCESS to see the numbers. */
static splitplan_status identify_table(sp_connection *connection, sp_arena *arena,
                                       const sp_table *table, sp_buffer *identity,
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
    sp_buffer_printf(identity, "%s %s%s%s", table->sql, table->signature,
                     sp_rows_joined(&created, arena), sp_rows_joined(&numbers, arena));
    return SPLITPLAN_OK;
}

static splitplan_status identify(sp_connection *connection, sp_arena *arena,
                                 const sp_snapshot *snapshot, sp_buffer *identity,
                                 splitplan_error *error)
{
    sp_rows server;
    SP_TRY(sp_fetch_rows(connection, arena, &server, error,
                         "SELECT @@hostname, @@port, @@datadir, @@server_id%s",
                         sp_mysql_is_mariadb(connection) ? "" : ", @@server_uuid"));
    sp_buffer_add(identity, sp_rows_joined(&server, arena));
    for (size_t i = 0; i < object_count(snapshot); i++)
        SP_TRY(identify_table(connection, arena, object_at(snapshot, i), identity, error));
    return SPLITPLAN_OK;
}

splitplan_status sp_mysql_identify_source(sp_connection *connection, sp_arena *arena,
                                          const sp_snapshot *snapshot, const char **identity,
                                          splitplan_error *error)
{
    sp_buffer text = {0};
    const splitplan_status status = identify(connection, arena, snapshot, &text, error);
    *identity = sp_arena_take(arena, &text);
    return status == SPLITPLAN_OK ? sp_arena_check(arena, error) : status;
}

#include "db/dialects/portable.h"

#include "db/dialects/catalog.h"
#include "db/dialects/sampling.h"
#include "db/dialects/statements.h"
#include "db/dialects/writing.h"

static sp_table_name copy_of(sp_arena *arena, sp_table_name name)
{
    return (sp_table_name){sp_arena_text(arena, name.schema), sp_arena_text(arena, name.name)};
}

/* Without a schema, a name that several schemas have says nothing of this table. */
static const char *catalog_filter(const sp_connection *connection, sp_arena *arena,
                                  sp_table_name name)
{
    const char *table = sp_quote_text(connection, arena, name.name);
    if (name.schema)
        return sp_arena_printf(arena, "t.table_name = %s AND t.table_schema = %s", table,
                               sp_quote_text(connection, arena, name.schema));
    return sp_arena_printf(
        arena,
        "t.table_name = %s AND"
        " (SELECT COUNT(*) FROM information_schema.tables WHERE table_name = %s) = 1",
        table, table);
}

/* Some products declare keys that they do not enforce, so none is taken to be unique. */
static splitplan_status read_catalog(sp_connection *connection, sp_arena *arena, sp_table *table,
                                     splitplan_error *error)
{
    const char *filter = catalog_filter(connection, arena, table->name);
    sp_rows rows;
    SP_TRY(sp_try_fetch_rows(connection, arena, &rows, error,
                             "SELECT v.view_definition FROM information_schema.tables t"
                             " LEFT JOIN information_schema.views v"
                             " ON v.table_schema = t.table_schema"
                             " AND v.table_name = t.table_name"
                             " WHERE t.table_type = 'VIEW' AND %s",
                             filter));
    table->is_view = rows.row_count > 0;
    table->definition = *sp_rows_string(&rows, 0, 0) ? sp_rows_text(&rows, 0, 0) : NULL;

    SP_TRY(sp_try_fetch_rows(connection, arena, &rows, error,
                             "SELECT 0, k.column_name, 0, 1, 0"
                             " FROM information_schema.table_constraints t"
                             " JOIN information_schema.key_column_usage k"
                             " ON k.constraint_name = t.constraint_name"
                             " AND k.table_schema = t.table_schema"
                             " AND k.table_name = t.table_name"
                             " WHERE t.constraint_type = 'PRIMARY KEY' AND %s"
                             " ORDER BY k.ordinal_position",
                             filter));
    sp_table_set_indexes(table, arena, &rows);
    return sp_arena_check(arena, error);
}

static splitplan_status find_by_query(sp_connection *connection, sp_arena *arena,
                                      sp_table_name name, sp_table **table, splitplan_error *error)
{
    splitplan_column *described = NULL;
    size_t count = 0;
    SP_TRY(sp_try_describe(connection, arena, sp_quote_table(connection, arena, name), &described,
                           &count, error));
    if (count == 0)
        return SPLITPLAN_OK;

    sp_table_column *columns = sp_arena_array(arena, count, sizeof *columns);
    SP_TRY(sp_table_new(connection, arena, name, table, error));
    for (size_t i = 0; columns && i < count; i++)
        columns[i].name = described[i].name;
    (*table)->columns = columns;
    (*table)->column_count = count;
    return sp_arena_check(arena, error);
}

splitplan_status sp_find_unlisted_table(sp_connection *connection, sp_arena *arena,
                                        sp_table_name name, sp_table **table,
                                        splitplan_error *error)
{
    *table = NULL;
    SP_TRY(find_by_query(connection, arena, copy_of(arena, name), table, error));
    if (*table)
        (*table)->is_remote = true;
    return SPLITPLAN_OK;
}

/* The standard folds names to upper case, and many products to lower. */
splitplan_status sp_portable_find_table(sp_connection *connection, sp_arena *arena,
                                        sp_table_name name, sp_table **table,
                                        splitplan_error *error)
{
    const sp_table_name names[] = {
        copy_of(arena, name),
        {sp_lower_case(arena, name.schema), sp_lower_case(arena, name.name)},
    };
    *table = NULL;
    for (size_t i = 0; i < SP_COUNT(names) && !*table; i++)
        SP_TRY(find_by_query(connection, arena, names[i], table, error));
    return *table ? read_catalog(connection, arena, *table, error) : SPLITPLAN_OK;
}

splitplan_status sp_portable_list_tables(sp_connection *connection, sp_arena *arena,
                                         sp_rows *tables, splitplan_error *error)
{
    return sp_try_fetch_rows(
        connection, arena, tables, error,
        "SELECT table_schema, table_name,"
        " CASE WHEN table_type = 'VIEW' THEN 1 ELSE 0 END,"
        " CASE WHEN table_schema = CURRENT_SCHEMA THEN 1 ELSE 0 END"
        " FROM information_schema.tables WHERE table_type IN ('BASE TABLE', 'VIEW')"
        " AND UPPER(table_schema) <> 'INFORMATION_SCHEMA' ORDER BY 2, 1");
}

/* Drops the query if the server refuses it. */
static splitplan_status check_sample(sp_connection *connection, sp_arena *arena,
                                     sp_sample_query *query, splitplan_error *error)
{
    splitplan_column *columns = NULL;
    size_t count = 0;
    if (query->sql)
        SP_TRY(sp_try_describe(connection, arena,
                               sp_arena_printf(arena, "(%s) sp_sample", query->sql), &columns,
                               &count, error));
    if (count == 0)
        query->sql = NULL;
    return SPLITPLAN_OK;
}

splitplan_status sp_portable_sample(sp_connection *connection, sp_arena *arena,
                                    const sp_sampling *sampling, const char *row_number,
                                    sp_sample_query *query, splitplan_error *error)
{
    SP_TRY(check_sample(connection, arena, query, error));
    if (query->sql)
        return SPLITPLAN_OK;
    *query = sp_sample_by_position(connection, arena, sampling, row_number);
    SP_TRY(check_sample(connection, arena, query, error));
    if (!query->sql)
        *query = sp_sample_where(arena, sampling, sampling->from, NULL, 1);
    return sp_arena_check(arena, error);
}

splitplan_status sp_identify_tables(sp_connection *connection, sp_arena *arena,
                                    const sp_snapshot *snapshot, const char *select,
                                    const char *schema, const char *name, const char **identity,
                                    splitplan_error *error)
{
    *identity = sp_arena_printf(arena, "%ju", (uintmax_t)connection->server_id);
    const sp_table *table = NULL;
    for (size_t i = 0; (table = sp_snapshot_table_at(snapshot, i)); i++) {
        if (!table->name.schema)
            continue;
        sp_rows facts;
        SP_TRY(sp_try_fetch_rows(connection, arena, &facts, error,
                                 "%s WHERE %s = %s AND %s = %s ORDER BY 1", select, schema,
                                 sp_quote_text(connection, arena, table->name.schema), name,
                                 sp_quote_text(connection, arena, table->name.name)));
        *identity = sp_arena_printf(arena, "%s %s", *identity, sp_rows_joined(&facts, arena));
    }
    return sp_arena_check(arena, error);
}

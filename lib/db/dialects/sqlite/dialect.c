#include "db/dialects/sqlite/sqlite.h"

#include <string.h>

#define KEEP_ORDER " LIMIT -1"

static splitplan_status prepare(sp_connection *connection, splitplan_error *error)
{
    connection->syntax = (sp_syntax){.backtick_names = true, .bracket_names = true};
    const char *file = connection->server.file;
    if (file)
        sp_set_server_id(connection,
                         &(sp_rows){&(splitplan_value){file, (uint32_t)strlen(file), 0}, 1, 1});
    bool has_math = false;
    if (connection->server.alters_values)
        SP_TRY(sp_unless_refused(sp_connection_execute(connection, "SELECT pow(1, 1)", error),
                                 &has_math));
    connection->traits = has_math ? SP_SQLITE_HAS_MATH : 0;
    return SPLITPLAN_OK;
}

/* Adds a first branch of no rows and no affinity, with the collations of `from` if that is set. */
static void add_empty_branch(const sp_compound_query *query, const char *from, sp_buffer *sql)
{
    for (size_t i = 0; i < query->column_count; i++) {
        sp_buffer_printf(sql, "%s %s", i > 0 ? "," : " SELECT", from ? "+" : "NULL");
        if (from)
            sp_write_double_quoted(sql, query->columns[i]);
        sp_buffer_add(sql, " AS ");
        sp_write_double_quoted(sql, query->columns[i]);
    }
    if (from)
        sp_buffer_printf(sql, " FROM (%s)", from);
    sp_buffer_add(sql, " WHERE 0 UNION ALL");
}

/*
 * As a subquery, a UNION converts its values to the affinity of its first branch. Version 3.40 also
 * loses conditions on the rows that a right join did not match, unless they are materialized.
 */
static const char *wrap_compound(sp_arena *arena, const sp_compound_query *query)
{
    sp_buffer sql = {0};
    sp_buffer_add(&sql, query->with);
    add_empty_branch(query, NULL, &sql);
    sp_buffer_printf(&sql, " %s", query->body);
    const char *text = sp_arena_take(arena, &sql);
    if (query->has_right_join)
        text = sp_arena_printf(arena, "WITH sp_whole AS MATERIALIZED (%s) SELECT * FROM sp_whole",
                               text);
    if (!query->is_filtered)
        return text;
    /* A filter compares by the collations that the UNION has without its empty branch. */
    add_empty_branch(query, query->text, &sql);
    sp_buffer_printf(&sql, " SELECT * FROM (%s)" KEEP_ORDER, text);
    return sp_arena_take(arena, &sql);
}

/* Sharing a snapshot takes no grant. */
static splitplan_status predict_snapshot(sp_connection *connection, sp_snapshot *snapshot,
                                         splitplan_error *error)
{
    (void)connection, (void)error;
    snapshot->shared = !snapshot->waived;
    return SPLITPLAN_OK;
}

const sp_dialect sp_sqlite_dialect = {
    .name = "sqlite",
    .products = "SQLite",
    .style = {.write_literal = sp_sqlite_write_literal,
              .by_code_point = &(const sp_wrapping){"", " COLLATE BINARY"},
              .compares_rows = true},
    .samples_short_blocks = true,
    .no_table = "",
    .keep_order = KEEP_ORDER,
    .prepare = prepare,
    .write_name = sp_write_double_quoted,
    .write_one_row = sp_write_limit_offset,
    .write_remainder = sp_write_percent_remainder,
    .write_renamed = sp_write_renamed_by_with,
    .wrap_compound = wrap_compound,
    .find_table = sp_sqlite_find_table,
    .list_tables = sp_sqlite_list_tables,
    .semantics = &sp_sqlite_semantics,
    .seeks = sp_sqlite_seeks,
    .refine_columns = sp_sqlite_refine_columns,
    .read_column = sp_sqlite_read_column,
    .write_size = sp_sqlite_write_size,
    .sample = sp_sqlite_sample,
    .divide_storage = sp_sqlite_divide_storage,
    .begin = sp_sqlite_begin,
    .predict_snapshot = predict_snapshot,
    .identify_source = sp_sqlite_identify_source,
    .end = sp_sqlite_end,
};

/* What SQLite's SQL means. */
#include "db/dialects/sqlite/sqlite.h"

#include "sql/select.h"

#include <string.h>

#define DATE_FUNCTIONS "date|datetime|julianday|strftime|time|timediff|unixepoch"

static const char *const repeatable[] = {
    "format|glob|hex|if|ifnull|iif|instr|likelihood|likely|pow|printf|quote|total|typeof|unhex|"
    "unicode|unistr|unlikely|zeroblob|acosh|asinh|atanh",
    DATE_FUNCTIONS,
    "json|json_array|json_array_length|json_each|json_extract|json_insert|json_object|"
    "json_patch|json_quote|json_remove|json_replace|json_set|json_tree|json_type|json_valid|"
    "jsonb|jsonb_extract",
    NULL,
};

/* Adds the column's name and collation, in lower case, if its definition has one. */
static void add_collation(sp_connection *connection, sp_arena *arena, sp_span column,
                          sp_buffer *rows)
{
    for (const sp_token *token = column.first; token != column.end; token += token->extent) {
        if (sp_token_is(token, "collate") && token + 1 != column.end)
            sp_buffer_printf(
                rows, ", (%s, %s)",
                sp_quote_text(connection, arena, sp_token_lower_case(arena, column.first)),
                sp_quote_text(connection, arena, sp_token_lower_case(arena, token + 1)));
    }
}

/* Rows for VALUES. Only the text of CREATE TABLE gives a column's collation. */
static splitplan_status find_collations(sp_connection *connection, sp_arena *arena,
                                        const char *name, const char **collations,
                                        splitplan_error *error)
{
    sp_rows table;
    sp_span text;
    SP_TRY(sp_fetch_rows(connection, arena, &table, error,
                         "SELECT sql FROM sqlite_master WHERE type = 'table' AND name = %s"
                         " AND sql LIKE '%%COLLATE%%'",
                         name));
    SP_TRY(sp_scan(arena, &connection->syntax, sp_rows_string(&table, 0, 0), &text, error));
    while (text.first != text.end && !sp_token_is_symbol(text.first, '('))
        text.first++;

    sp_buffer rows = {0};
    sp_span columns = text.first != text.end ? sp_token_inside(text.first) : text;
    sp_buffer_add(&rows, "(NULL, NULL)");
    for (sp_span column; sp_next_item(&columns, &column);)
        add_collation(connection, arena, column, &rows);
    *collations = sp_arena_take(arena, &rows);
    return SPLITPLAN_OK;
}

/*
 * A column of any type can hold text or a float, so none has a known kind. Equal values are the
 * same once an affinity has converted them, unless a collation says otherwise.
 */
static splitplan_status list_columns(sp_connection *connection, sp_arena *arena,
                                     const sp_table *table, sp_rows *columns,
                                     splitplan_error *error)
{
    const char *name = sp_quote_text(connection, arena, table->name.name);
    const char *collations = NULL;
    SP_TRY(find_collations(connection, arena, name, &collations, error));
    return sp_fetch_rows(
        connection, arena, columns, error,
        "SELECT name, '', column2 IS NOT NULL OR affinity = 'blob',"
        " affinity || ifnull(' ' || column2, ''), NULL, column2 <> 'nocase'"
        " FROM (SELECT name, CASE WHEN type LIKE '%%INT%%' THEN 'integer'"
        " WHEN type LIKE '%%CHAR%%' OR type LIKE '%%CLOB%%' OR type LIKE '%%TEXT%%' THEN 'text'"
        " WHEN type LIKE '%%BLOB%%' OR type = '' OR type LIKE 'ANY' THEN 'blob'"
        " WHEN type LIKE '%%REAL%%' OR type LIKE '%%FLOA%%' OR type LIKE '%%DOUB%%' THEN 'real'"
        " ELSE 'numeric' END AS affinity FROM pragma_table_xinfo(%s))"
        " LEFT JOIN (VALUES %s) ON column1 = lower(name) AND column2 <> 'binary'",
        name, collations);
}

/* The planner may pass a condition on one column to the other, which compares in another way. */
static bool compares_by_plan(const char *a, const char *b)
{
    return strstr(a, " nocase") && sp_is_one_of(b, "text|blob|numeric");
}

const sp_semantics sp_sqlite_semantics = {
    .repeatable = repeatable,
    .varying = "random|randomblob|changes|total_changes|last_insert_rowid|group_concat|"
               "json_group_array|json_group_object",
    .addresses = "rowid|_rowid_|oid",
    .adds_no_ties = "date|datetime|lower|ltrim|rtrim|strftime|substr|substring|text|trim|upper",
    .clock_words = "now|subsec|subsecond",
    .clock_calls = DATE_FUNCTIONS,
    .clock_without_arguments = DATE_FUNCTIONS,
    .clock_with_one_argument = "strftime",
    .merges_volatile = true,
    .first_branch_converts = true,
    .takes_first_row = true,
    .decimals_are_floats = true,
    /*
     * Version 3.40 loses conditions on the rows that a right join did not match, and the Bloom
     * filter of its joins tells texts apart by their length.
     */
    .faults =
        {{SP_RIGHT_JOIN | SP_SET_OPERATION,
          "a RIGHT or FULL JOIN together with a UNION, which some versions filter wrongly"},
         {SP_JOIN | SP_LOOSE_COLLATION,
          "a join together with a collation such as RTRIM, which some versions match wrongly"}},
    .compares_by_plan = compares_by_plan,
    .list_columns = list_columns,
};

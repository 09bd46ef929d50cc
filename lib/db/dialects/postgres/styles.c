/*
 * Four settings decide how values are printed, and a role may have chosen forms that are inexact or
 * that other connections misread. But they also decide what the user's own casts to text give.
 *
 * So they are changed for a whole transaction only if its SQL cannot notice. Otherwise they are
 * changed for the moment in which each value is printed, after the user's SQL has computed it.
 */
#include "db/dialects/postgres/postgres.h"

#include <ctype.h>
#include <string.h>

typedef struct style {
    unsigned trait;
    const char *setting;
    const char *exact;
    const char *is_odd; /* a condition */
} style;

static const style styles[] = {
    {SP_POSTGRES_ODD_DATES, "DateStyle", "ISO", "current_setting('DateStyle') NOT LIKE 'ISO%'"},
    {SP_POSTGRES_ODD_FLOATS, "extra_float_digits", "3",
     "current_setting('extra_float_digits')::int"
     " < CASE WHEN current_setting('server_version_num')::int < 120000 THEN 3 ELSE 1 END"},
    {SP_POSTGRES_ODD_BYTES, "bytea_output", "hex", "current_setting('bytea_output') <> 'hex'"},
    {SP_POSTGRES_ODD_INTERVALS, "IntervalStyle", "postgres",
     "current_setting('IntervalStyle') = 'sql_standard'"},
};

const char *sp_postgres_odd_styles(sp_arena *arena)
{
    sp_buffer sql = {0};
    for (size_t i = 0; i < SP_COUNT(styles); i++)
        sp_buffer_printf(&sql, "%s(%s)::int * %u", i > 0 ? " + " : "", styles[i].is_odd,
                         styles[i].trait);
    return sp_arena_take(arena, &sql);
}

/* Whether the parenthesis at `open` follows a name that may be a function's. */
static bool opens_call(const char *sql, const char *open)
{
    const char *end = open;
    while (end > sql && isspace((unsigned char)end[-1]))
        end--;
    const char *start = end;
    while (start > sql && !isspace((unsigned char)start[-1]) && !strchr("(,=<>+-", start[-1]))
        start--;
    return start < end && sp_word_index("select|from|join|on|using|where|and|or|not|in|exists|as|"
                                        "count|min|max|sum|avg",
                                        start, (size_t)(end - start)) < 0;
}

bool sp_postgres_may_call(const sp_snapshot *snapshot)
{
    const char *sql = snapshot->query;
    if (!sql)
        return false;
    bool may = !snapshot->all_tables_known || strstr(sql, "::") || strstr(sql, "||");
    for (size_t i = 0; i < snapshot->table_count; i++)
        may |= snapshot->tables[i]->is_view || snapshot->tables[i]->hides_rows;
    for (const char *open = strchr(sql, '('); open && !may; open = strchr(open + 1, '('))
        may = opens_call(sql, open);
    return may;
}

/* A value becomes text only in a call of some kind. A literal may be an interval. */
static bool may_notice_styles(const sp_connection *connection, const sp_snapshot *snapshot)
{
    const bool has_literal = snapshot->query && strpbrk(snapshot->query, "'$");
    return sp_postgres_may_call(snapshot) ||
           (has_literal && connection->traits & SP_POSTGRES_ODD_INTERVALS);
}

/* A style that stays is pinned, so that the server's configuration cannot change it. */
void sp_postgres_write_styles(sp_buffer *sql, const sp_connection *connection,
                              const sp_snapshot *snapshot)
{
    const unsigned kept = may_notice_styles(connection, snapshot) ? connection->traits : 0;
    for (size_t i = 0; i < SP_COUNT(styles); i++) {
        const style *each = &styles[i];
        sp_buffer_printf(sql,
                         ", set_config('%s', CASE WHEN %s THEN '%s' ELSE current_setting('%s') END,"
                         " true)",
                         each->setting, kept & each->trait ? "false" : each->is_odd, each->exact,
                         each->setting);
    }
}

/* Arrays, ranges and rows may hold values of any type. */
static unsigned styles_of(const splitplan_column *column)
{
    if (sp_type_has_date(column->type))
        return SP_POSTGRES_ODD_DATES;
    if (column->type == SPLITPLAN_TYPE_FLOAT)
        return SP_POSTGRES_ODD_FLOATS;
    if (column->type != SPLITPLAN_TYPE_OTHER || sp_has_native_type(column, "tid"))
        return 0;
    return SP_POSTGRES_ODD_DATES | SP_POSTGRES_ODD_FLOATS | SP_POSTGRES_ODD_BYTES |
           SP_POSTGRES_ODD_INTERVALS;
}

/* The elements of an array are computed in order, and OFFSET has the operand computed first. */
static void write_between_changes(sp_buffer *sql, unsigned odd, const char *expression)
{
    size_t place = 1;
    sp_buffer_add(sql, "(SELECT (ARRAY[");
    for (size_t i = 0; i < SP_COUNT(styles); i++) {
        if (odd & styles[i].trait) {
            sp_buffer_printf(sql, "set_config('%s', '%s', true), ", styles[i].setting,
                             styles[i].exact);
            place++;
        }
    }
    sp_buffer_add(sql, "pg_catalog.concat(sp_value)");
    for (size_t i = 0; i < SP_COUNT(styles); i++) {
        if (odd & styles[i].trait)
            sp_buffer_printf(sql, ", set_config('%s', sp_style%zu, true)", styles[i].setting, i);
    }
    sp_buffer_printf(sql, "])[%zu] FROM (SELECT %s AS sp_value", place, expression);
    for (size_t i = 0; i < SP_COUNT(styles); i++) {
        if (odd & styles[i].trait)
            sp_buffer_printf(sql, ", current_setting('%s') AS sp_style%zu", styles[i].setting, i);
    }
    sp_buffer_add(sql, " OFFSET 0) sp_operand)");
}

/* The server decides once for each query whether its transaction has kept the odd styles. */
const char *sp_postgres_restyled(const sp_connection *connection, sp_arena *arena,
                                 const char *expression, const splitplan_column *column)
{
    const unsigned odd = connection->traits & styles_of(column);
    if (!odd)
        return NULL;
    sp_buffer sql = {0};
    sp_buffer_printf(&sql, "CASE WHEN %s IS NOT DISTINCT FROM NULL THEN NULL WHEN (SELECT false",
                     expression);
    for (size_t i = 0; i < SP_COUNT(styles); i++) {
        if (odd & styles[i].trait)
            sp_buffer_printf(&sql, " OR %s", styles[i].is_odd);
    }
    sp_buffer_add(&sql, ") THEN ");
    write_between_changes(&sql, odd, expression);
    sp_buffer_printf(&sql, " ELSE pg_catalog.concat(%s) END", expression);
    return sp_arena_take(arena, &sql);
}

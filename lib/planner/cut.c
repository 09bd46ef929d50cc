/*
 * Two bare literals compare under other rules than a column and a literal do. So the cuts become
 * the rows of a UNION whose first, empty branch is the key itself, and take its type and collation.
 */
#include "planner/cut.h"

#include "base/text.h"
#include "source/ask.h"
#include "source/order.h"
#include "values/types.h"

#include <ctype.h>
#include <string.h>

enum {
    CUTS_A_UNION = 100, /* within every server's limit on branches, and quick to plan */
    YEAR_DIGITS = 4
};

sp_cuts sp_reserve_cuts(sp_source *source, size_t capacity)
{
    return (sp_cuts){.items = sp_arena_array(&source->arena, capacity, sizeof(sp_cut))};
}

sp_cuts sp_cuts_at(sp_source *source, const splitplan_bound *bounds, size_t count, bool is_fixed)
{
    sp_cuts cuts = sp_reserve_cuts(source, count);
    for (; cuts.items && cuts.count < count; cuts.count++)
        cuts.items[cuts.count] = (sp_cut){.key = bounds[cuts.count], .is_fixed = is_fixed};
    return cuts;
}

splitplan_bound *sp_cut_bounds(sp_source *source, sp_cuts cuts)
{
    splitplan_bound *bounds = sp_arena_array(&source->arena, cuts.count, sizeof *bounds);
    for (size_t i = 0; bounds && i < cuts.count; i++)
        bounds[i] = cuts.items[i].key;
    return bounds;
}

/* Whether it starts as a server would print a date: with zeros, but no month 13 or day 32. */
static bool starts_with_date(const splitplan_value *value)
{
    static const char highest[] = "-12-31";
    const size_t size = sizeof highest - 1;
    size_t year = value->size > 0 && value->data[0] == '-';
    while (year < value->size && isdigit((unsigned char)value->data[year]))
        year++;
    if (year < YEAR_DIGITS || value->size - year < size)
        return false;
    const char *rest = value->data + year;
    for (size_t i = 0; i < size; i++) {
        if (highest[i] == '-' ? rest[i] != '-' : !isdigit((unsigned char)rest[i]))
            return false;
    }
    return memcmp(rest, highest, size / 2) <= 0 &&
           memcmp(rest + size / 2, highest + size / 2, size / 2) <= 0;
}

static bool suits(const splitplan_column *column, const splitplan_value *value)
{
    if (!value->data || column->is_dynamic)
        return true;
    const bool is_special = sp_word_index("nan|infinity|-infinity", value->data, value->size) >= 0;
    switch (column->type) {
    case SPLITPLAN_TYPE_INTEGER:
        return sp_is_numeral(value);
    case SPLITPLAN_TYPE_DECIMAL:
    case SPLITPLAN_TYPE_FLOAT:
        return is_special || sp_is_numeral(value);
    case SPLITPLAN_TYPE_DATE:
    case SPLITPLAN_TYPE_TIMESTAMP:
    case SPLITPLAN_TYPE_TIMESTAMP_TZ:
        return is_special || starts_with_date(value);
    default:
        return true;
    }
}

splitplan_status sp_check_cut_types(const sp_key *key, sp_cuts cuts, splitplan_error *error)
{
    for (size_t c = 0; c < cuts.count; c++) {
        const splitplan_bound cut = cuts.items[c].key;
        for (size_t i = 0; i < cut.count; i++) {
            if (suits(&key->parts[i].column, &cut.values[i]))
                continue;
            sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                            "the plan's split %zu starts at a value that is not of the type of %s",
                            c + 1, key->parts[i].column.name);
            return sp_hint(error, "make the plan again with explain --json");
        }
    }
    return SPLITPLAN_OK;
}

static void write_typed_branch(const sp_source *source, const sp_key *key, sp_buffer *sql)
{
    sp_buffer_add(sql, "SELECT ");
    sp_write_key_list(sql, key);
    sp_buffer_printf(sql, ", 0 AS sp_i FROM %s WHERE 1=0", source->shape.from);
}

static void write_cut_branch(const sp_source *source, const sp_key *key, splitplan_bound cut,
                             size_t index, sp_buffer *sql)
{
    sp_buffer_add(sql, " UNION ALL SELECT ");
    for (size_t i = 0; i < key->count; i++) {
        if (i < cut.count && cut.values[i].data)
            source->dialect->style.write_literal(sql, &key->parts[i], &cut.values[i]);
        else
            sp_buffer_add(sql, "NULL");
        sp_buffer_add(sql, ", ");
    }
    sp_buffer_printf(sql, "%zu%s", index, source->dialect->no_table);
}

/*
 * Marks each cut from first + 1 to `last` that does not lie after the one before it. Of each pair,
 * the cut with more parts plays the row, and the other the range.
 */
static splitplan_status find_falls(sp_source *source, const sp_key *key, const sp_cut *cuts,
                                   size_t first, size_t last, bool *falls, splitplan_error *error)
{
    const sp_key aliased = sp_key_by_alias(&source->arena, key);
    const splitplan_bound open = {0};
    sp_buffer sql = {0};
    sp_buffer rows = {0};
    sp_buffer_add(&sql, "SELECT sp_i, CASE");
    write_typed_branch(source, key, &rows);
    for (size_t i = first + 1; i <= last; i++) {
        const splitplan_bound before = cuts[i - 1].key;
        const splitplan_bound after = cuts[i].key;
        const bool after_is_row = before.count < after.count;
        sp_buffer_printf(&sql, " WHEN sp_i = %zu AND ", i);
        sp_write_range(&sql, &source->dialect->style, &aliased, after_is_row ? before : open,
                       after_is_row ? open : after);
        sp_buffer_add(&sql, " THEN 1");
        write_cut_branch(source, key, after_is_row ? after : before, i, &rows);
        falls[i] = true;
    }
    sp_buffer_printf(&sql, " ELSE 0 END FROM (%s) sp_cuts", sp_buffer_text(&rows));
    sql.failed |= rows.failed;
    sp_buffer_free(&rows);

    sp_rows verdicts;
    SP_TRY(sp_ask(source, &sql, &verdicts, error));
    for (size_t row = 0; row < verdicts.row_count; row++) {
        const size_t i = (size_t)sp_rows_number(&verdicts, row, 0);
        if (i > first && i <= last)
            falls[i] = sp_rows_number(&verdicts, row, 1) < 1;
    }
    return SPLITPLAN_OK;
}

static bool is_same_cut(splitplan_bound a, splitplan_bound b)
{
    for (size_t i = 0; a.count == b.count && i < a.count; i++) {
        if (!sp_value_same(&a.values[i], &b.values[i]))
            return false;
    }
    return a.count == b.count;
}

/* Of each falling pair, drops the later cut, or the earlier if the later is fixed. */
static splitplan_status drop_falls(sp_cuts *cuts, const bool *falls, splitplan_error *error)
{
    size_t kept = 0;
    bool kept_previous = false;
    for (size_t i = 0; i < cuts->count; i++) {
        const sp_cut cut = cuts->items[i];
        const bool displaces = falls[i] && cut.is_fixed && kept_previous;
        if (displaces && cuts->items[kept - 1].is_fixed) {
            sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                            "the plan's ranges overlap: its cuts do not rise on this server");
            return sp_hint(error, "make the plan again with explain --json");
        }
        kept -= displaces;
        kept_previous = !falls[i] || cut.is_fixed;
        if (kept_previous)
            cuts->items[kept++] = cut;
    }
    cuts->count = kept;
    return SPLITPLAN_OK;
}

static bool is_written_as_text(const splitplan_column *column)
{
    return !column->is_dynamic &&
           (column->type == SPLITPLAN_TYPE_TEXT || column->type == SPLITPLAN_TYPE_UUID ||
            column->type == SPLITPLAN_TYPE_OTHER);
}

/*
 * A server may turn text that is no value of the key's type into NULL, with only a warning. No row
 * would lie on either side of such a cut.
 */
static splitplan_status check_text(sp_source *source, const sp_key *key, const sp_cut *cuts,
                                   size_t first, size_t end, splitplan_error *error)
{
    sp_key leading = *key;
    leading.count = 1;
    sp_buffer sql = {0};
    size_t expected = 0;
    sp_buffer_add(&sql, "SELECT COUNT(sp_k0) FROM (");
    write_typed_branch(source, &leading, &sql);
    for (size_t i = first; i < end; i++) {
        write_cut_branch(source, &leading, cuts[i].key, i, &sql);
        expected += cuts[i].key.count > 0 && cuts[i].key.values[0].data;
    }
    sp_buffer_add(&sql, ") sp_cuts");

    sp_rows found;
    SP_TRY(sp_ask(source, &sql, &found, error));
    if (sp_rows_number(&found, 0, 0) >= (double)expected)
        return SPLITPLAN_OK;
    sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                    "the plan has a cut that is not of the type of %s", key->parts[0].column.name);
    return sp_hint(error, "make the plan again, with --strategy quantile");
}

splitplan_status sp_confirm_cuts(sp_source *source, const sp_key *key, sp_cuts *cuts,
                                 splitplan_error *error)
{
    bool *falls = sp_arena_array(&source->arena, cuts->count, sizeof *falls);
    SP_TRY(sp_arena_check(&source->arena, error));

    /* Other cuts are values that the server has just returned. */
    const bool may_be_void =
        key->count > 0 &&
        (source->saved || source->config->plan.strategy == SPLITPLAN_STRATEGY_UNIFORM) &&
        is_written_as_text(&key->parts[0].column);
    for (size_t first = 0; may_be_void && first < cuts->count; first += CUTS_A_UNION) {
        const size_t end = first + CUTS_A_UNION < cuts->count ? first + CUTS_A_UNION : cuts->count;
        SP_TRY(check_text(source, key, cuts->items, first, end, error));
    }

    /* Repeats are common, and need no server. */
    for (size_t i = 1; i < cuts->count; i++)
        falls[i] = is_same_cut(cuts->items[i - 1].key, cuts->items[i].key);
    SP_TRY(drop_falls(cuts, falls, error));

    for (size_t before = 0; cuts->count > 1 && cuts->count != before;) {
        before = cuts->count;
        for (size_t first = 0; first + 1 < before; first += CUTS_A_UNION) {
            const size_t last = first + CUTS_A_UNION < before ? first + CUTS_A_UNION : before - 1;
            SP_TRY(find_falls(source, key, cuts->items, first, last, falls, error));
        }
        SP_TRY(drop_falls(cuts, falls, error));
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_sort_cuts(sp_source *source, const sp_key *key, sp_cuts *cuts,
                              splitplan_error *error)
{
    if (cuts->count < 2)
        return SPLITPLAN_OK;
    sp_buffer sql = {0};
    sp_buffer_add(&sql, "SELECT sp_i FROM (");
    for (size_t i = 0; i < cuts->count; i++) {
        if (i % CUTS_A_UNION == 0) {
            sp_buffer_printf(&sql, "%sSELECT * FROM (", i > 0 ? ") sp_some UNION ALL " : "");
            write_typed_branch(source, key, &sql);
        }
        write_cut_branch(source, key, cuts->items[i].key, i, &sql);
    }
    sp_buffer_add(&sql, ") sp_some) sp_cuts ORDER BY sp_k0");

    sp_rows order;
    sp_cuts sorted = sp_reserve_cuts(source, cuts->count);
    SP_TRY(sp_ask(source, &sql, &order, error));
    for (size_t row = 0; row < order.row_count && row < cuts->count; row++) {
        const size_t index = (size_t)sp_rows_number(&order, row, 0);
        if (index < cuts->count)
            sorted.items[sorted.count++] = cuts->items[index];
    }
    *cuts = sorted;
    return SPLITPLAN_OK;
}

/*
 * Two bare literals compare under other rules than a column and a literal do. So the cuts become
 * the rows of a UNION whose first, empty branch is the key itself, and take its type and collation.
 */
#include "planner/cut.h"

#include "base/text.h"
#include "source/order.h"
#include "values/moment.h"
#include "values/types.h"

enum {
    CUTS_A_UNION = 100 /* within every server's limit on branches, and quick to plan */
};

sp_cuts sp_reserve_cuts(sp_rowset *set, size_t capacity)
{
    return (sp_cuts){.items = sp_arena_array(set->arena, capacity, sizeof(sp_cut))};
}

sp_cuts sp_cuts_at(sp_rowset *set, const splitplan_bound *bounds, size_t count, bool is_fixed)
{
    sp_cuts cuts = sp_reserve_cuts(set, count);
    for (; cuts.items && cuts.count < count; cuts.count++)
        cuts.items[cuts.count] = (sp_cut){.key = bounds[cuts.count], .is_fixed = is_fixed};
    return cuts;
}

splitplan_bound *sp_cut_bounds(sp_rowset *set, sp_cuts cuts)
{
    splitplan_bound *bounds = sp_arena_array(set->arena, cuts.count, sizeof *bounds);
    for (size_t i = 0; bounds && i < cuts.count; i++)
        bounds[i] = cuts.items[i].key;
    return bounds;
}

static bool suits(const splitplan_column *column, const splitplan_value *value)
{
    if (!value->data || column->is_dynamic)
        return true;
    const bool is_special = sp_word_index("nan|infinity|-infinity", value->data, value->size) >= 0;
    if (sp_type_is_number(column->type))
        return sp_is_numeral(value) || (is_special && column->type != SPLITPLAN_TYPE_INTEGER);
    if (!sp_type_has_date(column->type) || is_special)
        return true;
    sp_cursor cursor = sp_cursor_of(value);
    (void)sp_scan_symbol(&cursor, '-'); /* Some servers print a year BC with a minus. */
    return sp_scan_date(&cursor, &(sp_date){0});
}

splitplan_status sp_check_cut_types(const sp_key *key, sp_cuts cuts, splitplan_error *error)
{
    for (size_t c = 0; c < cuts.count; c++) {
        const splitplan_bound cut = cuts.items[c].key;
        for (size_t i = 0; i < cut.count; i++) {
            if (suits(&key->parts[i].column, &cut.values[i]))
                continue;
            (void)sp_refuse(error,
                            "the plan's split %zu starts at a value that is not of the type of %s",
                            c + 1, key->parts[i].column.name);
            return sp_hint(error, "make the plan again with explain --json");
        }
    }
    return SPLITPLAN_OK;
}

static void write_typed_branch(sp_rowset *set, const sp_key *key, sp_buffer *sql)
{
    sp_buffer_printf(sql, "SELECT %s, 0 AS sp_i FROM %s WHERE 1=0", sp_key_list(set, key),
                     set->form.from);
}

static void write_cut_branch(const sp_rowset *set, const sp_key *key, splitplan_bound cut,
                             size_t index, sp_buffer *sql)
{
    sp_buffer_add(sql, " UNION ALL SELECT ");
    for (size_t i = 0; i < key->count; i++) {
        if (i < cut.count && cut.values[i].data)
            set->dialect->style.write_literal(sql, &key->parts[i], &cut.values[i]);
        else
            sp_buffer_add(sql, "NULL");
        sp_buffer_add(sql, ", ");
    }
    sp_buffer_printf(sql, "%zu%s", index, set->dialect->no_table);
}

/*
 * Flags each cut from first + 1 to `last` that does not lie after the one before it. The longer cut
 * of each pair becomes a row, which the server tests against a range that ends at the other.
 */
static splitplan_status find_out_of_order(sp_rowset *set, const sp_key *key, const sp_cut *cuts,
                                          size_t first, size_t last, bool *out_of_order,
                                          splitplan_error *error)
{
    const sp_key aliased = sp_key_by_alias(set->arena, key);
    const splitplan_bound open = {0};
    sp_buffer sql = {0};
    sp_buffer rows = {0};
    sp_buffer_add(&sql, "SELECT sp_i, CASE");
    write_typed_branch(set, key, &rows);
    for (size_t i = first + 1; i <= last; i++) {
        const splitplan_bound before = cuts[i - 1].key;
        const splitplan_bound after = cuts[i].key;
        const bool after_is_row = before.count < after.count;
        sp_buffer_printf(&sql, " WHEN sp_i = %zu AND ", i);
        sp_write_range(&sql, &set->dialect->style, &aliased, after_is_row ? before : open,
                       after_is_row ? open : after);
        sp_buffer_add(&sql, " THEN 1");
        write_cut_branch(set, key, after_is_row ? after : before, i, &rows);
        out_of_order[i] = true;
    }
    sp_buffer_printf(&sql, " ELSE 0 END FROM (%s) sp_cuts", sp_buffer_text(&rows));
    sql.failed |= rows.failed;
    sp_buffer_free(&rows);

    sp_rows verdicts;
    SP_TRY(sp_run_query(set, &sql, &verdicts, error));
    for (size_t row = 0; row < verdicts.row_count; row++) {
        const size_t i = (size_t)sp_rows_number(&verdicts, row, 0);
        if (i > first && i <= last)
            out_of_order[i] = sp_rows_number(&verdicts, row, 1) < 1;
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

/* Of each pair that is out of order, drops the later cut, or the earlier if the later is fixed. */
static splitplan_status drop_out_of_order(sp_cuts *cuts, const bool *out_of_order,
                                          splitplan_error *error)
{
    size_t kept = 0;
    bool kept_previous = false;
    for (size_t i = 0; i < cuts->count; i++) {
        const sp_cut cut = cuts->items[i];
        const bool displaces = out_of_order[i] && cut.is_fixed && kept_previous;
        if (displaces && cuts->items[kept - 1].is_fixed) {
            (void)sp_refuse(error,
                            "the plan's ranges overlap: its cuts do not rise on this server");
            return sp_hint(error, "make the plan again with explain --json");
        }
        kept -= displaces;
        kept_previous = !out_of_order[i] || cut.is_fixed;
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

static splitplan_status check_text(sp_rowset *set, const sp_key *key, const sp_cut *cuts,
                                   size_t first, size_t end, splitplan_error *error)
{
    sp_key leading = *key;
    leading.count = 1;
    sp_buffer sql = {0};
    size_t expected = 0;
    sp_buffer_add(&sql, "SELECT COUNT(sp_k0) FROM (");
    write_typed_branch(set, &leading, &sql);
    for (size_t i = first; i < end; i++) {
        write_cut_branch(set, &leading, cuts[i].key, i, &sql);
        expected += cuts[i].key.count > 0 && cuts[i].key.values[0].data;
    }
    sp_buffer_add(&sql, ") sp_cuts");

    sp_rows found;
    SP_TRY(sp_run_query(set, &sql, &found, error));
    if (sp_rows_number(&found, 0, 0) >= (double)expected)
        return SPLITPLAN_OK;
    (void)sp_refuse(error, "the plan has a cut that is not of the type of %s",
                    key->parts[0].column.name);
    return sp_hint(error, "make the plan again, with --strategy quantile");
}

splitplan_status sp_check_cut_values(sp_rowset *set, const sp_key *key, sp_cuts cuts,
                                     splitplan_error *error)
{
    const size_t count = is_written_as_text(&key->parts[0].column) ? cuts.count : 0;
    for (size_t first = 0; first < count; first += CUTS_A_UNION) {
        const size_t end = first + CUTS_A_UNION < count ? first + CUTS_A_UNION : count;
        SP_TRY(check_text(set, key, cuts.items, first, end, error));
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_confirm_cuts(sp_rowset *set, const sp_key *key, sp_cuts *cuts,
                                 splitplan_error *error)
{
    bool *out_of_order = sp_arena_array(set->arena, cuts->count, sizeof *out_of_order);
    SP_TRY(sp_arena_check(set->arena, error));

    /* Repeats are common, and need no server. */
    for (size_t i = 1; i < cuts->count; i++)
        out_of_order[i] = is_same_cut(cuts->items[i - 1].key, cuts->items[i].key);
    SP_TRY(drop_out_of_order(cuts, out_of_order, error));

    for (size_t before = 0; cuts->count > 1 && cuts->count != before;) {
        before = cuts->count;
        for (size_t first = 0; first + 1 < before; first += CUTS_A_UNION) {
            const size_t last = first + CUTS_A_UNION < before ? first + CUTS_A_UNION : before - 1;
            SP_TRY(find_out_of_order(set, key, cuts->items, first, last, out_of_order, error));
        }
        SP_TRY(drop_out_of_order(cuts, out_of_order, error));
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_sort_cuts(sp_rowset *set, const sp_key *key, sp_cuts *cuts,
                              splitplan_error *error)
{
    if (cuts->count < 2)
        return SPLITPLAN_OK;
    sp_buffer sql = {0};
    sp_buffer_add(&sql, "SELECT sp_i FROM (");
    for (size_t i = 0; i < cuts->count; i++) {
        if (i % CUTS_A_UNION == 0) {
            sp_buffer_printf(&sql, "%sSELECT * FROM (", i > 0 ? ") sp_some UNION ALL " : "");
            write_typed_branch(set, key, &sql);
        }
        write_cut_branch(set, key, cuts->items[i].key, i, &sql);
    }
    sp_buffer_add(&sql, ") sp_some) sp_cuts ORDER BY sp_k0");

    sp_rows order;
    sp_cuts sorted = sp_reserve_cuts(set, cuts->count);
    SP_TRY(sp_run_query(set, &sql, &order, error));
    for (size_t row = 0; row < order.row_count && row < cuts->count; row++) {
        const size_t index = (size_t)sp_rows_number(&order, row, 0);
        if (index < cuts->count)
            sorted.items[sorted.count++] = cuts->items[index];
    }
    *cuts = sorted;
    return SPLITPLAN_OK;
}

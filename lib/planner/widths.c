/* Equal widths on a real source: as a strategy, and as the picture that other plans are held to. */
#include "plan/uniform.h"
#include "planner/planning.h"
#include "source/order.h"

/* Every database has MIN and MAX for these, and finds both in one scan. */
static bool has_min_and_max(const splitplan_column *column)
{
    return column->type == SPLITPLAN_TYPE_INTEGER || column->type == SPLITPLAN_TYPE_DECIMAL ||
           column->type == SPLITPLAN_TYPE_TEXT || column->type == SPLITPLAN_TYPE_DATE ||
           column->type == SPLITPLAN_TYPE_TIMESTAMP;
}

static splitplan_status scan_for_extremes(sp_rowset *set, const sp_order *first_part,
                                          splitplan_bound ends[2], splitplan_error *error)
{
    const char *key = first_part->key.parts[0].expression;
    sp_order both = *first_part;
    both.key.parts[both.key.count++] = both.key.parts[0];
    splitplan_column column = both.key.parts[0].column;
    both.reads[1] = sp_plan_column_read(set, "sp_k1", &column);

    sp_buffer sql = {0};
    sp_buffer_add(&sql, "SELECT ");
    sp_write_key_values(&sql, &both);
    sp_buffer_add(&sql, " FROM (");
    sp_write_select(&set->form,
                    sp_arena_printf(set->arena, "MIN(%s) AS sp_k0, MAX(%s) AS sp_k1", key, key),
                    NULL, &sql);
    sp_buffer_add(&sql, ") sp_extremes");

    sp_rows rows;
    SP_TRY(sp_run_query(set, &sql, &rows, error));
    splitplan_bound values = {0};
    if (rows.row_count > 0)
        SP_TRY(sp_read_key_values(set, &both, rows.values, &values, error));
    for (size_t i = 0; i < values.count; i++)
        ends[i] = (splitplan_bound){&values.values[i], 1};
    return SPLITPLAN_OK;
}

static splitplan_status seek_extremes(sp_rowset *set, sp_order *first_part, splitplan_bound ends[2],
                                      splitplan_error *error)
{
    sp_key_part *part = &first_part->key.parts[0];
    sp_buffer sql = {0};
    sp_buffer_add(&sql, "NOT (");
    sp_write_is_null(&sql, &set->dialect->style, part);
    sp_buffer_add_char(&sql, ')');
    const char *has_key = sp_arena_take(set->arena, &sql);
    if (part->not_null)
        has_key = NULL;

    part->not_null = true;
    for (size_t i = 0; i < 2; i++) {
        part->descending = i == 1;
        SP_TRY(sp_find_row(set, first_part, has_key, 0, &ends[i], error));
    }
    return SPLITPLAN_OK;
}

/* The server may refuse made-up text, such as characters that the column's character set lacks. */
static splitplan_status put_in_order(sp_planning *planning, const sp_key *key,
                                     splitplan_error *error)
{
    sp_rowset *set = planning->set;
    sp_cuts *cuts = &planning->widths;
    const splitplan_column *column = &key->parts[0].column;
    bool refused = false;
    SP_TRY(sp_begin_attempt(set, error));
    splitplan_status status = SPLITPLAN_OK;
    if (column->type == SPLITPLAN_TYPE_TEXT || column->type == SPLITPLAN_TYPE_UUID ||
        column->is_dynamic)
        status = sp_sort_cuts(set, key, cuts, error);
    if (status == SPLITPLAN_OK && planning->config->plan.strategy == SPLITPLAN_STRATEGY_UNIFORM)
        status = sp_check_cut_values(set, key, *cuts, error);
    if (status == SPLITPLAN_OK)
        status = sp_confirm_cuts(set, key, cuts, error);
    SP_TRY(sp_end_attempt(set, status, &refused, error));
    if (refused)
        *cuts = (sp_cuts){0};
    return SPLITPLAN_OK;
}

splitplan_status sp_find_widths(sp_planning *planning, splitplan_error *error)
{
    sp_rowset *set = planning->set;
    const sp_key_part *part = &planning->order.key.parts[0];
    if (planning->own_parts == 0 || part->is_address || part->descending ||
        part->column.type == SPLITPLAN_TYPE_BOOLEAN ||
        (part->column.type == SPLITPLAN_TYPE_OTHER && !part->column.is_dynamic))
        return SPLITPLAN_OK;

    sp_order first_part = planning->order;
    first_part.key.count = 1;
    const sp_key key = first_part.key;
    splitplan_bound ends[2] = {0};
    if (has_min_and_max(&part->column) && !sp_index_for(set, &key))
        SP_TRY(scan_for_extremes(set, &first_part, ends, error));
    else
        SP_TRY(seek_extremes(set, &first_part, ends, error));
    if (ends[0].count == 0 || ends[1].count == 0 || !ends[0].values[0].data)
        return sp_arena_check(set->arena, error);
    planning->facts.min = ends[0].values[0];
    planning->facts.max = ends[1].values[0];

    splitplan_bound *bounds = NULL;
    size_t count = 0;
    const splitplan_status status =
        sp_uniform_cuts(set->arena, planning->facts.min, planning->facts.max,
                        planning->plan->info.requested_splits, &bounds, &count, error);
    if (status != SPLITPLAN_OK)
        return status == SPLITPLAN_ERROR_USAGE ? SPLITPLAN_OK : status;
    planning->widths = sp_cuts_at(set, bounds, count, false);
    SP_TRY(sp_arena_check(set->arena, error));
    return put_in_order(planning, &key, error);
}

/* A small source is counted, unless the sample already holds each of its rows. */
static splitplan_status estimate_widths(sp_planning *planning, const sp_sample *sample,
                                        splitplan_split *splits, splitplan_error *error)
{
    sp_rowset *set = planning->set;
    const size_t count = planning->widths.count + 1;
    const bool exact = planning->config->plan.exact;
    sp_estimate_between_boundaries(set, sample, splits, count);
    if (!exact && (sample->fraction < 1 || (double)sample->count >= sample->rows))
        return SPLITPLAN_OK;

    const splitplan_bound *cuts = sp_cut_bounds(set, planning->widths);
    SP_TRY(sp_arena_check(set->arena, error));
    SP_TRY(sp_count_splits(set, &planning->order.key, cuts, splits, count, error));
    for (splitplan_split *split = splits; split < splits + count; split++) {
        if (sample->fraction >= 1)
            split->estimated_low = split->estimated_high = split->estimated_rows = split->rows;
        if (!exact)
            split->rows = -1;
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_compare_widths(sp_planning *planning, const sp_sample *sample,
                                   splitplan_error *error)
{
    splitplan_plan *plan = planning->plan;
    if (!planning->widths.items)
        return SPLITPLAN_OK;
    const splitplan_bound *cuts = sp_cut_bounds(planning->set, planning->widths);
    splitplan_split *splits =
        cuts ? sp_splits_between(&plan->arena, cuts, planning->widths.count) : NULL;
    if (!splits)
        return sp_out_of_memory(error);
    plan->info.uniform_splits = splits;
    plan->info.uniform_split_count = planning->widths.count + 1;
    return estimate_widths(planning, sample, splits, error);
}

splitplan_status sp_cut_uniform(sp_planning *planning, splitplan_error *error)
{
    splitplan_plan *plan = planning->plan;
    planning->order.key.count = planning->own_parts = 1;
    SP_TRY(sp_sample_order(planning, planning->widths, &planning->sample, error));
    plan->info.method =
        sp_arena_printf(&plan->arena, "equal widths, estimated from %s", plan->info.method);
    SP_TRY(sp_install_cuts(planning, planning->widths, error));
    planning->is_counted = planning->config->plan.exact;
    return estimate_widths(planning, &planning->sample, plan->splits, error);
}

/* --key-min and --key-max: of the key's first part, or of the rows' numbers in a numbering. */
#include "base/text.h"
#include "planner/planning.h"
#include "values/number.h"

#include <math.h>
#include <string.h>

static void report_left_out(sp_planning *planning, double rows)
{
    if (rows < 1)
        return;
    sp_buffer message = {0};
    sp_buffer_add_count(&message, (uint64_t)rows);
    sp_buffer_printf(&message, " %s outside the key's bounds, and %s left out.",
                     rows < 2 ? "row lies" : "rows lie", rows < 2 ? "is" : "are");
    sp_plan_warn(planning->plan, "outside_bounds", sp_arena_take(planning->set->arena, &message),
                 "To read every row, leave out the bounds or the boundary query.");
}

static splitplan_status read_number(const char *text, double *number, splitplan_error *error)
{
    if (text && !(sp_parse_double(text, strlen(text), number) && isfinite(*number)))
        return sp_refuse(error, "the bound \"%s\" is not a number", text);
    return SPLITPLAN_OK;
}

static splitplan_status bound_numbers(sp_planning *planning, splitplan_error *error)
{
    sp_rowset *set = planning->set;
    SP_TRY(sp_count_in_order(planning, error));
    const double rows = set->count;
    double first = 1;
    double last = rows;
    SP_TRY(read_number(set->source->named.key_min, &first, error));
    SP_TRY(read_number(set->source->named.key_max, &last, error));
    const double skipped = fmin(rows, fmax(ceil(first), 1) - 1);
    const double end = fmax(skipped, fmin(floor(last), rows));
    if (end - skipped >= rows)
        return SPLITPLAN_OK;

    splitplan_bound lower = {0};
    splitplan_bound upper = {0};
    if (skipped > 0)
        SP_TRY(sp_find_row(set, &planning->order, NULL, (uint64_t)skipped, &lower, error));
    SP_TRY(sp_find_row(set, &planning->order, NULL, (uint64_t)end, &upper, error));
    sp_narrow(set, end > skipped ? sp_range_sql(set, &planning->order.key, lower, upper) : "(1=0)");
    planning->read_plan->skipped_rows = (uint64_t)skipped;
    report_left_out(planning, rows - (end - skipped));
    return SPLITPLAN_OK;
}

static splitplan_status bound_values(sp_planning *planning, splitplan_error *error)
{
    sp_rowset *set = planning->set;
    const sp_key_part *part =
        set->source->named.split_by ? &set->source->bounded : &planning->order.as_named;
    /* A lenient server would take any other text for zero. */
    if (part->column.type == SPLITPLAN_TYPE_INTEGER && !part->column.is_dynamic) {
        double number = 0;
        SP_TRY(read_number(set->source->named.key_min, &number, error));
        SP_TRY(read_number(set->source->named.key_max, &number, error));
    }
    const char *within = sp_within_bounds(set, part);

    sp_rows outside;
    SP_TRY(sp_run_select(set, set->connection->count_rows,
                         sp_arena_printf(set->arena, "(NOT %s)", within), &outside, error));
    report_left_out(planning, sp_rows_number(&outside, 0, 0));
    sp_narrow(set, within);
    return SPLITPLAN_OK;
}

splitplan_status sp_apply_bounds(sp_planning *planning, splitplan_error *error)
{
    sp_rowset *set = planning->set;
    if (!sp_has_key_bounds(set->source) || set->source->has_bounds_at_marker)
        return SPLITPLAN_OK;
    if (set->source->numbered)
        return bound_numbers(planning, error);

    const sp_key *key = &planning->order.key;
    const bool is_known = set->source->named.split_by ? set->source->user_order.key.count > 0
                                                      : key->count > 0 && sp_index_for(set, key);
    if (!is_known || planning->plan->info.strategy == SPLITPLAN_STRATEGY_PHYSICAL) {
        (void)sp_refuse(error, "bounds were given, but no key for them");
        return sp_hint(error, "name a column with --split-by, and do not split by storage");
    }
    return bound_values(planning, error);
}

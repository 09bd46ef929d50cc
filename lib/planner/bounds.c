/* --key-min and --key-max: of the key's first part, or of the rows' numbers in a numbering. */
#include "base/text.h"
#include "planner/planning.h"
#include "source/ask.h"
#include "source/order.h"
#include "source/shape.h"
#include "source/user_key.h"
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
    sp_plan_warn(planning->plan, "outside_bounds",
                 sp_arena_take(&planning->source->arena, &message),
                 "To read every row, leave out the bounds or the boundary query.");
}

static splitplan_status read_number(const char *text, double *number, splitplan_error *error)
{
    if (text && !(sp_parse_double(text, strlen(text), number) && isfinite(*number)))
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "the bound \"%s\" is not a number", text);
    return SPLITPLAN_OK;
}

static splitplan_status bound_numbers(sp_planning *planning, splitplan_error *error)
{
    sp_source *source = planning->source;
    double rows = 0;
    SP_TRY(sp_count_in_order(planning, &rows, error));
    double first = 1;
    double last = rows;
    SP_TRY(read_number(source->named.key_min, &first, error));
    SP_TRY(read_number(source->named.key_max, &last, error));
    const double skipped = fmin(rows, fmax(ceil(first), 1) - 1);
    const double end = fmax(skipped, fmin(floor(last), rows));
    if (end - skipped >= rows)
        return SPLITPLAN_OK;

    splitplan_bound lower = {0};
    splitplan_bound upper = {0};
    if (skipped > 0)
        SP_TRY(sp_find_row(source, &planning->order, NULL, (uint64_t)skipped, &lower, error));
    SP_TRY(sp_find_row(source, &planning->order, NULL, (uint64_t)end, &upper, error));
    sp_narrow(source, &source->shape,
              end > skipped ? sp_range_text(source, &planning->order.key, lower, upper) : "(1=0)");
    source->numbered->skipped = (uint64_t)skipped;
    report_left_out(planning, rows - (end - skipped));
    return SPLITPLAN_OK;
}

static splitplan_status bound_values(sp_planning *planning, splitplan_error *error)
{
    sp_source *source = planning->source;
    const sp_key_part *part = source->named.split_by ? &source->bounded : &planning->order.as_named;
    /* A lenient server would take any other text for zero. */
    if (part->column.type == SPLITPLAN_TYPE_INTEGER && !part->column.is_dynamic) {
        double number = 0;
        SP_TRY(read_number(source->named.key_min, &number, error));
        SP_TRY(read_number(source->named.key_max, &number, error));
    }
    const char *within = sp_within_bounds(source, part);
    sp_buffer sql = {0};
    sp_rows outside;
    sp_source_write_select(source, source->connection->count_rows,
                           sp_arena_printf(&source->arena, "(NOT %s)", within), &sql);
    SP_TRY(sp_ask(source, &sql, &outside, error));
    report_left_out(planning, sp_rows_number(&outside, 0, 0));
    sp_narrow(source, &source->shape, within);
    return SPLITPLAN_OK;
}

splitplan_status sp_apply_bounds(sp_planning *planning, splitplan_error *error)
{
    sp_source *source = planning->source;
    if ((!source->named.key_min && !source->named.key_max) || source->has_bounds_at_marker)
        return SPLITPLAN_OK;
    if (source->numbered)
        return bound_numbers(planning, error);

    const sp_key *key = &planning->order.key;
    const bool is_known = source->named.split_by ? source->asked.key.count > 0
                                                 : key->count > 0 && sp_index_for(source, key);
    if (!is_known || planning->plan->info.strategy == SPLITPLAN_STRATEGY_PHYSICAL) {
        sp_error_format(error, SPLITPLAN_ERROR_USAGE, "bounds were given, but no key for them");
        return sp_hint(error, "name a column with --split-by, and do not split by storage");
    }
    return bound_values(planning, error);
}

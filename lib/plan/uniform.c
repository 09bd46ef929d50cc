#include "plan/uniform.h"

#include "plan/widths.h"

static splitplan_status cut_booleans(sp_widths *widths, splitplan_error *error)
{
    if (widths->splits == 1 || sp_value_same(&widths->min, &widths->max))
        return SPLITPLAN_OK;
    if (widths->min.size > 0 && widths->min.data[0] == 't')
        return sp_widths_refuse_reversed(error);
    sp_buffer_append(&widths->text, widths->max.data, widths->max.size);
    sp_widths_cut(widths);
    return SPLITPLAN_OK;
}

static splitplan_status cut(sp_widths *widths, splitplan_error *error)
{
    switch (widths->type) {
    case SPLITPLAN_TYPE_BOOLEAN:
        return cut_booleans(widths, error);
    case SPLITPLAN_TYPE_INTEGER:
    case SPLITPLAN_TYPE_DECIMAL:
        return sp_cut_exact_numbers(widths, error);
    case SPLITPLAN_TYPE_FLOAT:
        return sp_cut_floats(widths, error);
    case SPLITPLAN_TYPE_DATE:
    case SPLITPLAN_TYPE_TIME:
    case SPLITPLAN_TYPE_TIMESTAMP:
    case SPLITPLAN_TYPE_TIMESTAMP_TZ:
        return sp_cut_moments(widths, error);
    case SPLITPLAN_TYPE_TEXT:
    case SPLITPLAN_TYPE_BINARY:
    case SPLITPLAN_TYPE_UUID:
        return sp_cut_strings(widths, error);
    default:
        return sp_refuse(error, "values of this type have no distances");
    }
}

/* The ends of a dynamic key may differ in type. Numbers then take the more general one. */
static splitplan_status choose_type(sp_widths *widths, splitplan_error *error)
{
    const splitplan_type min = (splitplan_type)widths->min.type;
    const splitplan_type max = (splitplan_type)widths->max.type;
    if (!widths->min.data || !widths->max.data)
        return sp_refuse(error, "the minimum or the maximum is NULL");
    if (min != max && !(sp_type_is_number(min) && sp_type_is_number(max)))
        return sp_refuse(error, "the minimum is %s and the maximum is %s", splitplan_type_name(min),
                         splitplan_type_name(max));
    widths->type = min > max ? min : max;
    return SPLITPLAN_OK;
}

splitplan_status sp_uniform_cuts(sp_arena *arena, splitplan_value min, splitplan_value max,
                                 size_t splits, splitplan_bound **cuts, size_t *cut_count,
                                 splitplan_error *error)
{
    sp_widths widths = {.min = min, .max = max, .splits = splits, .arena = arena};
    *cut_count = 0;
    *cuts = sp_arena_array(arena, splits, sizeof **cuts);
    widths.cuts = sp_arena_array(arena, splits, sizeof *widths.cuts);
    if (!*cuts || !widths.cuts)
        return sp_out_of_memory(error);
    SP_TRY(choose_type(&widths, error));

    splitplan_status status = cut(&widths, error);
    if (status == SPLITPLAN_OK)
        status = sp_buffer_check(&widths.text, error);
    sp_buffer_free(&widths.text);
    SP_TRY(status);
    SP_TRY(sp_arena_check(arena, error));

    for (size_t i = 0; i < widths.cut_count; i++)
        (*cuts)[i] = (splitplan_bound){&widths.cuts[i], 1};
    *cut_count = widths.cut_count;
    return SPLITPLAN_OK;
}

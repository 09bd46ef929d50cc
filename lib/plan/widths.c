#include "plan/widths.h"

#include "values/types.h"

void sp_widths_cut(sp_widths *widths)
{
    const splitplan_value cut = {sp_buffer_text(&widths->text), (uint32_t)widths->text.size,
                                 widths->type};
    if (widths->cut_count == 0 || !sp_value_same(&cut, &widths->cuts[widths->cut_count - 1]))
        widths->cuts[widths->cut_count++] = sp_value_copy(widths->arena, cut);
    widths->text.size = 0;
}

splitplan_status sp_widths_refuse_reversed(splitplan_error *error)
{
    return sp_fail(error, SPLITPLAN_ERROR_USAGE, "the minimum is above the maximum");
}

splitplan_status sp_widths_refuse_value(const splitplan_value *value, splitplan_error *error)
{
    return sp_fail(error, SPLITPLAN_ERROR_USAGE, "the %s \"%.*s\" has no distance from others",
                   splitplan_type_name((splitplan_type)value->type),
                   value->size < 60 ? (int)value->size : 60, value->data);
}

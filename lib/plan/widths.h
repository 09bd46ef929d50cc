/* Equal widths for each family of types. uniform.c chooses among them. */
#ifndef SP_PLAN_WIDTHS_H
#define SP_PLAN_WIDTHS_H

#include "values/types.h"

typedef struct sp_widths {
    splitplan_value min;
    splitplan_value max;
    splitplan_type type; /* of the cuts */
    size_t splits;
    sp_buffer text; /* the cut that is being written */
    sp_arena *arena;
    splitplan_value *cuts;
    size_t cut_count;
} sp_widths;

/* Takes `text` as the next cut, unless it repeats the one before, and empties it. */
static inline void sp_widths_cut(sp_widths *widths)
{
    const splitplan_value cut = {sp_buffer_text(&widths->text), (uint32_t)widths->text.size,
                                 widths->type};
    if (widths->cut_count == 0 || !sp_value_same(&cut, &widths->cuts[widths->cut_count - 1]))
        widths->cuts[widths->cut_count++] = sp_value_copy(widths->arena, cut);
    widths->text.size = 0;
}

static inline splitplan_status sp_widths_refuse_reversed(splitplan_error *error)
{
    return sp_refuse(error, "the minimum is above the maximum");
}

static inline splitplan_status sp_widths_refuse_value(const splitplan_value *value,
                                                      splitplan_error *error)
{
    return sp_refuse(error, "the %s \"%.*s\" has no distance from others",
                     splitplan_type_name((splitplan_type)value->type),
                     value->size < 60 ? (int)value->size : 60, value->data);
}

splitplan_status sp_cut_exact_numbers(sp_widths *widths, splitplan_error *error);
splitplan_status sp_cut_floats(sp_widths *widths, splitplan_error *error);
splitplan_status sp_cut_moments(sp_widths *widths, splitplan_error *error);
splitplan_status sp_cut_strings(sp_widths *widths, splitplan_error *error);

#endif

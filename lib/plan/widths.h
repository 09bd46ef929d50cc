/* Equal widths for each family of types. uniform.c chooses among them. */
#ifndef SP_PLAN_WIDTHS_H
#define SP_PLAN_WIDTHS_H

#include "base/arena.h"

#include <splitplan/batch.h>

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
void sp_widths_cut(sp_widths *widths);

splitplan_status sp_widths_refuse_reversed(splitplan_error *error);
splitplan_status sp_widths_refuse_value(const splitplan_value *value, splitplan_error *error);

splitplan_status sp_cut_exact_numbers(sp_widths *widths, splitplan_error *error);
splitplan_status sp_cut_floats(sp_widths *widths, splitplan_error *error);
splitplan_status sp_cut_moments(sp_widths *widths, splitplan_error *error);
splitplan_status sp_cut_strings(sp_widths *widths, splitplan_error *error);

#endif

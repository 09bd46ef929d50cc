/* Equal widths between a minimum and a maximum. */
#ifndef SP_PLAN_UNIFORM_H
#define SP_PLAN_UNIFORM_H

#include "base/arena.h"

#include <splitplan/plan.h>

/*
 * At most splits - 1 cuts of one value each, in `arena`. `min` and `max` state their types.
 *
 * Integers, decimals, finite floats, dates, times and timestamps, UUIDs, binary and text have
 * widths. Text is cut by code point whichever bound is the lower there, so a server must sort those
 * cuts before they are used. A pair with no widths, or a reversed one, is SPLITPLAN_ERROR_USAGE.
 */
splitplan_status sp_uniform_cuts(sp_arena *arena, splitplan_value min, splitplan_value max,
                                 size_t splits, splitplan_bound **cuts, size_t *cut_count,
                                 splitplan_error *error);

#endif

/* How many rows each split holds: estimated from a grid, or counted. */
#ifndef SP_PLANNER_ESTIMATE_H
#define SP_PLANNER_ESTIMATE_H

#include "planner/sample.h"

/*
 * Fills in the estimates of a split that holds `rows` and `bytes` of the sample, give or take
 * `blur` rows.
 */
void sp_estimate_split(const sp_source *source, const sp_grid *grid, double rows, double bytes,
                       double blur, splitplan_split *split);

/* Estimates the splits between the marks that the grid was labelled with. */
void sp_estimate_marked(const sp_source *source, const sp_grid *grid, splitplan_split *splits,
                        size_t count);

/* Counts the rows of each split between `cuts`, in one pass. */
splitplan_status sp_count_splits(sp_source *source, const sp_key *key, const splitplan_bound *cuts,
                                 splitplan_split *splits, size_t count, splitplan_error *error);

#endif

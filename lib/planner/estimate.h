/* How many rows each split holds: estimated from a sample, or counted. */
#ifndef SP_PLANNER_ESTIMATE_H
#define SP_PLANNER_ESTIMATE_H

#include "planner/sample.h"

/*
 * Fills in the estimates of a split that holds `rows` and `bytes` of the sample, give or take
 * `error_rows` rows.
 */
void sp_estimate_split(const sp_rowset *set, const sp_sample *sample, double rows, double bytes,
                       double error_rows, splitplan_split *split);

/* Estimates the splits between the boundaries that the sample was labelled with. */
void sp_estimate_between_boundaries(const sp_rowset *set, const sp_sample *sample,
                                    splitplan_split *splits, size_t count);

/* Counts the rows of each split between `cuts`, in one pass. */
splitplan_status sp_count_splits(sp_rowset *set, const sp_key *key, const splitplan_bound *cuts,
                                 splitplan_split *splits, size_t count, splitplan_error *error);

#endif

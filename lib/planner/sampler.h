/* Taking a sample's quantiles from one sample, which the server sorts. */
#ifndef SP_PLANNER_SAMPLER_H
#define SP_PLANNER_SAMPLER_H

#include "planner/sample.h"

/*
 * Both set the sample's quantiles and its totals. A row is a quantile if a whole multiple of the
 * total over the number of quantiles falls on it.
 */

/* quantiles_windowed.c: the server numbers the rows, and returns only the quantiles. */
splitplan_status sp_take_quantiles_by_windows(sp_rowset *set, const sp_sample_request *request,
                                              const sp_sample_query *query, sp_sample *sample,
                                              splitplan_error *error);

/* quantiles_streamed.c: for a server with no window functions, which returns the whole sample. */
splitplan_status sp_take_quantiles_by_streaming(sp_rowset *set, const sp_sample_request *request,
                                                const sp_sample_query *query, sp_sample *sample,
                                                splitplan_error *error);

void sp_measure_weights(const sp_sample_request *request, sp_sample *sample);
splitplan_status sp_measure_blocks(sp_rowset *set, const sp_sample_request *request,
                                   const sp_sample_query *query, sp_sample *sample,
                                   splitplan_error *error);
#endif

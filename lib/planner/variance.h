/* How much a sample's counts would vary if it were drawn again. */
#ifndef SP_PLANNER_VARIANCE_H
#define SP_PLANNER_VARIANCE_H

#include "planner/sample.h"

/* Sets the grid's `weight_effect` from its points. */
void sp_measure_weights(const sp_grid_request *request, sp_grid *grid);

/* For a sample by blocks: sets the grid's `design_effect` and `block_effect`, with one query. */
splitplan_status sp_measure_blocks(sp_source *source, const sp_grid_request *request,
                                   const sp_sample_query *sample, sp_grid *grid,
                                   splitplan_error *error);

#endif

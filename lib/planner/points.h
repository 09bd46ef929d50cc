/* Taking a grid's points from one sample, which the server sorts. */
#ifndef SP_PLANNER_POINTS_H
#define SP_PLANNER_POINTS_H

#include "planner/sample.h"

/*
 * Both set the grid's points and its totals. A row is a point if a whole multiple of the total over
 * the number of points falls on it.
 */

/* points_windowed.c: the server numbers the rows, and returns only the points. */
splitplan_status sp_take_points_by_windows(sp_source *source, const sp_grid_request *request,
                                           const sp_sample_query *sample, sp_grid *grid,
                                           splitplan_error *error);

/* points_streamed.c: for a server with no window functions, which returns the whole sample. */
splitplan_status sp_take_points_by_streaming(sp_source *source, const sp_grid_request *request,
                                             const sp_sample_query *sample, sp_grid *grid,
                                             splitplan_error *error);

#endif

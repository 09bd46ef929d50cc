/* Planning a resolved source, inside the snapshot in which it will be read. */
#ifndef SP_PLANNER_PLANNER_H
#define SP_PLANNER_PLANNER_H

#include "planner/read_plan.h"

/*
 * Plans the source, or rebuilds its saved plan from the cuts, and works out how to read it. The
 * caller frees both results. The source and the plan must outlive every use of the read plan.
 */
splitplan_status sp_plan_source_read(const sp_source *source, sp_connection *connection,
                                     const sp_planner_request *request, splitplan_plan **plan,
                                     sp_read_plan **read_plan, splitplan_error *error);

#endif

/* Planning a resolved source, inside the snapshot in which it will be read. */
#ifndef SP_PLANNER_PLANNER_H
#define SP_PLANNER_PLANNER_H

#include "planner/read_plan.h"

typedef struct sp_planner_request {
    const sp_config *config;
    const char *filter;          /* optional: a condition on the source's `filter_column` */
    const sp_snapshot *snapshot; /* begun on the connection */
    size_t connections;          /* attached to it */
    const size_t *splits;        /* NULL for all, or only these of the saved plan, rising */
    size_t split_count;
    size_t least_queries; /* if not 0, the read plan has about as many, where it can be divided */
    bool
        preview; /* nothing will be read: adds equal widths and each split's query, but no ranges */
} sp_planner_request;

/*
 * Plans the source, or rebuilds its saved plan from the cuts, and works out how to read it. The
 * caller frees both results. The source and the plan must outlive every use of the read plan.
 */
splitplan_status sp_plan_source_read(const sp_source *source, sp_connection *connection,
                                     const sp_planner_request *request, splitplan_plan **plan,
                                     sp_read_plan **read_plan, splitplan_error *error);

/* Replaces the plan's consistency, and warns if that is less than one point in time. */
void sp_state_consistency(splitplan_plan *plan, splitplan_consistency consistency,
                          const char *note);

#endif

/* How a plan's rows are best read, and how consistent that read can be. */
#ifndef SP_PLANNER_ACCESS_H
#define SP_PLANNER_ACCESS_H

#include "planner/planning.h"

typedef enum sp_method {
    SP_READ_KEY_RANGES, /* each split by itself, in ranges where that is allowed */
    SP_READ_STORAGE,    /* storage ranges, whose rows are labelled */
    SP_READ_SCANS       /* a few full scans, each for some neighbouring splits */
} sp_method;

typedef struct sp_access {
    sp_method method;
    size_t scans;
    bool whole_splits; /* a split's rows must come from one query */
    bool one_connection;
    bool is_divisible; /* as in sp_read_plan */
} sp_access;

/* Replaces what the plan says of its consistency, with a warning if that is less than one point in
 * time. */
void sp_state_consistency(splitplan_plan *plan, splitplan_consistency consistency,
                          const char *note);

/* Also states the choice in the plan. */
splitplan_status sp_choose_access(sp_planning *planning, sp_access *access, splitplan_error *error);

/* Whether a row stays in its split as long as it keeps its primary key, whatever else changes. */
bool sp_ranges_are_stable(sp_source *source, const splitplan_plan *plan);

#endif

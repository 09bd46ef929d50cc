/* Building a splitplan_report. */
#ifndef SP_EXTRACT_REPORT_H
#define SP_EXTRACT_REPORT_H

#include "base/arena.h"
#include "targets/manifest.h"

#include <splitplan/run.h>

struct splitplan_report {
    splitplan_report_info info;
    splitplan_plan *plan; /* owned, once it has been handed over */
    uint64_t *split_rows; /* info.split_rows, writable */
    sp_arena arena;
};

/*
 * With no rows yet. Copies the columns. A report is made before anything is published, so that
 * nothing can fail afterwards.
 */
splitplan_status sp_report_new(const splitplan_plan *plan, const splitplan_column *columns,
                               size_t column_count, splitplan_report **report,
                               splitplan_error *error);

/* Counts a finished part as the split's. */
void sp_report_add_part(splitplan_report *report, size_t split, const sp_part *part);

sp_outcome sp_report_outcome(const splitplan_report *report);

/* After success, gives the report and the plan to `*out`, if there is one; otherwise frees it. */
void sp_report_deliver(splitplan_report *report, splitplan_status status, splitplan_plan **plan,
                       splitplan_report **out);

#endif

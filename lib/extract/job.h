/* splitplan_job_run, for a caller that has more to say about Hadoop. */
#ifndef SP_EXTRACT_JOB_H
#define SP_EXTRACT_JOB_H

#include "targets/hadoop/hadoop.h"

#include <splitplan/job.h>

/* With a `merge_key`, the rows are merged into the target, and the format must be plain "sqoop". */
splitplan_status sp_job_run(const sp_config *config, const splitplan_plan *plan,
                            const sp_hadoop *hadoop, const char *merge_key, splitplan_job **job,
                            splitplan_error *error);

/* The plan that a job would follow now. It writes nothing. */
splitplan_status sp_job_plan(const sp_config *config, splitplan_plan **plan,
                             splitplan_error *error);

#endif

/* A job is a report under another name, so both calls go through the one run loop. */
#include "extract/report.h"

splitplan_status splitplan_job_run(const splitplan_options *options, const splitplan_plan *plan,
                                   splitplan_job **job, splitplan_error *error)
{
    splitplan_report *report = NULL;
    const splitplan_status status = splitplan_run(options, plan, NULL, job ? &report : NULL, error);
    if (job)
        *job = (splitplan_job *)report;
    return status;
}

const splitplan_job_info *splitplan_job_get_info(const splitplan_job *job)
{
    return &((const splitplan_report *)job)->job;
}

void splitplan_job_free(splitplan_job *job)
{
    splitplan_report_free((splitplan_report *)job);
}

/* What makes two runs the same job, however their options are spelled. */
#ifndef SP_EXTRACT_INCREMENT_JOB_IDENTITY_H
#define SP_EXTRACT_INCREMENT_JOB_IDENTITY_H

#include "extract/increment/check_column.h"

/* In a state file, NULL stands for what the file does not say, and matches anything. */
typedef struct sp_job_identity {
    const char *mode;
    const char *database;
    const char *table; /* of these three, "" stands for none */
    const char *query;
    const char *where;
    const char *column;
} sp_job_identity;

splitplan_status sp_job_identify(const sp_check_column *column, const char *database,
                                 sp_job_identity *job, splitplan_error *error);

/* Refuses the state file at `path` unless `saved`, which it holds, is this job. */
splitplan_status sp_job_check_identity(const sp_job_identity *job, const sp_job_identity *saved,
                                       const char *path, splitplan_error *error);

#endif

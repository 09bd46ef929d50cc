/*
 * A target directory on Hadoop. Parts are written to a local spool, uploaded to a hidden directory
 * beside the target, and renamed into place:
 *
 *     open, a run into `spool`, upload, publish, close
 *
 *     PARENT/_NAME.splitplan-OWNER/LABEL/NAME       the new parts
 *     PARENT/_NAME.splitplan-OWNER/LABEL/NAME.old   what they replace, for a moment
 *
 * One owner runs one job at a time, so any other label under its directory is a dead run's.
 */
#ifndef SP_TARGETS_HADOOP_REMOTE_H
#define SP_TARGETS_HADOOP_REMOTE_H

#include "targets/hadoop/earlier.h"

/* The caller sets the first six fields, and zeroes the rest. */
typedef struct sp_remote {
    const sp_hadoop *hadoop;
    const sp_config *config;
    sp_arena *arena;
    const char *target;
    const char *owner;
    const char *label;

    const char *spool; /* the local directory that the run should create */

    const char *parent; /* empty, or ends in a slash */
    const char *name;
    const char *scratch; /* the locked local directory that holds the spool */
    int lock;
    bool staging_made;
    bool keep_staging;     /* it holds something that must outlive this run */
    const char *displaced; /* the path of an old directory that is out of its place, or NULL */
    bool exists;
    sp_hadoop_access access;       /* of the target, if it exists */
    sp_hadoop_access usual_access; /* of a new directory beside it */
    sp_texts staged;               /* the names in the new directory, while that is staged */
    sp_earlier held;               /* by the target */
    bool published;
} sp_remote;

/* Checks that the target can be written as the options ask. sp_remote_close follows regardless. */
splitplan_status sp_remote_open(sp_remote *remote, splitplan_error *error);

/* Whether the new parts will join others, so that sp_remote_check_addition applies. */
bool sp_remote_adds(const sp_remote *remote);

/* Fails unless parts of these columns fit those in the target. */
splitplan_status sp_remote_check_addition(sp_remote *remote, const splitplan_column *columns,
                                          size_t column_count, splitplan_error *error);

/* Copies the target to a local directory that does not exist yet. */
splitplan_status sp_remote_download(const sp_remote *remote, const char *directory,
                                    splitplan_error *error);

/* The columns are those of the spool. */
splitplan_status sp_remote_upload(sp_remote *remote, const splitplan_column *columns,
                                  size_t column_count, splitplan_error *error);

/* A failure leaves the target as it was, unless `keep_staging` says that it will be finished. */
splitplan_status sp_remote_publish(sp_remote *remote, splitplan_error *error);

/* In place of open: finishes the publishing of an earlier run that had uploaded everything. */
splitplan_status sp_remote_finish(sp_remote *remote, splitplan_error *error);

void sp_remote_close(sp_remote *remote);

#endif

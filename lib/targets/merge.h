/*
 * A run whose rows replace those with the same key in the target, all or nothing. Merging the same
 * rows again changes nothing, so a merge that a crash may have cut short is simply repeated.
 */
#ifndef SP_TARGETS_MERGE_H
#define SP_TARGETS_MERGE_H

#include "targets/hadoop/remote.h"

#include <splitplan/run.h>

/* Into "target-dir". */
splitplan_status sp_merge_locally(const sp_config *config, sp_arena *arena, const char *key,
                                  splitplan_report **report, splitplan_error *error);

/* After the run into its spool, before the upload. */
splitplan_status sp_merge_spool(sp_remote *remote, const char *key, const splitplan_report *report,
                                splitplan_error *error);

#endif

/* Who may use a directory on Hadoop. */
#ifndef SP_TARGETS_HADOOP_REMOTE_ACCESS_H
#define SP_TARGETS_HADOOP_REMOTE_ACCESS_H

#include "targets/hadoop/remote.h"

/*
 * Makes the empty directory `path` in the staging, open to the same people as the target. Files
 * that are then put in it take its group and default ACL, as they would in the target.
 */
splitplan_status sp_remote_make_like_target(const sp_remote *remote, const char *path,
                                            splitplan_error *error);

#endif

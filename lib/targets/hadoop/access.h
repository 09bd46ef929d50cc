/* Who may use a directory on Hadoop. */
#ifndef SP_TARGETS_HADOOP_ACCESS_H
#define SP_TARGETS_HADOOP_ACCESS_H

#include "targets/hadoop/hadoop.h"

/*
 * Makes the empty directory `path` with the target's access, `wanted`, where a new one would get
 * `usual`. Files that are then put in it take its group and default ACL, as in the target.
 */
splitplan_status sp_hadoop_make_like_target(const sp_storage *target, const char *path,
                                            const sp_hadoop_access *wanted,
                                            const sp_hadoop_access *usual, splitplan_error *error);

#endif

/* A local directory of parts that are on their way to Hadoop. */
#ifndef SP_TARGETS_HADOOP_SPOOL_H
#define SP_TARGETS_HADOOP_SPOOL_H

#include "base/arena.h"

/* 16 hex digits that stand for `text`. */
const char *sp_spool_fingerprint(sp_arena *arena, const char *text);

/* Makes and locks this user's temporary directory for `target`. Close `*lock` when done. */
splitplan_status sp_spool_claim(sp_arena *arena, const char *target, const char **directory,
                                int *lock, splitplan_error *error);

#endif

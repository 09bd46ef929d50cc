/* A write barrier is a read lock on the source's tables, which a further connection holds. */
#ifndef SP_DB_DIALECTS_MYSQL_BARRIER_H
#define SP_DB_DIALECTS_MYSQL_BARRIER_H

#include "db/dialects/mysql/mysql.h"

/* Whether some table's engine has no snapshots, so that the lock must last to the end. */
bool sp_mysql_needs_lock(const sp_snapshot *snapshot);

/* Whether the lock has to be taken by FLUSH TABLES, which needs RELOAD. */
bool sp_mysql_needs_flush(const sp_connection *connection, const sp_snapshot *snapshot);

/* Whether the user's grants would allow the lock. */
splitplan_status sp_mysql_may_lock_tables(sp_connection *connection, sp_arena *arena,
                                          const sp_snapshot *snapshot, bool *may,
                                          splitplan_error *error);

/* Opens each of the source's tables twice, and reads no row. */
splitplan_status sp_mysql_touch_tables(sp_connection *connection, const sp_snapshot *snapshot,
                                       splitplan_error *error);

/*
 * Calls `start` behind a barrier, and sets `shared` if that works. Otherwise it leaves none
 * attached. A barrier that has to last is kept until each attached connection has left it.
 */
splitplan_status sp_mysql_try_barrier(sp_connection *const *connections, size_t count,
                                      sp_snapshot *snapshot, sp_begin_fn *start,
                                      splitplan_error *error);
void sp_mysql_leave_barrier(sp_connection *connection);

#endif

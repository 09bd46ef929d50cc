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

/* Another connection on the server of `first`, to hold the lock. */
splitplan_status sp_mysql_connect_holder(const sp_connection *first, sp_connection **holder,
                                         splitplan_error *error);

splitplan_status sp_mysql_lock_tables(sp_connection *holder, const sp_snapshot *snapshot,
                                      splitplan_error *error);

/* Fails unless the holder shows that it has the lock, on the server of `reader`. */
splitplan_status sp_mysql_check_lock(sp_connection *holder, const sp_connection *reader,
                                     const sp_snapshot *snapshot, splitplan_error *error);

void sp_mysql_unlock_tables(sp_connection *holder);

/* Takes `*holder`, and keeps it until each of the attached connections has left the barrier. */
splitplan_status sp_mysql_keep_barrier(sp_connection **holder, sp_connection *const *connections,
                                       size_t count, splitplan_error *error);
void sp_mysql_leave_barrier(sp_connection *connection);

#endif

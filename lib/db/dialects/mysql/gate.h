/* A gate is a read lock on the source's tables, which keeps writers out while it is closed. */
#ifndef SP_DB_DIALECTS_MYSQL_GATE_H
#define SP_DB_DIALECTS_MYSQL_GATE_H

#include "db/dialects/dialect.h"

/* Whether some table's engine has no snapshots, so that the gate must stay closed to the end. */
bool sp_mysql_needs_lock(const sp_snapshot *snapshot);

/* Whether the lock has to be taken by FLUSH TABLES, which needs RELOAD. */
bool sp_mysql_needs_flush(const sp_connection *connection, const sp_snapshot *snapshot);

/* Whether the user's grants would allow the lock. */
splitplan_status sp_mysql_may_close_gate(sp_connection *connection, sp_arena *arena,
                                         const sp_snapshot *snapshot, bool *may,
                                         splitplan_error *error);

/* Opens each of the source's tables twice, and reads no row. */
splitplan_status sp_mysql_touch_tables(sp_connection *connection, const sp_snapshot *snapshot,
                                       splitplan_error *error);

/* Another connection on the server of `first`, to hold the lock. */
splitplan_status sp_mysql_connect_holder(const sp_connection *first, sp_connection **holder,
                                         splitplan_error *error);

splitplan_status sp_mysql_close_gate(sp_connection *holder, const sp_snapshot *snapshot,
                                     splitplan_error *error);

/* Fails unless the holder shows that it has the lock, on the server of `reader`. */
splitplan_status sp_mysql_check_gate(sp_connection *holder, const sp_connection *reader,
                                     const sp_snapshot *snapshot, splitplan_error *error);

void sp_mysql_open_gate(sp_connection *holder);

/* Takes `*holder`, and keeps it until each of the attached connections has left the gate. */
splitplan_status sp_mysql_keep_gate(sp_connection **holder, sp_connection *const *connections,
                                    size_t count, splitplan_error *error);
void sp_mysql_leave_gate(sp_connection *connection);

#endif

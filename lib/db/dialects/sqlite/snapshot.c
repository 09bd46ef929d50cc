/*
 * A transaction keeps the state of the file at its first read. Several have the same state if
 * nothing was committed between the first one's read and the last one's, and data_version on the
 * last connection shows whether anything was.
 *
 * That needs no lock, so it is tried first. Against a writer that never pauses, a further
 * connection holds the write lock for a moment. Without write access, fewer connections are
 * attached.
 */
#include "db/dialects/sqlite/sqlite.h"

#include <string.h>

enum {
    ATTEMPTS = 12,
    BARRIER_WAIT_MILLISECONDS = 2000,
    READER_WAIT_MILLISECONDS = 20
};

static const char version_query[] = "PRAGMA data_version";

static splitplan_status open_transaction(sp_connection *connection, splitplan_error *error)
{
    if (!connection->server.in_transaction) {
        SP_TRY(sp_connection_execute(connection, "BEGIN", error));
        connection->rollback = "ROLLBACK";
    }
    connection->attached = true;
    return SPLITPLAN_OK;
}

static splitplan_status attach(sp_connection *connection, const sp_snapshot *snapshot,
                               splitplan_error *error)
{
    (void)snapshot;
    SP_TRY(open_transaction(connection, error));
    return sp_connection_execute(connection, version_query, error);
}

static splitplan_status pin_all(sp_connection *const *connections, size_t count, bool *same,
                                splitplan_error *error)
{
    sp_connection *last = connections[count - 1];
    sp_arena *arena = sp_scratch(last);
    sp_rows before;
    sp_rows after;
    for (size_t i = 0; i + 1 < count; i++)
        SP_TRY(open_transaction(connections[i], error));
    SP_TRY(sp_connection_rows(last, arena, version_query, &before, error));
    for (size_t i = 0; i + 1 < count; i++)
        SP_TRY(sp_connection_execute(connections[i], version_query, error));
    SP_TRY(open_transaction(last, error));
    SP_TRY(sp_connection_rows(last, arena, version_query, &after, error));
    *same = strcmp(sp_rows_string(&before, 0, 0), sp_rows_string(&after, 0, 0)) == 0;
    return SPLITPLAN_OK;
}

/* Leaves all attached and `*same` true, or none attached. */
static splitplan_status try_together(sp_connection *const *connections, size_t count, int attempts,
                                     bool *same, splitplan_error *error)
{
    for (int attempt = 0; attempt < attempts && !*same; attempt++) {
        const splitplan_status status = pin_all(connections, count, same, error);
        if (!*same)
            sp_end_all(connections, count);
        if (!sp_is_survivable(status))
            return status;
    }
    return SPLITPLAN_OK;
}

static splitplan_status lock_out_writers(sp_connection *holder, splitplan_error *error)
{
    SP_TRY(sp_execute(holder, error, "PRAGMA busy_timeout = %d", BARRIER_WAIT_MILLISECONDS));
    SP_TRY(sp_execute(holder, error, "PRAGMA query_only = OFF"));
    return sp_execute(holder, error, "BEGIN IMMEDIATE");
}

/* On a read-only file the lock may be granted and stop nobody, so the check is still made. */
static splitplan_status try_behind_barrier(sp_connection *const *connections, size_t count,
                                           bool *same, splitplan_error *error)
{
    sp_connection *holder = NULL;
    splitplan_status status =
        sp_connection_clone(connections[0], connections[0]->login.cancel, &holder, error);
    if (status == SPLITPLAN_OK)
        status = lock_out_writers(holder, error);
    if (status == SPLITPLAN_OK) {
        status = try_together(connections, count, 1, same, error);
        sp_execute_cleanup(holder, "ROLLBACK");
    }
    sp_connection_close(holder);
    return sp_is_survivable(status) ? SPLITPLAN_OK : status;
}

static splitplan_status attach_all(sp_connection *const *connections, size_t count,
                                   sp_snapshot *snapshot, splitplan_error *error)
{
    /*
     * With a rollback journal, a writer that waits for the first connection locks out the later
     * ones, so they must give up quickly. Once attached, a reader never waits again.
     */
    for (size_t i = 1; i < count; i++)
        SP_TRY(sp_execute(connections[i], error, "PRAGMA busy_timeout = %d",
                          READER_WAIT_MILLISECONDS));
    snapshot->shared = count == 1 || !snapshot->waived;
    if (count == 1 || snapshot->waived)
        return sp_attach_each(connections, count, snapshot, attach, error);

    bool same = false;
    if (!connections[0]->server.in_transaction) {
        SP_TRY(try_together(connections, count, ATTEMPTS, &same, error));
        if (!same)
            SP_TRY(try_behind_barrier(connections, count, &same, error));
        for (; !same && count > 1; count /= 2)
            SP_TRY(try_together(connections, count, ATTEMPTS, &same, error));
    }
    return same ? SPLITPLAN_OK : sp_attach_each(connections, 1, snapshot, attach, error);
}

/* A transaction pins the schema too, so only a change from before its start can do harm. */
splitplan_status sp_sqlite_begin(sp_connection *const *connections, size_t count,
                                 sp_snapshot *snapshot, splitplan_error *error)
{
    SP_TRY(attach_all(connections, count, snapshot, error));
    for (size_t i = 0; i < (snapshot->shared ? 1 : count); i++) {
        if (connections[i]->attached)
            SP_TRY(sp_sqlite_check_definitions(connections[i], snapshot, error));
    }
    return SPLITPLAN_OK;
}

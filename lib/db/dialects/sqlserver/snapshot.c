/*
 * A SNAPSHOT transaction takes its view at its first read, and cannot pass it on. So a further
 * connection holds a shared lock on the source's tables while each connection makes that read.
 *
 * In a database that does not allow snapshot isolation, only a lock for the whole run would give
 * one point in time, and that would stop every writer. Each statement then stands alone.
 */
#include "db/dialects/sqlserver/sqlserver.h"

#include "db/dialects/portable.h"

enum {
    BARRIER_WAIT_MILLISECONDS = 3000
};

static bool has_snapshots(const sp_connection *connection)
{
    return connection->traits & SP_SQLSERVER_HAS_SNAPSHOTS && !connection->server.in_transaction;
}

/* A view's first row may come without opening all of its tables. */
static bool can_lock_tables(const sp_snapshot *snapshot)
{
    bool can = snapshot->all_tables_known && snapshot->table_count > 0;
    for (size_t i = 0; i < snapshot->table_count; i++)
        can &= !snapshot->tables[i]->is_view;
    return can;
}

static splitplan_status read_each(sp_connection *connection, const sp_snapshot *snapshot,
                                  const char *hint, splitplan_error *error)
{
    for (size_t i = 0; i < snapshot->table_count; i++)
        SP_TRY(sp_execute(connection, error, "SELECT TOP (1) 1 FROM %s%s", snapshot->tables[i]->sql,
                          hint));
    return SPLITPLAN_OK;
}

static splitplan_status attach(sp_connection *connection, const sp_snapshot *snapshot,
                               splitplan_error *error)
{
    connection->attached = true;
    if (!has_snapshots(connection))
        return SPLITPLAN_OK;
    SP_TRY(sp_execute(connection, error, "SET TRANSACTION ISOLATION LEVEL SNAPSHOT"));
    SP_TRY(sp_execute(connection, error, "BEGIN TRANSACTION"));
    return read_each(connection, snapshot, "", error);
}

splitplan_status sp_sqlserver_identify_source(sp_connection *connection, sp_arena *arena,
                                              const sp_snapshot *snapshot, const char **identity,
                                              splitplan_error *error)
{
    return sp_identify_tables(
        connection, arena, snapshot,
        "SELECT object_id, CONVERT(varchar(30), create_date, 126) FROM sys.objects",
        "SCHEMA_NAME(schema_id)", "name", identity, error);
}

/* The commit also proves that the holder's connection, and so its lock, lasted. */
static splitplan_status attach_behind(sp_connection *holder, sp_connection *const *connections,
                                      size_t count, const sp_snapshot *snapshot,
                                      splitplan_error *error)
{
    SP_TRY(sp_require_same_server(holder, connections[0], error));
    SP_TRY(sp_execute(holder, error, "SET LOCK_TIMEOUT %d", BARRIER_WAIT_MILLISECONDS));
    SP_TRY(sp_execute(holder, error, "BEGIN TRANSACTION"));
    SP_TRY(read_each(holder, snapshot, " WITH (TABLOCK, HOLDLOCK)", error));
    SP_TRY(sp_attach_each(connections, count, snapshot, attach, error));
    return sp_execute(holder, error, "COMMIT TRANSACTION");
}

splitplan_status sp_sqlserver_predict_snapshot(sp_connection *connection, sp_snapshot *snapshot,
                                               splitplan_error *error)
{
    (void)error;
    const bool takes_locks = !(connection->traits & SP_SQLSERVER_MAY_BE_REPLICA);
    snapshot->shared =
        has_snapshots(connection) && takes_locks && can_lock_tables(snapshot) && !snapshot->waived;
    snapshot->lacks_isolation = !has_snapshots(connection);
    if (!takes_locks)
        snapshot->note =
            "a read-only database may be a replica, where connections cannot share a snapshot";
    else if (has_snapshots(connection))
        snapshot->note = "connections share a snapshot only of tables, not views, and in a moment "
                         "when no transaction is writing to them";
    else
        snapshot->note = "one point in time needs ALLOW_SNAPSHOT_ISOLATION ON for the database";
    return SPLITPLAN_OK;
}

splitplan_status sp_sqlserver_begin(sp_connection *const *connections, size_t count,
                                    sp_snapshot *snapshot, splitplan_error *error)
{
    SP_TRY(sp_refuse_hidden_rows(connections[0], snapshot, error));
    SP_TRY(sp_sqlserver_predict_snapshot(connections[0], snapshot, error));
    if (snapshot->shared && count > 1) {
        sp_connection *holder = NULL;
        splitplan_status status =
            sp_connection_clone(connections[0], connections[0]->login.cancel, &holder, error);
        if (status == SPLITPLAN_OK)
            status = attach_behind(holder, connections, count, snapshot, error);
        sp_connection_close(holder);
        if (status == SPLITPLAN_OK)
            return SPLITPLAN_OK;
        sp_end_all(connections, count);
        if (!sp_is_survivable(status))
            return status;
    }
    snapshot->shared = count == 1 && has_snapshots(connections[0]);
    return sp_attach_each(connections, count, snapshot, attach, error);
}

void sp_sqlserver_end(sp_connection *connection)
{
    if (connection->attached && has_snapshots(connection))
        sp_execute_cleanup(connection, "ROLLBACK TRANSACTION");
    connection->attached = false;
}

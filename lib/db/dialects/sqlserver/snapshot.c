/*
 * A SNAPSHOT transaction takes its view at its first read, and cannot pass it on. So a further
 * connection holds a shared lock on the source's tables while each connection makes that read.
 *
 * In a database that does not allow snapshot isolation, only a lock for the whole run would give
 * one point in time, and that would stop every writer. Each statement then stands alone.
 */
#include "db/dialects/sqlserver/sqlserver.h"

#include "db/dialects/portable.h"
#include "db/dialects/statements.h"

enum {
    GATE_WAIT_MILLISECONDS = 3000
};

static bool has_snapshots(const sp_connection *connection)
{
    return connection->traits & SP_SQLSERVER_HAS_SNAPSHOTS && !connection->server.in_transaction;
}

/* A view's first row may come without opening all of its tables. */
static bool can_gate(const sp_snapshot *snapshot)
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

splitplan_status sp_sqlserver_identify_server(sp_connection *connection, splitplan_error *error)
{
    sp_arena arena = {0};
    sp_rows names;
    const splitplan_status status =
        sp_try_fetch_rows(connection, &arena, &names, error, "SELECT @@SERVERNAME, DB_NAME()");
    if (status == SPLITPLAN_OK)
        sp_set_server_id(connection, &names);
    sp_arena_free(&arena);
    return status;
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

/* The commit also proves that the gate's connection, and so its lock, lasted. */
static splitplan_status attach_behind(sp_connection *gate, sp_connection *const *connections,
                                      size_t count, const sp_snapshot *snapshot,
                                      splitplan_error *error)
{
    gate->dialect = connections[0]->dialect;
    SP_TRY(sp_sqlserver_identify_server(gate, error));
    SP_TRY(sp_require_same_server(gate, connections[0], error));
    SP_TRY(sp_execute(gate, error, "SET LOCK_TIMEOUT %d", GATE_WAIT_MILLISECONDS));
    SP_TRY(sp_execute(gate, error, "BEGIN TRANSACTION"));
    SP_TRY(read_each(gate, snapshot, " WITH (TABLOCK, HOLDLOCK)", error));
    SP_TRY(sp_attach_each(connections, count, snapshot, attach, error));
    return sp_execute(gate, error, "COMMIT TRANSACTION");
}

splitplan_status sp_sqlserver_predict_snapshot(sp_connection *connection, sp_snapshot *snapshot,
                                               splitplan_error *error)
{
    (void)error;
    const bool can_lock = !(connection->traits & SP_SQLSERVER_MAY_BE_REPLICA);
    snapshot->shared =
        has_snapshots(connection) && can_lock && can_gate(snapshot) && !snapshot->waived;
    snapshot->lacks_isolation = !has_snapshots(connection);
    if (!can_lock)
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
        sp_connection *gate = NULL;
        splitplan_status status = sp_connection_clone(connections[0], &gate, error);
        if (status == SPLITPLAN_OK)
            status = attach_behind(gate, connections, count, snapshot, error);
        sp_connection_close(gate);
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

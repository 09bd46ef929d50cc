/*
 * A snapshot is a system change number, and needs no transaction: under ODBC's autocommit none
 * would outlast a statement. DBMS_FLASHBACK takes a whole connection back to the number. Without
 * the grant for that, AS OF takes back one table, which serves if the source reads no other.
 *
 * The token is a letter for which of the two is used, and then the number.
 */
#include "db/dialects/oracle/oracle.h"

#include <stdio.h>
#include <string.h>

enum {
    BY_SESSION = 'S',
    BY_TABLE = 'T',
    MOST_DIGITS = 20,
    DEFINITION_CHANGED = 1466, /* ORA-01466, and so on */
    SNAPSHOT_TOO_OLD = 1555,
    NO_SNAPSHOT_FOUND = 8180
};

static bool is_change_number(const char *text)
{
    const size_t digits = strspn(text, "0123456789");
    return digits > 0 && digits <= MOST_DIGITS && !text[digits];
}

void sp_oracle_write_as_of(sp_buffer *sql, const sp_snapshot *snapshot)
{
    if (snapshot->token[0] == BY_TABLE && is_change_number(snapshot->token + 1))
        sp_buffer_printf(sql, " AS OF SCN %s", snapshot->token + 1);
}

/* Leaves the token empty unless the query gives a number. */
static splitplan_status try_token(sp_connection *connection, sp_arena *arena, char way,
                                  const char *query, sp_snapshot *snapshot, splitplan_error *error)
{
    sp_rows number;
    SP_TRY(sp_try_fetch_rows(connection, arena, &number, error, "%s", query));
    if (is_change_number(sp_rows_string(&number, 0, 0)))
        (void)snprintf(snapshot->token, sizeof snapshot->token, "%c%s", way,
                       sp_rows_string(&number, 0, 0));
    return SPLITPLAN_OK;
}

/*
 * TIMESTAMP_TO_SCN would need no grant, but it may be seconds behind and so miss commits. Neither
 * SYS nor a connection in a transaction may use DBMS_FLASHBACK on itself.
 */
static splitplan_status choose_token(sp_connection *connection, sp_arena *arena,
                                     sp_snapshot *snapshot, splitplan_error *error)
{
    if (!connection->server.in_transaction)
        SP_TRY(try_token(connection, arena, BY_SESSION,
                         "SELECT TO_CHAR(SYS.DBMS_FLASHBACK.GET_SYSTEM_CHANGE_NUMBER()) FROM DUAL"
                         " WHERE USER <> 'SYS'",
                         snapshot, error));
    if (snapshot->token[0] || !snapshot->takes_as_of || snapshot->table_count != 1)
        return SPLITPLAN_OK;
    SP_TRY(try_token(connection, arena, BY_TABLE, "SELECT TO_CHAR(current_scn) FROM v$database",
                     snapshot, error));
    if (!snapshot->token[0])
        return SPLITPLAN_OK;

    sp_rows allowed;
    SP_TRY(sp_try_fetch_rows(connection, arena, &allowed, error,
                             "SELECT COUNT(*) FROM %s AS OF SCN %s WHERE ROWNUM = 1",
                             snapshot->tables[0]->sql, snapshot->token + 1));
    if (allowed.row_count == 0)
        snapshot->token[0] = '\0';
    return SPLITPLAN_OK;
}

splitplan_status sp_oracle_predict_snapshot(sp_connection *connection, sp_snapshot *snapshot,
                                            splitplan_error *error)
{
    snapshot->token[0] = '\0';
    if (sp_snapshot_has_source(snapshot) && !snapshot->waived)
        SP_TRY(choose_token(connection, sp_scratch(connection), snapshot, error));
    snapshot->shared = snapshot->token[0] != '\0';
    snapshot->lacks_isolation = !snapshot->shared;
    snapshot->note = snapshot->shared
                         ? NULL
                         : "one point in time needs EXECUTE on DBMS_FLASHBACK or, for a "
                           "single table, FLASHBACK on it and SELECT on V_$DATABASE";
    return SPLITPLAN_OK;
}

splitplan_status sp_oracle_join(sp_connection *connection, const sp_snapshot *snapshot,
                                splitplan_error *error)
{
    const char way = snapshot->token[0];
    if ((way != BY_SESSION && (way != BY_TABLE || !snapshot->takes_as_of)) ||
        !is_change_number(snapshot->token + 1))
        return sp_refuse(error, "it is not a snapshot of this source");
    if (way == BY_SESSION) {
        SP_TRY(sp_execute(connection, error,
                          "BEGIN SYS.DBMS_FLASHBACK.ENABLE_AT_SYSTEM_CHANGE_NUMBER(%s); END;",
                          snapshot->token + 1));
        connection->rollback = "BEGIN SYS.DBMS_FLASHBACK.DISABLE(); END;";
    }
    connection->attached = true;
    return SPLITPLAN_OK;
}

static splitplan_status attach(sp_connection *connection, const sp_snapshot *snapshot,
                               splitplan_error *error)
{
    if (snapshot->shared)
        return sp_oracle_join(connection, snapshot, error);
    connection->attached = true;
    return SPLITPLAN_OK;
}

splitplan_status sp_oracle_begin(sp_connection *const *connections, size_t count,
                                 sp_snapshot *snapshot, splitplan_error *error)
{
    SP_TRY(sp_refuse_hidden_rows(connections[0], snapshot, error));
    SP_TRY(sp_oracle_predict_snapshot(connections[0], snapshot, error));
    return sp_attach_each(connections, count, snapshot, attach, error);
}

void sp_oracle_add_hint(splitplan_error *error)
{
    if (error->native_code == SNAPSHOT_TOO_OLD || error->native_code == NO_SNAPSHOT_FOUND)
        sp_hint(error, "the read outlasted the undo that it needs: raise UNDO_RETENTION, or use "
                       "more connections");
    else if (error->native_code == DEFINITION_CHANGED)
        sp_hint(error, "the table was altered or truncated close to the snapshot; run again");
}

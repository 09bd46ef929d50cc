/*
 * Every open transaction holds a lock on its own virtual id, and any user may read pg_locks. A
 * standby has no such locks for its primary's transactions; it knows only those that have written.
 */
#include "db/dialects/postgres/postgres.h"
#include "db/dialects/statements.h"

#define SERVER_QUERY                                                                               \
    "SELECT pg_catalog.current_database(), '', pg_catalog.concat(pg_catalog.inet_server_port(),"   \
    " ' ', pg_catalog.date_part('epoch', pg_catalog.pg_postmaster_start_time())::numeric(20,6)),"  \
    " pg_catalog.date_part('epoch', t)::numeric(20,3), pg_catalog.date_part('timezone', t),"       \
    " pg_catalog.date_part('epoch', CASE WHEN is_standby"                                          \
    " THEN pg_catalog.pg_last_xact_replay_timestamp() ELSE t END)::numeric(20,3), is_standby::int" \
    " FROM (SELECT pg_catalog.clock_timestamp(), pg_catalog.pg_is_in_recovery()) s (t, "           \
    "is_standby)"

/* nextval locks its sequence. Another run of this program only reads, and does not count. */
#define PRIMARY_QUERY                                                                           \
    SP_POSTGRES_WITH_MEMBERS("pg_catalog.unnest(ARRAY[NULL%s]::regclass[])")                    \
    "SELECT * FROM (SELECT l.virtualtransaction, max(CASE WHEN l.mode <> 'RowExclusiveLock'"    \
    " OR l.database IS DISTINCT FROM d.oid THEN 0 WHEN %s OR l.relation IN (SELECT id FROM"     \
    " members UNION SELECT objid FROM pg_catalog.pg_depend JOIN members ON refobjid = id WHERE" \
    " classid = refclassid AND classid = 'pg_catalog.pg_class'::regclass) THEN 2 ELSE 1 END)"   \
    " AS level, max(pg_catalog.date_part('epoch', pg_catalog.now() - a.xact_start))::int,"      \
    " pg_catalog.bool_or(a.application_name = 'splitplan') AS is_ours"                          \
    " FROM pg_catalog.pg_locks l LEFT JOIN pg_catalog.pg_stat_activity a ON a.pid = l.pid"      \
    " JOIN pg_catalog.pg_database d ON d.datname = pg_catalog.current_database()"               \
    " WHERE l.mode <> 'SIReadLock' AND l.locktype <> 'advisory' AND CASE WHEN l.pid IS NULL"    \
    " THEN l.database = d.oid ELSE l.pid <> pg_catalog.pg_backend_pid() AND (a.pid IS NULL OR"  \
    " a.datid = d.oid AND a.usesysid IS NOT NULL) END GROUP BY 1) t"                            \
    " WHERE level > 0 OR is_ours IS NOT TRUE"

#define STANDBY_QUERY                                                                          \
    "SELECT x, 2, NULL FROM pg_catalog.txid_current_snapshot() s, pg_catalog.generate_series(" \
    "pg_catalog.txid_snapshot_xmin(s), LEAST(pg_catalog.txid_snapshot_xmax(s) - 1,"            \
    " pg_catalog.txid_snapshot_xmin(s) + 1000000)) x"                                          \
    " WHERE pg_catalog.txid_status(x) = 'in progress'"

splitplan_status sp_postgres_observe(sp_connection *connection, sp_arena *arena,
                                     const sp_snapshot *reads, sp_activity *activity,
                                     splitplan_error *error)
{
    sp_rows server;
    sp_rows cluster;
    SP_TRY(sp_fetch_rows(connection, arena, &server, error, SERVER_QUERY));
    SP_TRY(sp_try_fetch_rows(connection, arena, &cluster, error,
                             "SELECT system_identifier FROM pg_catalog.pg_control_system()"));
    sp_activity_read(activity, &server);
    activity->cluster = cluster.row_count > 0 ? sp_rows_string(&cluster, 0, 0) : activity->server;
    if (sp_rows_flag(&server, 0, 6))
        return sp_fetch_rows(connection, arena, &activity->transactions, error, STANDBY_QUERY);

    sp_buffer names = {0};
    bool any_table = !reads->all_tables_known || reads->table_count == 0;
    for (size_t i = 0; i < reads->table_count; i++) {
        sp_buffer_printf(&names, ", %s", sp_quote_text(connection, arena, reads->tables[i]->sql));
        any_table |= reads->tables[i]->is_view;
    }
    const splitplan_status status =
        sp_fetch_rows(connection, arena, &activity->transactions, error, PRIMARY_QUERY,
                      sp_arena_take(arena, &names), any_table ? "true" : "false");
    return sp_unless_refused(status, &activity->is_complete);
}

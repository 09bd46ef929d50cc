/*
 * The binary log alone cannot show that nothing was committed: a filter, or a connection that sets
 * sql_log_bin=0, keeps writes out of it. But every commit writes to InnoDB's redo log before it
 * becomes visible. So if the redo log stands still, and no other statement was running when it was
 * first looked at, no client has committed. Replication threads are not counted, and the
 * binary log answers for those.
 */
#include "db/dialects/mysql/mysql.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    COUNTING_ATTEMPTS = 5, /* other connections move the same counters */
    MARIADB_COUNTING_REPLICATION =
        101100 /* its replication threads are known to count as running */
};

static splitplan_status show_status(sp_connection *connection, sp_arena *arena, const char *names,
                                    sp_rows *rows, splitplan_error *error)
{
    return sp_try_fetch_rows(connection, arena, rows, error,
                             "SHOW GLOBAL STATUS WHERE variable_name IN (%s)", names);
}

static splitplan_status show_redo(sp_connection *connection, sp_arena *arena, sp_rows *redo,
                                  splitplan_error *error)
{
    return show_status(connection, arena,
                       "'Innodb_log_write_requests', 'Innodb_lsn_current',"
                       " 'Innodb_redo_log_enabled'",
                       redo, error);
}

splitplan_status sp_mysql_has_innodb(sp_connection *connection, sp_arena *arena, bool *has,
                                     splitplan_error *error)
{
    sp_rows redo;
    SP_TRY(show_redo(connection, arena, &redo, error));
    *has = redo.row_count > 0 && !(connection->traits & SP_MYSQL_IS_SHARDED);
    return SPLITPLAN_OK;
}

/* The count is negative if the server has none. */
static splitplan_status count_table_locks(sp_connection *connection, sp_arena *arena,
                                          int64_t *count, splitplan_error *error)
{
    sp_rows locks;
    SP_TRY(show_status(connection, arena, "'Table_locks_immediate', 'Table_locks_waited'", &locks,
                       error));
    *count = locks.row_count == 2
                 ? (int64_t)(sp_rows_number(&locks, 0, 1) + sp_rows_number(&locks, 1, 1))
                 : -1;
    return SPLITPLAN_OK;
}

/*
 * A statement locks all that its views and functions read before it starts. The server counts such
 * locks, and InnoDB takes none. On MySQL, asking for the count takes one.
 */
splitplan_status sp_mysql_opens_only_snapshots(sp_connection *connection, sp_arena *arena,
                                               const char *probe, bool *only,
                                               splitplan_error *error)
{
    const int64_t own = sp_mysql_is_mariadb(connection) ? 0 : 1;
    *only = false;
    for (int attempt = 0; probe && attempt < COUNTING_ATTEMPTS && !*only; attempt++) {
        int64_t counts[3];
        SP_TRY(count_table_locks(connection, arena, &counts[0], error));
        SP_TRY(count_table_locks(connection, arena, &counts[1], error));
        SP_TRY(sp_connection_execute(connection, probe, error));
        SP_TRY(count_table_locks(connection, arena, &counts[2], error));
        *only = counts[0] >= 0 && counts[1] - counts[0] == own && counts[2] - counts[1] == own;
    }
    return SPLITPLAN_OK;
}

/* A replica has to log what it applies, and no other engine may commit past InnoDB's log. */
splitplan_status sp_mysql_shows_commits(sp_connection *connection, sp_arena *arena, bool *shows,
                                        splitplan_error *error)
{
    sp_rows answer;
    SP_TRY(sp_try_fetch_rows(connection, arena, &answer, error,
                             "SELECT @@log_bin AND %s AND NOT EXISTS (SELECT 1"
                             " FROM information_schema.engines WHERE transactions = 'YES'"
                             " AND support IN ('YES', 'DEFAULT')"
                             " AND engine NOT IN ('InnoDB', 'SEQUENCE'))",
                             sp_mysql_is_mariadb(connection)
                                 ? "(@@log_slave_updates OR OCTET_LENGTH(@@gtid_slave_pos) = 0)"
                                 : "@@gtid_mode = 'ON' AND @@log_slave_updates"));
    *shows = sp_rows_flag(&answer, 0, 0) && !(connection->traits & SP_MYSQL_HAS_UNSEEN_WRITERS);
    return SPLITPLAN_OK;
}

/* MySQL can be told to keep no redo log. */
static bool is_kept(const sp_rows *redo)
{
    bool kept = redo->row_count > 0;
    for (size_t row = 0; row < redo->row_count; row++)
        kept &= strcmp(sp_rows_string(redo, row, 1), "OFF") != 0;
    return kept;
}

/* On MySQL, a commit is visible a little before it is "executed", and is "owned" until then. */
splitplan_status sp_mysql_log_position(sp_connection *connection, sp_arena *arena,
                                       const char **position, splitplan_error *error)
{
    const bool is_mariadb = sp_mysql_is_mariadb(connection);
    sp_rows owned = {0};
    sp_rows logged;
    sp_rows redo;
    if (!is_mariadb)
        SP_TRY(sp_fetch_rows(connection, arena, &owned, error, "SELECT @@global.gtid_owned"));
    SP_TRY(sp_fetch_rows(connection, arena, &logged, error, "SELECT @@global.%s",
                         is_mariadb ? "gtid_binlog_pos" : "gtid_executed"));
    SP_TRY(show_redo(connection, arena, &redo, error));
    *position = is_kept(&redo) && !*sp_rows_string(&owned, 0, 0)
                    ? sp_arena_printf(arena, "%s %s", sp_rows_string(&logged, 0, 0),
                                      sp_rows_joined(&redo, arena))
                    : NULL;
    return sp_arena_check(arena, error);
}

static const char *status_value(const sp_rows *status, const char *name)
{
    for (size_t row = 0; row < status->row_count; row++) {
        if (strcasecmp(sp_rows_string(status, row, 0), name) == 0)
            return sp_rows_string(status, row, 1);
    }
    return "";
}

static long status_number(const sp_rows *status, const char *name)
{
    return strtol(status_value(status, name), NULL, 10);
}

/* A primary has a thread for each replica. A replica has two, and its parallel workers. */
static long count_replication_threads(const sp_rows *status, long workers)
{
    const bool is_replica = strcmp(status_value(status, "Slave_running"), "ON") == 0;
    return status_number(status, "Slaves_connected") + (is_replica ? 2 + workers : 0);
}

/* The event scheduler counts as running even while it sleeps. */
splitplan_status sp_mysql_runs_alone(sp_connection *connection, sp_arena *arena, bool *alone,
                                     splitplan_error *error)
{
    const bool counts_replication =
        sp_mysql_is_mariadb(connection) && connection->version >= MARIADB_COUNTING_REPLICATION;
    sp_rows settings;
    sp_rows status;
    SP_TRY(sp_try_fetch_rows(connection, arena, &settings, error,
                             "SELECT @@event_scheduler = 'ON', %s",
                             counts_replication ? "@@slave_parallel_threads" : "0"));
    SP_TRY(show_status(connection, arena, "'Threads_running', 'Slaves_connected', 'Slave_running'",
                       &status, error));
    long known = 1 + sp_rows_flag(&settings, 0, 0);
    if (counts_replication)
        known += count_replication_threads(&status, (long)sp_rows_number(&settings, 0, 1));
    *alone = status_number(&status, "Threads_running") == known;
    return SPLITPLAN_OK;
}

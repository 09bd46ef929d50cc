/*
 * It takes PROCESS to list InnoDB's transactions, and the list does not say which tables they
 * wrote. It is a cache, which is filled again only if nobody has read it for a tenth of a second.
 * So it is trusted only if it shows this connection's own transaction, running the very query that
 * reads it.
 */
#include "base/thread.h"
#include "db/dialects/mysql/mysql.h"
#include "db/dialects/statements.h"

enum {
    LISTING_ATTEMPTS = 3
};

#define SERVER_QUERY                                                                            \
    "SELECT DATABASE(), s, s, t, TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), NOW()), t FROM (SELECT" \
    " %s AS s, TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)) / 1000000 AS t) sp"

/* A transaction's id changes when it first writes, so its connection stands for it as well. */
#define LIST_QUERY                                                                      \
    "SELECT IF(w, CONCAT('t', trx_id), CONCAT('c', trx_mysql_thread_id)), 2 * w, NULL," \
    " trx_mysql_thread_id = CONNECTION_ID(), trx_query LIKE '%%sp_%.0f%%'"              \
    " FROM information_schema.innodb_trx JOIN (SELECT 0 AS w UNION SELECT 1) sp"        \
    " ON w = 0 OR trx_rows_modified > 0 OR trx_state = 'LOCK WAIT'"

enum {
    IS_OWN = SP_TRANSACTION_AGE + 1,
    IS_THIS_QUERY
};

static splitplan_status list_transactions(sp_connection *connection, sp_arena *arena,
                                          sp_activity *activity, bool *may_list,
                                          splitplan_error *error)
{
    sp_rows *list = &activity->transactions;
    SP_TRY(sp_execute(connection, error, "START TRANSACTION WITH CONSISTENT SNAPSHOT"));
    SP_TRY(sp_unless_refused(
        sp_fetch_rows(connection, arena, list, error, LIST_QUERY, sp_now() * 1e6), may_list));
    SP_TRY(sp_execute(connection, error, "ROLLBACK"));

    size_t kept = 0;
    for (size_t row = 0; *may_list && row < list->row_count; row++) {
        if (sp_rows_flag(list, row, IS_OWN))
            activity->is_complete = sp_rows_flag(list, row, IS_THIS_QUERY);
        else
            sp_rows_move(list, row, kept++);
    }
    list->row_count = kept;
    return SPLITPLAN_OK;
}

splitplan_status sp_mysql_observe(sp_connection *connection, sp_arena *arena,
                                  const sp_snapshot *reads, sp_activity *activity,
                                  splitplan_error *error)
{
    (void)reads;
    sp_rows server;
    SP_TRY(sp_fetch_rows(connection, arena, &server, error, SERVER_QUERY,
                         sp_mysql_is_mariadb(connection)
                             ? "CONCAT_WS(' ', @@server_id, @@hostname, @@port)"
                             : "@@server_uuid"));
    sp_activity_read(activity, &server);

    /* A host's own transaction must not be ended. */
    bool may_list = !connection->login.handle;
    for (int attempt = 0; may_list && !activity->is_complete && attempt < LISTING_ATTEMPTS;
         attempt++) {
        if (attempt > 0)
            SP_TRY(sp_execute(connection, error, "DO SLEEP(0.11)"));
        SP_TRY(list_transactions(connection, arena, activity, &may_list, error));
    }

    /* A replica does not list the transactions of its primary. */
    sp_rows replica = {0};
    if (activity->is_complete)
        SP_TRY(sp_try_fetch_rows(connection, arena, &replica, error,
                                 "SELECT 1 FROM information_schema.processlist"
                                 " WHERE user = 'system user' AND command <> 'Daemon'"));
    activity->is_complete &= replica.row_count == 0;
    return SPLITPLAN_OK;
}

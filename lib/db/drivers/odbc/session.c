#include "db/drivers/odbc/session.h"

#include "base/cancel.h"
#include "base/clock.h"
#include "db/drivers/mysql/mark.h"
#include "db/drivers/odbc/columns.h"
#include "db/drivers/transport.h"
#include "sql/scan.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* unixODBC's own, for SQLGetInfo. At this level it lets one call run at a time. */
    INFO_THREADING_LEVEL = 1028,
    SERIALISED_LEVEL = 3
};

sp_odbc_session *sp_odbc_session_new(const splitplan_login *login)
{
    sp_odbc_session *session = calloc(1, sizeof *session);
    if (!session)
        return NULL;
    session->login = sp_login_copy(&session->kept, login);
    session->link.product = sp_odbc_product_find("");
    atomic_init(&session->holders, 1);
    return session;
}

static const char *info(sp_odbc_session *session, SQLUSMALLINT which)
{
    char text[256] = "";
    SQLSMALLINT size = 0;
    SQLGetInfo(session->link.connection, which, text, sizeof text, &size);
    return sp_arena_text(&session->kept, text);
}

/* ODBC writes 10.11.9 as 10.11.000009. */
static const char *plain_version(sp_arena *arena, const char *padded)
{
    sp_buffer version = {0};
    for (bool starts_part = true; *padded && *padded != ' '; padded++) {
        if (starts_part && *padded == '0' && padded[1] >= '0' && padded[1] <= '9')
            continue;
        sp_buffer_add_char(&version, *padded);
        starts_part = *padded == '.';
    }
    return sp_arena_take(arena, &version);
}

/* A host may have begun a transaction in SQL, of which ODBC knows nothing. */
static bool is_in_transaction(sp_odbc_link *link)
{
    SQLULEN autocommit = SQL_AUTOCOMMIT_ON;
    SQLGetConnectAttr(link->connection, SQL_ATTR_AUTOCOMMIT, &autocommit, 0, NULL);
    const sp_odbc_product *product = link->product;
    if (autocommit == SQL_AUTOCOMMIT_OFF || !product->probe[0])
        return autocommit == SQL_AUTOCOMMIT_OFF;
    splitplan_error ignored;
    const bool passes = sp_odbc_execute(link, product->probe[0], &ignored) == SPLITPLAN_OK &&
                        sp_odbc_execute(link, product->probe[1], &ignored) == SPLITPLAN_OK;
    return passes == product->probe_passes_inside;
}

static splitplan_status borrow(sp_odbc_session *session, splitplan_error *error)
{
    sp_odbc_link *link = &session->link;
    link->connection = session->login.handle;
    if (sp_odbc_new_statement(link, &link->statement, error) != SPLITPLAN_OK)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "the SQLHDBC is not connected");
    link->product = sp_odbc_product_find(info(session, SQL_DRIVER_NAME));
    session->server.in_transaction = is_in_transaction(link);
    return SPLITPLAN_OK;
}

static splitplan_status prepare_to_stop(sp_odbc_session *session, splitplan_error *error)
{
    const sp_odbc_product *product = session->link.product;
    if (product->stop == SP_ODBC_CANCEL_SPARE)
        return sp_odbc_new_statement(&session->link, &session->spare, error);
    if (product->stop != SP_ODBC_KILL || !session->address.connection_string)
        return SPLITPLAN_OK;
    const sp_mysql_mark mark = sp_mysql_new_mark();
    const splitplan_status status = sp_odbc_execute(&session->link, mark.set, error);
    if (status == SPLITPLAN_OK)
        session->kill = sp_arena_text(&session->kept, mark.kill);
    return status == SPLITPLAN_ERROR_DATABASE ? SPLITPLAN_OK : status;
}

/*
 * Streaming needs our settings, which a host's connection lacks, and a forward-only cursor. ODBC
 * pads the parts of a version with zeros.
 */
static bool start_streaming(sp_odbc_session *session)
{
    const char *since = session->link.product->streams_since;
    const char *version = since && !session->login.handle ? info(session, SQL_DRIVER_VER) : NULL;
    return version && strcmp(version, since) >= 0 &&
           SQLSetStmtAttr(session->link.statement, SQL_ATTR_CURSOR_TYPE,
                          sp_odbc_number(SQL_CURSOR_FORWARD_ONLY), 0) == SQL_SUCCESS;
}

splitplan_status sp_odbc_session_open(sp_odbc_session *session, splitplan_error *error)
{
    SP_TRY(sp_arena_check(&session->kept, error));
    SP_TRY(session->login.handle ? borrow(session, error)
                                 : sp_odbc_log_in(&session->link, &session->kept, &session->login,
                                                  &session->address, &session->server, error));
    SP_TRY(prepare_to_stop(session, error));

    splitplan_server *server = &session->server;
    server->product = info(session, SQL_DBMS_NAME);
    server->version = plain_version(&session->kept, info(session, SQL_DBMS_VER));
    server->alters_values = true;
    server->buffers_results = session->link.product->buffers_results && !start_streaming(session);
    SQLUSMALLINT level[4] = {0};
    SQLGetInfo(session->link.connection, INFO_THREADING_LEVEL, level, sizeof level, NULL);
    if (level[0] == SERIALISED_LEVEL)
        server->warning = "unixODBC lets only one connection work at a time; set Threading=2 for "
                          "this driver in odbcinst.ini";
    return sp_arena_check(&session->kept, error);
}

/* The scanner refuses a second statement, as other drivers' servers do. */
static splitplan_status check_sql(sp_odbc_session *session, splitplan_error *error)
{
    const sp_syntax *syntax = session->link.product->syntax;
    if (!syntax || !strchr(session->sql.data, ';'))
        return SPLITPLAN_OK;
    sp_arena arena = {0};
    sp_span tokens;
    const splitplan_status status = sp_scan(&arena, syntax, session->sql.data, &tokens, error);
    sp_arena_free(&arena);
    if (status != SPLITPLAN_ERROR_USAGE)
        return status;
    error->status = SPLITPLAN_ERROR_DATABASE;
    return error->status;
}

splitplan_status sp_odbc_session_execute(sp_odbc_session *session, splitplan_error *error)
{
    SP_TRY(check_sql(session, error));
    return sp_odbc_execute(&session->link, session->sql.data, error);
}

splitplan_status sp_odbc_session_describe(sp_odbc_session *session, splitplan_error *error)
{
    SP_TRY(check_sql(session, error));
    SP_TRY(sp_odbc_start(&session->link, session->sql.data, error));
    sp_arena_free(&session->described);
    const splitplan_status status = sp_odbc_describe(
        &session->link, &session->described, &session->columns, &session->column_count, error);
    SQLFreeStmt(session->link.statement, SQL_CLOSE);
    return status;
}

static splitplan_status start(sp_odbc_session *session, bool bulk, splitplan_error *error)
{
    SP_TRY(check_sql(session, error));
    const splitplan_status status =
        sp_odbc_result_open(&session->result, &session->link, session->sql.data, bulk, error);
    if (status != SPLITPLAN_OK)
        sp_odbc_result_close(&session->result, &session->link);
    return status;
}

splitplan_status sp_odbc_session_query(sp_odbc_session *session, splitplan_error *error)
{
    return start(session, false, error);
}

splitplan_status sp_odbc_session_stream(sp_odbc_session *session, splitplan_error *error)
{
    return start(session, true, error);
}

splitplan_status sp_odbc_session_fetch(sp_odbc_session *session, splitplan_error *error)
{
    return sp_odbc_result_next(&session->result, &session->link, &session->batcher, error);
}

splitplan_status sp_odbc_session_finish(sp_odbc_session *session, splitplan_error *error)
{
    (void)error;
    sp_odbc_result_close(&session->result, &session->link);
    return SPLITPLAN_OK;
}

void sp_odbc_session_perform(void *state)
{
    sp_odbc_session *session = state;
    atomic_store(&session->busy, true);
    session->outcome.status = atomic_load(&session->stopping)
                                  ? sp_cancelled(&session->outcome)
                                  : session->task(session, &session->outcome);
    atomic_store(&session->busy, false);
}

/* A request that comes just before the statement starts is lost, so it is repeated. */
void sp_odbc_session_stop(void *state)
{
    sp_odbc_session *session = state;
    sp_odbc_link second = {.product = session->link.product};
    splitplan_error ignored;
    const double deadline = sp_now() + SP_STOP_SECONDS;
    const bool can_kill =
        session->kill && sp_odbc_allocate(&second, &ignored) == SPLITPLAN_OK &&
        sp_odbc_reach(&second, &session->address, SP_STOP_SECONDS, &ignored) == SPLITPLAN_OK;
    while (atomic_load(&session->busy) && sp_now() < deadline) {
        if (can_kill)
            sp_odbc_execute(&second, session->kill, &ignored);
        else if (second.product->stop != SP_ODBC_KILL)
            SQLCancel(session->spare ? session->spare : session->link.statement);
        poll(NULL, 0, SP_WATCH_MILLISECONDS);
    }
    sp_odbc_close(&second);
    sp_odbc_session_release(session);
}

/* After an interrupt, the transaction that was begun on a host's connection is still open. */
static void give_back(sp_odbc_session *session)
{
    splitplan_error ignored;
    if (session->link.product->probe[0] && !session->server.in_transaction)
        sp_odbc_execute(&session->link, "ROLLBACK", &ignored);
}

void sp_odbc_session_release(void *state)
{
    sp_odbc_session *session = state;
    if (atomic_fetch_sub(&session->holders, 1) > 1)
        return;
    if (session->link.statement)
        sp_odbc_result_close(&session->result, &session->link);
    if (session->link.statement && session->login.handle)
        give_back(session);
    if (session->spare)
        SQLFreeHandle(SQL_HANDLE_STMT, session->spare);
    sp_odbc_close(&session->link);
    sp_batcher_free(&session->batcher);
    sp_buffer_free(&session->sql);
    sp_arena_free(&session->described);
    sp_arena_free(&session->kept);
    free(session);
}

#include "db/drivers/postgres/link.h"

#include "base/cancel.h"
#include "base/clock.h"
#include "db/drivers/escort.h"
#include "db/urls/postgres.h"

#include <poll.h>

static const double leaving_seconds = 0.2;

static splitplan_status lost(const sp_pg_link *link, splitplan_error *error)
{
    return sp_relay(error, SPLITPLAN_ERROR_CONNECTION, PQerrorMessage(link->conn));
}

static splitplan_status refused(const sp_pg_link *link, const PGresult *result,
                                splitplan_error *error)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
    const bool transient =
        !state || sp_postgres_is_transient(state) || PQstatus(link->conn) == CONNECTION_BAD;
    const splitplan_status status =
        transient ? SPLITPLAN_ERROR_CONNECTION : SPLITPLAN_ERROR_DATABASE;

    splitplan_error advice;
    sp_relay(&advice, status, hint ? hint : "");
    sp_relay(error, status, message ? message : PQresultErrorMessage(result));
    sp_hint(error, "%s", advice.message);
    return status;
}

static void request_cancel(void *cancel)
{
    char ignored[256];
    PQcancel(cancel, ignored, sizeof ignored);
    PQfreeCancel(cancel);
}

void sp_pg_give_up(sp_pg_link *link)
{
    const bool running = PQtransactionStatus(link->conn) == PQTRANS_ACTIVE;
    PGcancel *cancel = running && !link->spoilt ? PQgetCancel(link->conn) : NULL;
    link->spoilt = true;
    if (cancel)
        sp_escort_errand(request_cancel, cancel, SP_STOP_SECONDS);
}

/* Returns after a short while even if nothing happens: TLS may hold bytes that poll cannot see. */
static splitplan_status watch(sp_pg_link *link, short events, splitplan_error *error)
{
    struct pollfd socket = {.fd = PQsocket(link->conn), .events = events};
    if (atomic_load(&link->interrupted) || (link->deadline > 0 && sp_now() > link->deadline)) {
        sp_pg_give_up(link);
        return sp_cancelled(error);
    }
    const double start = sp_now();
    if (poll(&socket, 1, SP_WATCH_MILLISECONDS) > 0) {
        link->silence = 0;
        return SPLITPLAN_OK;
    }
    link->silence += sp_now() - start;
    if (link->timeout_seconds == 0 || link->silence < link->timeout_seconds)
        return SPLITPLAN_OK;
    sp_pg_give_up(link);
    return sp_silent(error, link->timeout_seconds);
}

splitplan_status sp_pg_read(sp_pg_link *link, splitplan_error *error)
{
    /* On a closed connection, the server's last words are still to be read, and say more. */
    if (PQstatus(link->conn) == CONNECTION_BAD)
        return lost(link, error);
    if (PQconsumeInput(link->conn) || PQstatus(link->conn) == CONNECTION_BAD)
        return SPLITPLAN_OK;
    sp_pg_give_up(link);
    return lost(link, error);
}

splitplan_status sp_pg_wait(sp_pg_link *link, splitplan_error *error)
{
    if (PQstatus(link->conn) != CONNECTION_BAD)
        SP_TRY(watch(link, POLLIN, error));
    return sp_pg_read(link, error);
}

splitplan_status sp_pg_send(sp_pg_link *link, const char *sql, splitplan_error *error)
{
    if (atomic_load(&link->interrupted))
        return sp_cancelled(error);
    if (link->spoilt)
        return sp_spoilt(error);
    link->silence = 0;
    link->was_in_transaction = PQtransactionStatus(link->conn) != PQTRANS_IDLE;
    /* Unlike PQsendQuery, this refuses a second statement after a semicolon. */
    if (!PQsendQueryParams(link->conn, sql, 0, NULL, NULL, NULL, NULL, 0))
        return lost(link, error);
    int unsent = 0;
    while ((unsent = PQflush(link->conn)) > 0) {
        SP_TRY(watch(link, POLLIN | POLLOUT, error));
        SP_TRY(sp_pg_read(link, error));
    }
    return unsent == 0 ? SPLITPLAN_OK : lost(link, error);
}

static splitplan_status next_result(sp_pg_link *link, PGresult **result, splitplan_error *error)
{
    *result = NULL;
    while (PQisBusy(link->conn))
        SP_TRY(sp_pg_wait(link, error));
    *result = PQgetResult(link->conn);
    return SPLITPLAN_OK;
}

static bool starts_copy(const PGresult *result)
{
    const ExecStatusType kind = PQresultStatus(result);
    return kind == PGRES_COPY_OUT || kind == PGRES_COPY_IN || kind == PGRES_COPY_BOTH;
}

splitplan_status sp_pg_result(sp_pg_link *link, PGresult **result, splitplan_error *error)
{
    SP_TRY(next_result(link, result, error));
    if (!*result)
        return lost(link, error);
    if (starts_copy(*result))
        return SPLITPLAN_OK;

    /* A second result is a failure to commit, or the loss of the connection. */
    PGresult *last = NULL;
    splitplan_status status = next_result(link, &last, error);
    if (PQresultStatus(*result) == PGRES_FATAL_ERROR && status != SPLITPLAN_ERROR_CANCELLED)
        status = refused(link, *result, error);
    else if (last)
        status = refused(link, last, error);
    while (last) {
        PQclear(last);
        splitplan_error later;
        next_result(link, &last, &later);
    }
    if (status != SPLITPLAN_OK) {
        PQclear(*result);
        *result = NULL;
    }
    return status;
}

splitplan_status sp_pg_run(sp_pg_link *link, const char *sql, PGresult **result,
                           splitplan_error *error)
{
    PGresult *received = NULL;
    SP_TRY(sp_pg_send(link, sql, error));
    SP_TRY(sp_pg_result(link, &received, error));
    if (starts_copy(received)) {
        PQclear(received);
        sp_pg_give_up(link);
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "COPY cannot be used as a query");
    }
    if (result)
        *result = received;
    else
        PQclear(received);
    return SPLITPLAN_OK;
}

void sp_pg_recover(sp_pg_link *link)
{
    atomic_store(&link->interrupted, false);
    link->timeout_seconds = SP_STOP_SECONDS;
    link->silence = 0;
    splitplan_error ignored;
    while (PQtransactionStatus(link->conn) == PQTRANS_ACTIVE) {
        char unwanted[8192];
        const int size = PQgetlineAsync(link->conn, unwanted, sizeof unwanted);
        if (size < 0 && !PQisBusy(link->conn))
            PQclear(PQgetResult(link->conn));
        else if (size <= 0 && sp_pg_wait(link, &ignored) != SPLITPLAN_OK)
            return;
    }
    link->spoilt = false;
}

/*
 * A pooler closes its own connection to the server if a client goes away in mid-transaction.
 * Outside a transaction, a statement with no answer may still be waiting for the pool.
 */
void sp_pg_leave(sp_pg_link *link)
{
    const PGTransactionStatusType state = PQtransactionStatus(link->conn);
    if (state == PQTRANS_IDLE || state == PQTRANS_UNKNOWN || link->silence > leaving_seconds)
        return;
    const bool may_be_waiting = state == PQTRANS_ACTIVE && !link->was_in_transaction;
    link->deadline = sp_now() + (may_be_waiting ? leaving_seconds / 10 : leaving_seconds);
    sp_pg_recover(link);
    splitplan_error ignored;
    if (PQtransactionStatus(link->conn) != PQTRANS_IDLE)
        sp_pg_run(link, "ROLLBACK", NULL, &ignored);
}

/*
 * Logging in step by step, rather than with PQconnectdb, lets a cancel end the wait, keeps the
 * server's notices off standard error, and shows the SQLSTATE of a refusal.
 */
#include "base/hooks.h"
#include "base/text.h"
#include "base/thread.h"
#include "db/drivers/postgres/connection.h"
#include "db/urls/url.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum {
    STATE_SIZE = 5
};

static void drop_notice(void *context, const PGresult *notice)
{
    (void)context;
    (void)notice;
}

/* libpq would quote an unknown keyword, which may be the tail of a password. */
static splitplan_status check_keywords(const sp_settings *keywords, splitplan_error *error)
{
    PQconninfoOption *known = PQconninfoParse("", NULL);
    if (!known)
        return sp_out_of_memory(error);
    splitplan_status status = SPLITPLAN_OK;
    for (size_t i = 0; i < keywords->count && status == SPLITPLAN_OK; i++) {
        sp_nearest nearest = {.typed = keywords->items[i].name};
        const PQconninfoOption *option = known;
        for (; option->keyword && strcmp(option->keyword, nearest.typed) != 0; option++)
            sp_nearest_offer(&nearest, option->keyword);
        if (option->keyword)
            continue;
        status = sp_url_refuse(keywords, nearest.typed, "is not known to libpq", error);
        if (nearest.best)
            sp_hint(error, "did you mean \"%s\"?", nearest.best);
    }
    PQconninfoFree(known);
    return status;
}

/* libpq leaves connect_timeout, wherever it was set, to a caller that logs in step by step. */
static unsigned login_seconds(PGconn *conn, const splitplan_login *login)
{
    unsigned seconds = sp_login_seconds(login);
    PQconninfoOption *options = PQconninfo(conn);
    for (const PQconninfoOption *option = options; option && option->keyword; option++) {
        if (option->val && *option->val && strcmp(option->keyword, "connect_timeout") == 0)
            seconds = (unsigned)strtoul(option->val, NULL, 10);
    }
    PQconninfoFree(options);
    return seconds;
}

/* A verbose message has "FATAL:  28P01: " before a refusal, and a LOCATION line after it. */
static splitplan_status refusal(const PGconn *conn, splitplan_error *error)
{
    char state[STATE_SIZE + 1] = "";
    sp_buffer text = {0};
    for (const char *at = PQerrorMessage(conn); *at; at++) {
        if (sp_starts_with(at, "\nLOCATION:"))
            at += strcspn(at + 1, "\n");
        else if (sp_starts_with(at, ":  ") &&
                 strspn(at + 3, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") == STATE_SIZE &&
                 at[3 + STATE_SIZE] == ':') {
            memcpy(state, at + 3, STATE_SIZE);
            at += 2 + STATE_SIZE;
        } else
            sp_buffer_add_char(&text, *at);
    }

    const char *message = sp_buffer_text(&text);
    splitplan_status status = SPLITPLAN_ERROR_CONNECTION;
    if (PQconnectionNeedsPassword(conn) || (*state && !sp_postgres_is_transient(state)) ||
        sp_mentions(message, SP_POSTGRES_REFUSALS))
        status = SPLITPLAN_ERROR_DATABASE;
    else if (sp_starts_with(message, "invalid ") || sp_mentions(message, "definition of service"))
        status = SPLITPLAN_ERROR_USAGE;
    sp_fail_from_driver(error, status, message, state, 0);
    if (PQconnectionNeedsPassword(conn))
        sp_hint(error, "give it in SPLITPLAN_PASSWORD, with --password-file or in ~/.pgpass");
    if (text.failed)
        status = sp_out_of_memory(error);
    sp_buffer_free(&text);
    return status;
}

static splitplan_status negotiate(PGconn *conn, const splitplan_login *login, bool *timed_out,
                                  splitplan_error *error)
{
    const unsigned seconds = login_seconds(conn, login);
    double last_heard = sp_now();
    PostgresPollingStatusType step = PGRES_POLLING_WRITING;
    while (step != PGRES_POLLING_OK && PQstatus(conn) != CONNECTION_BAD) {
        if (sp_cancel_requested(login->cancel))
            return sp_cancelled(error);
        struct pollfd socket = {.fd = PQsocket(conn),
                                .events = step == PGRES_POLLING_READING ? POLLIN : POLLOUT};
        *timed_out = poll(&socket, 1, SP_WATCH_MILLISECONDS) <= 0;
        if (*timed_out && (seconds == 0 || sp_now() - last_heard < seconds))
            continue;
        /* If the address has not answered at all, libpq then tries the next. */
        if (*timed_out)
            shutdown(socket.fd, SHUT_RDWR);
        step = PQconnectPoll(conn);
        last_heard = sp_now();
    }
    if (step == PGRES_POLLING_OK)
        return SPLITPLAN_OK;
    return *timed_out ? sp_fail_timeout(error, seconds) : refusal(conn, error);
}

/* Takes the first host off the list. Returns false if there is no other. */
static bool drop_first_host(sp_settings *keywords)
{
    bool dropped = false;
    for (size_t i = 0; i < keywords->count; i++) {
        sp_setting *item = &keywords->items[i];
        if (sp_is_one_of(item->name, "host|hostaddr|port") && strchr(item->value, ',')) {
            item->value = strchr(item->value, ',') + 1;
            dropped = true;
        }
    }
    return dropped;
}

static splitplan_status try_hosts(sp_settings *keywords, const splitplan_login *login,
                                  PGconn **conn, splitplan_error *error)
{
    for (;;) {
        const char *names[SP_MAX_SETTINGS + 1] = {0};
        const char *values[SP_MAX_SETTINGS + 1] = {0};
        for (size_t i = 0; i < keywords->count; i++) {
            names[i] = keywords->items[i].name;
            values[i] = keywords->items[i].value;
        }
        *conn = PQconnectStartParams(names, values, 0);
        if (!*conn)
            return sp_out_of_memory(error);
        PQsetNoticeReceiver(*conn, drop_notice, NULL);
        PQsetErrorVerbosity(*conn, PQERRORS_VERBOSE);

        bool timed_out = false;
        const splitplan_status status = negotiate(*conn, login, &timed_out, error);
        if (status != SPLITPLAN_ERROR_CONNECTION || !timed_out || !drop_first_host(keywords))
            return status;
        PQfinish(*conn);
    }
}

splitplan_status sp_pg_open(sp_pg_connection *pg, const splitplan_login *login,
                            splitplan_error *error)
{
    sp_settings keywords;
    SP_TRY(sp_postgres_keywords(&pg->scratch, login, &keywords, error));
    SP_TRY(check_keywords(&keywords, error));
    const char *encoding = sp_settings_get(&keywords, "client_encoding");
    sp_settings_set(&keywords, "client_encoding", "UTF8");
    sp_settings_default(&keywords, "fallback_application_name", "splitplan");
    sp_settings_default(&keywords, "keepalives_idle", SP_AS_TEXT(SP_KEEPALIVE_IDLE));
    sp_settings_default(&keywords, "keepalives_interval", SP_AS_TEXT(SP_KEEPALIVE_INTERVAL));
    sp_settings_default(&keywords, "keepalives_count", SP_AS_TEXT(SP_KEEPALIVE_COUNT));
    SP_TRY(try_hosts(&keywords, login, &pg->conn, error));

    /* A SQL_ASCII database converts nothing, so its bytes arrive under any encoding. */
    if (!encoding || sp_is_one_of(encoding, "UTF8|UTF-8|UTF_8|UNICODE|auto|") ||
        sp_is_one_of(PQparameterStatus(pg->conn, "server_encoding"), "SQL_ASCII"))
        return SPLITPLAN_OK;
    (void)sp_refuse(error,
                    "the URL's client_encoding cannot be honoured: text is written as UTF-8");
    return sp_hint(error, "leave it out; the server converts from the database's encoding");
}

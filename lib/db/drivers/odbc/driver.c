/*
 * Any database through unixODBC. An ODBC call can neither be woken nor, with most drivers, given a
 * time limit, so each connection makes its calls on an escort.
 */
#include "db/drivers/builtin.h"
#include "db/drivers/escort.h"
#include "db/drivers/odbc/session.h"
#include "db/drivers/transport.h"
#include "db/urls/secrets.h"

#include <stdlib.h>

typedef splitplan_status (*task)(sp_odbc_session *session, splitplan_error *error);

typedef struct connection {
    sp_escort *escort;
    sp_odbc_session *session;
    unsigned timeout_seconds;
    bool is_borrowed;
    bool spoilt; /* the session is the escort's from now on */
    bool is_stuck;
} connection;

static void give_up(connection *self)
{
    sp_odbc_session *session = self->session;
    self->spoilt = true;
    atomic_store(&session->stopping, true);
    if (!atomic_load(&session->busy))
        return;
    atomic_fetch_add(&session->holders, 1);
    sp_escort_errand(sp_odbc_session_stop, session,
                     self->is_borrowed ? SP_ESCORT_PATIENT : SP_STOP_SECONDS);
    self->is_stuck = atomic_load(&session->busy);
}

static splitplan_status outcome(const sp_odbc_session *session, splitplan_error *error)
{
    if (session->outcome.status != SPLITPLAN_OK)
        *error = session->outcome;
    return session->outcome.status;
}

/* `sql` may be NULL. */
static splitplan_status call(connection *self, task work, const char *sql, splitplan_error *error)
{
    if (self->spoilt)
        return sp_spoilt(error);
    sp_odbc_session *session = self->session;
    session->task = work;
    if (sql) {
        sp_buffer_free(&session->sql);
        sp_buffer_add(&session->sql, sql);
        sp_buffer_text(&session->sql);
        SP_TRY(sp_buffer_check(&session->sql, error));
    }
    splitplan_status status =
        sp_escort_run(self->escort, sp_odbc_session_perform, self->timeout_seconds, NULL, error);
    const bool answered = status == SPLITPLAN_OK;
    if (answered)
        status = outcome(session, error);
    /* Drivers are not safe to use on a connection that they have lost. */
    if (!answered || status == SPLITPLAN_ERROR_CONNECTION)
        give_up(self);
    return status;
}

/* A host gets its connection back only when nothing uses it any more. */
static void disconnect(void *handle)
{
    connection *self = handle;
    const unsigned patience = self->is_stuck ? 0 : SP_STOP_SECONDS;
    if (self->escort)
        sp_escort_end(self->escort, self->is_borrowed ? SP_ESCORT_PATIENT : patience);
    free(self);
}

static splitplan_status open_session(connection *self, const splitplan_login *login,
                                     splitplan_error *error)
{
    self->timeout_seconds = login->timeout_seconds;
    self->is_borrowed = login->handle != NULL;
    self->session = sp_odbc_session_new(login);
    if (!self->session)
        return sp_out_of_memory(error);
    self->session->task = sp_odbc_session_open;
    SP_TRY(sp_escort_start(self->session, sp_odbc_session_release, &self->escort, error));
    const splitplan_status status = sp_escort_run(self->escort, sp_odbc_session_perform,
                                                  sp_login_seconds(login), login->cancel, error);
    /* A login that was merely cancelled gets time to end, lest the program exit under it. */
    self->is_stuck = status == SPLITPLAN_ERROR_CONNECTION;
    return status == SPLITPLAN_OK ? outcome(self->session, error) : status;
}

static splitplan_status connect_to(void *context, const splitplan_login *login, void **handle,
                                   splitplan_server *server, splitplan_error *error)
{
    (void)context;
    connection *self = calloc(1, sizeof *self);
    if (!self)
        return sp_out_of_memory(error);
    if (open_session(self, login, error) != SPLITPLAN_OK) {
        disconnect(self);
        return sp_hide_passwords(login, error);
    }
    *server = self->session->server;
    *handle = self;
    return SPLITPLAN_OK;
}

static splitplan_status execute(void *handle, const char *sql, splitplan_error *error)
{
    return call(handle, sp_odbc_session_execute, sql, error);
}

static splitplan_status describe(void *handle, const char *sql, const splitplan_column **columns,
                                 size_t *column_count, splitplan_error *error)
{
    connection *self = handle;
    SP_TRY(call(self, sp_odbc_session_describe, sql, error));
    *columns = self->session->columns;
    *column_count = self->session->column_count;
    return SPLITPLAN_OK;
}

static splitplan_status query(void *handle, const char *sql, bool bulk, splitplan_error *error)
{
    return call(handle, bulk ? sp_odbc_session_stream : sp_odbc_session_query, sql, error);
}

static splitplan_status fetch(void *handle, splitplan_batch *batch, splitplan_error *error)
{
    connection *self = handle;
    SP_TRY(call(self, sp_odbc_session_fetch, NULL, error));
    *batch = sp_batcher_batch(&self->session->batcher);
    return SPLITPLAN_OK;
}

static void finish(void *handle)
{
    splitplan_error ignored;
    call(handle, sp_odbc_session_finish, NULL, &ignored);
}

static void interrupt(void *handle)
{
    connection *self = handle;
    sp_escort_abandon(self->escort);
}

const splitplan_driver sp_odbc_driver = {
    .size = sizeof(splitplan_driver),
    .name = "odbc",
    .connect = connect_to,
    .disconnect = disconnect,
    .execute = execute,
    .describe = describe,
    .query = query,
    .fetch = fetch,
    .finish = finish,
    .interrupt = interrupt,
};

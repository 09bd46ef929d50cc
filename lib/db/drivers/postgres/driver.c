/* PostgreSQL through libpq. */
#include "base/cancel.h"
#include "db/drivers/builtin.h"
#include "db/drivers/postgres/columns.h"
#include "db/drivers/postgres/stream.h"
#include "db/urls/secrets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GUEST_SAVEPOINT "SAVEPOINT splitplan_guest"

/* How a host's connection was found, to leave it so. */
typedef struct loan {
    bool is_foreign;
    bool is_borrowed; /* it was fit for use */
    bool was_nonblocking;
    bool has_savepoint;
    const char *encoding; /* static; NULL if it was not changed */
} loan;

typedef struct connection {
    sp_pg_link link;
    loan loan;
    char version[32];
    sp_arena described;
    sp_batcher batcher;
    sp_pg_stream stream;
    PGresult *small_result; /* NULL in a bulk query */
    int next_row;
} connection;

/* A savepoint shields the host's transaction from settings, errors and cancelled queries. */
static splitplan_status borrow(connection *self, splitplan_error *error)
{
    const PGTransactionStatusType state = PQtransactionStatus(self->link.conn);
    if (state != PQTRANS_IDLE && state != PQTRANS_INTRANS)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                       "the PGconn is closed, busy, or in a transaction that has failed");
    self->loan.is_borrowed = true;
    if (state == PQTRANS_INTRANS) {
        SP_TRY(sp_pg_run(&self->link, GUEST_SAVEPOINT, NULL, error));
        self->loan.has_savepoint = true;
    }
    const char *encoding = pg_encoding_to_char(PQclientEncoding(self->link.conn));
    if (strcmp(encoding, "UTF8") == 0)
        return SPLITPLAN_OK;
    self->loan.encoding = encoding;
    return sp_pg_run(&self->link, "SET client_encoding = 'UTF8'", NULL, error);
}

static void give_back(connection *self)
{
    sp_pg_link *link = &self->link;
    splitplan_error ignored;
    sp_pg_recover(link);
    if (self->loan.has_savepoint) {
        sp_pg_run(link, "ROLLBACK TO " GUEST_SAVEPOINT, NULL, &ignored);
        sp_pg_run(link, "RELEASE " GUEST_SAVEPOINT, NULL, &ignored);
        return;
    }
    if (PQtransactionStatus(link->conn) != PQTRANS_IDLE)
        sp_pg_run(link, "ROLLBACK", NULL, &ignored);
    if (self->loan.encoding) {
        char sql[64];
        snprintf(sql, sizeof sql, "SET client_encoding = '%s'", self->loan.encoding);
        sp_pg_run(link, sql, NULL, &ignored);
    }
}

static void disconnect(void *handle)
{
    connection *self = handle;
    if (self->loan.is_borrowed)
        give_back(self);
    if (self->loan.is_foreign) {
        PQsetnonblocking(self->link.conn, self->loan.was_nonblocking);
    } else {
        sp_pg_leave(&self->link);
        PQfinish(self->link.conn);
    }
    sp_arena_free(&self->described);
    sp_batcher_free(&self->batcher);
    free(self);
}

static splitplan_status open_link(connection *self, const splitplan_login *login,
                                  splitplan_error *error)
{
    self->link.timeout_seconds = login->timeout_seconds;
    self->link.conn = login->handle;
    self->loan.is_foreign = login->handle != NULL;
    if (!login->handle)
        SP_TRY(sp_pg_open(login, &self->link.conn, error));
    self->loan.was_nonblocking = PQisnonblocking(self->link.conn);
    PQsetnonblocking(self->link.conn, true);
    return login->handle ? borrow(self, error) : SPLITPLAN_OK;
}

static splitplan_status connect_to(void *context, const splitplan_login *login, void **handle,
                                   splitplan_server *server, splitplan_error *error)
{
    (void)context;
    connection *self = calloc(1, sizeof *self);
    if (!self)
        return sp_out_of_memory(error);
    if (open_link(self, login, error) != SPLITPLAN_OK) {
        disconnect(self);
        return sp_hide_passwords(login, error);
    }
    const char *version = PQparameterStatus(self->link.conn, "server_version");
    if (version)
        snprintf(self->version, sizeof self->version, "%.*s", (int)strcspn(version, " "), version);
    *server = (splitplan_server){.product = "PostgreSQL",
                                 .version = self->version,
                                 .in_transaction = self->loan.has_savepoint};
    *handle = self;
    return SPLITPLAN_OK;
}

static splitplan_status execute(void *handle, const char *sql, splitplan_error *error)
{
    connection *self = handle;
    return sp_pg_run(&self->link, sql, NULL, error);
}

static splitplan_status describe(void *handle, const char *sql, const splitplan_column **columns,
                                 size_t *column_count, splitplan_error *error)
{
    connection *self = handle;
    PGresult *result = NULL;
    SP_TRY(sp_pg_run(&self->link, sql, &result, error));

    sp_arena_free(&self->described);
    *column_count = (size_t)PQnfields(result);
    splitplan_column *found = sp_arena_array(&self->described, *column_count, sizeof *found);
    *columns = found;
    const splitplan_status status =
        found ? sp_pg_columns(&self->link, &self->described, result, found, error)
              : sp_out_of_memory(error);
    PQclear(result);
    return status;
}

static splitplan_status query(void *handle, const char *sql, bool bulk, splitplan_error *error)
{
    connection *self = handle;
    if (bulk)
        return sp_pg_stream_start(&self->stream, &self->link, sql, error);
    self->next_row = 0;
    return sp_pg_run(&self->link, sql, &self->small_result, error);
}

static splitplan_status copy_rows(connection *self, splitplan_error *error)
{
    const PGresult *result = self->small_result;
    sp_batcher *batcher = &self->batcher;
    SP_TRY(sp_batcher_start(batcher, (size_t)PQnfields(result), error));
    for (; self->next_row < PQntuples(result) && !sp_batcher_is_full(batcher); self->next_row++) {
        const int row = self->next_row;
        for (int c = 0; c < PQnfields(result); c++) {
            const char *data = PQgetisnull(result, row, c) ? NULL : PQgetvalue(result, row, c);
            if (!sp_batcher_copy(batcher, (size_t)c, data, (size_t)PQgetlength(result, row, c)))
                return sp_out_of_memory(error);
        }
        batcher->row_count++;
    }
    return SPLITPLAN_OK;
}

static splitplan_status fetch(void *handle, splitplan_batch *batch, splitplan_error *error)
{
    connection *self = handle;
    if (atomic_load(&self->link.interrupted))
        return sp_cancelled(error);
    SP_TRY(self->small_result
               ? copy_rows(self, error)
               : sp_pg_stream_next(&self->stream, &self->link, &self->batcher, error));
    *batch = sp_batcher_batch(&self->batcher);
    return SPLITPLAN_OK;
}

static void finish(void *handle)
{
    connection *self = handle;
    PQclear(self->small_result);
    self->small_result = NULL;
    if (PQtransactionStatus(self->link.conn) == PQTRANS_ACTIVE)
        sp_pg_give_up(&self->link);
}

static void interrupt(void *handle)
{
    connection *self = handle;
    atomic_store(&self->link.interrupted, true);
}

const splitplan_driver sp_postgres_driver = {
    .size = sizeof(splitplan_driver),
    .name = "postgres",
    .connect = connect_to,
    .disconnect = disconnect,
    .execute = execute,
    .describe = describe,
    .query = query,
    .fetch = fetch,
    .finish = finish,
    .interrupt = interrupt,
};

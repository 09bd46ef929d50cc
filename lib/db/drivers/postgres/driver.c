/* PostgreSQL through libpq. */
#include "base/cancel.h"
#include "db/drivers/builtin.h"
#include "db/drivers/postgres/connection.h"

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
    sp_pg_connection pg;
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
    self->loan.is_foreign = true;
    self->loan.was_nonblocking = PQisnonblocking(self->pg.conn);
    PQsetnonblocking(self->pg.conn, true);
    const PGTransactionStatusType state = PQtransactionStatus(self->pg.conn);
    if (state != PQTRANS_IDLE && state != PQTRANS_INTRANS)
        return sp_refuse(error, "the PGconn is closed, busy, or in a transaction that has failed");
    self->loan.is_borrowed = true;
    if (state == PQTRANS_INTRANS) {
        SP_TRY(sp_pg_run(&self->pg, GUEST_SAVEPOINT, NULL, error));
        self->loan.has_savepoint = true;
    }
    const char *encoding = pg_encoding_to_char(PQclientEncoding(self->pg.conn));
    if (strcmp(encoding, "UTF8") == 0)
        return SPLITPLAN_OK;
    self->loan.encoding = encoding;
    return sp_pg_run(&self->pg, "SET client_encoding = 'UTF8'", NULL, error);
}

static void give_back(connection *self)
{
    sp_pg_connection *pg = &self->pg;
    splitplan_error ignored;
    sp_pg_recover(pg);
    if (self->loan.has_savepoint) {
        sp_pg_run(pg, "ROLLBACK TO " GUEST_SAVEPOINT, NULL, &ignored);
        sp_pg_run(pg, "RELEASE " GUEST_SAVEPOINT, NULL, &ignored);
        return;
    }
    if (PQtransactionStatus(pg->conn) != PQTRANS_IDLE)
        sp_pg_run(pg, "ROLLBACK", NULL, &ignored);
    if (self->loan.encoding) {
        char sql[64];
        snprintf(sql, sizeof sql, "SET client_encoding = '%s'", self->loan.encoding);
        sp_pg_run(pg, sql, NULL, &ignored);
    }
}

static void disconnect(void *handle)
{
    connection *self = handle;
    if (self->loan.is_borrowed)
        give_back(self);
    if (self->loan.is_foreign) {
        PQsetnonblocking(self->pg.conn, self->loan.was_nonblocking);
    } else {
        sp_pg_leave(&self->pg);
        PQfinish(self->pg.conn);
    }
    sp_arena_free(&self->described);
    sp_batcher_free(&self->batcher);
    free(self);
}

static splitplan_status connect_to(void *context, const splitplan_login *login, void **handle,
                                   splitplan_server *server, splitplan_error *error)
{
    (void)context;
    connection *self = calloc(1, sizeof *self);
    if (!self)
        return sp_out_of_memory(error);
    self->pg.timeout_seconds = login->timeout_seconds;
    self->pg.conn = login->handle;
    if ((login->handle ? borrow(self, error) : sp_pg_open(login, &self->pg.conn, error)) !=
        SPLITPLAN_OK) {
        disconnect(self);
        return error->status;
    }
    PQsetnonblocking(self->pg.conn, true);
    const char *version = PQparameterStatus(self->pg.conn, "server_version");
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
    return sp_pg_run(&self->pg, sql, NULL, error);
}

static splitplan_status describe(void *handle, const char *sql, const splitplan_column **columns,
                                 size_t *column_count, splitplan_error *error)
{
    connection *self = handle;
    PGresult *result = NULL;
    SP_TRY(sp_pg_run(&self->pg, sql, &result, error));

    sp_arena_free(&self->described);
    *column_count = (size_t)PQnfields(result);
    splitplan_column *found = sp_arena_array(&self->described, *column_count, sizeof *found);
    *columns = found;
    const splitplan_status status =
        found ? sp_pg_columns(&self->pg, &self->described, result, found, error)
              : sp_out_of_memory(error);
    PQclear(result);
    return status;
}

static splitplan_status query(void *handle, const char *sql, bool bulk, splitplan_error *error)
{
    connection *self = handle;
    if (bulk)
        return sp_pg_stream_start(&self->stream, &self->pg, sql, error);
    self->next_row = 0;
    return sp_pg_run(&self->pg, sql, &self->small_result, error);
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
    if (atomic_load(&self->pg.interrupted))
        return sp_cancelled(error);
    SP_TRY(self->small_result ? copy_rows(self, error)
                              : sp_pg_stream_next(&self->stream, &self->pg, &self->batcher, error));
    *batch = sp_batcher_batch(&self->batcher);
    return SPLITPLAN_OK;
}

static void finish(void *handle)
{
    connection *self = handle;
    PQclear(self->small_result);
    self->small_result = NULL;
    if (PQtransactionStatus(self->pg.conn) == PQTRANS_ACTIVE)
        sp_pg_give_up(&self->pg);
}

static void interrupt(void *handle)
{
    connection *self = handle;
    atomic_store(&self->pg.interrupted, true);
}

const splitplan_driver sp_postgres_driver = SP_DRIVER_TABLE("postgres");

#include "db/dialects/statements.h"

#include <math.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    LONGEST_LOCK_WAIT_SECONDS = 20
};

splitplan_status sp_execute(sp_connection *connection, splitplan_error *error, const char *format,
                            ...)
{
    sp_buffer sql = {0};
    va_list arguments;
    va_start(arguments, format);
    sp_buffer_vprintf(&sql, format, arguments);
    va_end(arguments);

    const char *text = sp_buffer_text(&sql);
    splitplan_status status = sp_buffer_check(&sql, error);
    if (status == SPLITPLAN_OK)
        status = sp_connection_execute(connection, text, error);
    sp_buffer_free(&sql);
    return status;
}

static const char *format_in(sp_arena *arena, const char *format, va_list arguments)
    SP_PRINTF(2, 0);

static const char *format_in(sp_arena *arena, const char *format, va_list arguments)
{
    sp_buffer sql = {0};
    sp_buffer_vprintf(&sql, format, arguments);
    return sp_arena_take(arena, &sql);
}

splitplan_status sp_fetch_rows(sp_connection *connection, sp_arena *arena, sp_rows *rows,
                               splitplan_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *sql = format_in(arena, format, arguments);
    va_end(arguments);
    return sp_connection_rows(connection, arena, sql, rows, error);
}

splitplan_status sp_try_fetch_rows(sp_connection *connection, sp_arena *arena, sp_rows *rows,
                                   splitplan_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *sql = format_in(arena, format, arguments);
    va_end(arguments);

    const sp_dialect *dialect = connection->dialect;
    const bool guarded = dialect->savepoint && connection->attached;
    if (guarded)
        SP_TRY(sp_connection_execute(connection, dialect->savepoint, error));

    bool worked = false;
    SP_TRY(sp_unless_refused(sp_connection_rows(connection, arena, sql, rows, error), &worked));
    if (worked)
        return SPLITPLAN_OK;
    *rows = (sp_rows){0};
    return guarded ? sp_connection_execute(connection, dialect->rollback_to_savepoint, error)
                   : SPLITPLAN_OK;
}

splitplan_status sp_connect_again(const sp_connection *model, sp_connection **connection,
                                  splitplan_error *error)
{
    splitplan_login login = model->login;
    *connection = NULL;
    if (login.handle)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "more connections need a URL to connect to");
    login.cancel = model->config->hooks.cancel;
    return sp_connection_open(model->config, model->driver, &login, connection, error);
}

void sp_set_server_id(sp_connection *connection, const sp_rows *identity)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < identity->row_count * identity->column_count; i++) {
        const splitplan_value *value = &identity->values[i];
        digest = XXH3_64bits_withSeed(value->data, value->data ? value->size : 0, digest + 1);
    }
    connection->server_id = digest;
}

splitplan_status sp_require_same_server(const sp_connection *connection, const sp_connection *first,
                                        splitplan_error *error)
{
    if (connection->server_id == first->server_id)
        return SPLITPLAN_OK;
    return sp_fail(
        error, SPLITPLAN_ERROR_CONNECTION,
        "a connection reached another server than the first, or one with other settings");
}

const char *sp_rows_joined(const sp_rows *rows, sp_arena *arena)
{
    sp_buffer text = {0};
    for (size_t row = 0; row < rows->row_count; row++) {
        for (size_t column = 0; column < rows->column_count; column++) {
            const char *value = sp_rows_string(rows, row, column);
            sp_buffer_printf(&text, "%zu:%s ", strlen(value), value);
        }
    }
    return sp_arena_take(arena, &text);
}

splitplan_status sp_unless_refused(splitplan_status status, bool *worked)
{
    *worked = status == SPLITPLAN_OK;
    return status == SPLITPLAN_ERROR_DATABASE ? SPLITPLAN_OK : status;
}

bool sp_is_survivable(splitplan_status status)
{
    return status != SPLITPLAN_ERROR_CANCELLED && status != SPLITPLAN_ERROR_MEMORY;
}

unsigned sp_lock_wait_seconds(const sp_connection *connection)
{
    const uint64_t half = (connection->config->connection.timeout + 1) / 2;
    return half > 0 && half < LONGEST_LOCK_WAIT_SECONDS ? (unsigned)half
                                                        : LONGEST_LOCK_WAIT_SECONDS;
}

void sp_end_all(sp_connection *const *connections, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (connections[i]->attached)
            connections[i]->dialect->end(connections[i]);
    }
}

splitplan_status
sp_attach_each(sp_connection *const *connections, size_t count, const sp_snapshot *snapshot,
               splitplan_status (*attach)(sp_connection *, const sp_snapshot *, splitplan_error *),
               splitplan_error *error)
{
    for (size_t i = 0; i < count; i++) {
        const splitplan_status status = attach(connections[i], snapshot, error);
        if (status == SPLITPLAN_OK)
            continue;
        sp_end_all(connections + i, 1);
        if (i == 0 || !sp_is_survivable(status))
            return status;
        if (status == SPLITPLAN_ERROR_DATABASE)
            break; /* The rest would wait for the same lock. */
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_refuse_hidden_rows(const sp_connection *connection, const sp_snapshot *snapshot,
                                       splitplan_error *error)
{
    for (size_t i = 0; i < snapshot->table_count; i++) {
        const sp_table *table = snapshot->tables[i];
        if (table->hides_rows && !connection->config->connection.allow_row_security) {
            sp_error_format(error, SPLITPLAN_ERROR_DATABASE,
                            "a row-level security policy may hide rows of %s", table->sql);
            return sp_hint(error, "pass --allow-row-security to copy the rows that this user sees");
        }
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_predict_shared(sp_connection *connection, sp_snapshot *snapshot,
                                   splitplan_error *error)
{
    (void)connection, (void)error;
    snapshot->shared = !snapshot->waived;
    return SPLITPLAN_OK;
}

const char *sp_rows_string(const sp_rows *rows, size_t row, size_t column)
{
    const char *text = sp_rows_text(rows, row, column);
    return text ? text : "";
}

bool sp_rows_flag(const sp_rows *rows, size_t row, size_t column)
{
    return fabs(sp_rows_number(rows, row, column)) > 0;
}

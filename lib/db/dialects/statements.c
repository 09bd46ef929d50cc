#include "db/dialects/statements.h"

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

void sp_set_server_id(sp_connection *connection, const sp_rows *identity)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < identity->row_count * identity->column_count; i++) {
        const splitplan_value *value = &identity->values[i];
        digest = XXH3_64bits_withSeed(value->data, value->data ? value->size : 0, digest + 1);
    }
    connection->server_id = digest;
}

splitplan_status sp_unless_refused(splitplan_status status, bool *worked)
{
    *worked = status == SPLITPLAN_OK;
    return status == SPLITPLAN_ERROR_DATABASE ? SPLITPLAN_OK : status;
}

unsigned sp_lock_wait_seconds(const sp_connection *connection)
{
    const uint64_t half = (connection->settings->timeout + 1) / 2;
    return half > 0 && half < LONGEST_LOCK_WAIT_SECONDS ? (unsigned)half
                                                        : LONGEST_LOCK_WAIT_SECONDS;
}

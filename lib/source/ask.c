#include "source/ask.h"

splitplan_status sp_ask(sp_source *source, sp_buffer *sql, sp_rows *rows, splitplan_error *error)
{
    const char *text = sp_buffer_text(sql);
    source->arena.failed |= sql->failed;
    const splitplan_status status =
        sp_connection_rows(source->connection, &source->arena, text, rows, error);
    sp_buffer_free(sql);
    return status;
}

splitplan_status sp_ask_columns(sp_source *source, sp_buffer *sql, splitplan_column **columns,
                                size_t *count, splitplan_error *error)
{
    const char *text = sp_arena_take(&source->arena, sql);
    return sp_connection_describe(source->connection, &source->arena, text, columns, count, error);
}

splitplan_status sp_begin_attempt(sp_source *source, splitplan_error *error)
{
    const char *sql = source->dialect->savepoint;
    return sql ? sp_connection_execute(source->connection, sql, error) : SPLITPLAN_OK;
}

splitplan_status sp_end_attempt(sp_source *source, splitplan_status status, bool *refused,
                                splitplan_error *error)
{
    *refused = status == SPLITPLAN_ERROR_DATABASE;
    if (!*refused)
        return status;
    const char *sql = source->dialect->rollback_to_savepoint;
    return sql ? sp_connection_execute(source->connection, sql, error) : SPLITPLAN_OK;
}

splitplan_status sp_count_rows(sp_source *source, double *rows, splitplan_error *error)
{
    if (source->rows < 0) {
        sp_buffer sql = {0};
        sp_rows result;
        sp_source_write_select(source, source->connection->count_rows, NULL, &sql);
        SP_TRY(sp_ask(source, &sql, &result, error));
        source->rows = sp_rows_number(&result, 0, 0);
    }
    *rows = source->rows;
    return SPLITPLAN_OK;
}

const char *sp_range_text(sp_source *source, const sp_key *key, splitplan_bound lower,
                          splitplan_bound upper)
{
    sp_buffer sql = {0};
    sp_write_range(&sql, &source->dialect->style, key, lower, upper);
    return sp_arena_take(&source->arena, &sql);
}

#include "extract/probe.h"

#include "db/connect.h"
#include "source/resolve.h"
#include "values/types.h"

splitplan_status sp_probe_connect(sp_probe *probe, splitplan_error *error)
{
    if (probe->connection)
        return SPLITPLAN_OK;
    SP_TRY(sp_connect(probe->config, probe->config->hooks.cancel, &probe->connection, error));
    return sp_connection_prepare(probe->connection, error);
}

splitplan_status sp_probe_open(sp_probe *probe, splitplan_error *error)
{
    SP_TRY(sp_probe_connect(probe, error));
    if (probe->source)
        return SPLITPLAN_OK;
    SP_TRY(sp_arena_check(probe->arena, error));
    const sp_source_request request = {.config = probe->config,
                                       .filter_column = probe->config->increment.check_column};
    SP_TRY(sp_source_resolve(&request, probe->connection, &probe->source, error));
    probe->set = sp_rowset_of(probe->source, probe->connection, probe->arena);
    return SPLITPLAN_OK;
}

void sp_probe_close(sp_probe *probe)
{
    sp_source_free(probe->source);
    sp_connection_close(probe->connection);
    probe->source = NULL;
    probe->connection = NULL;
}

splitplan_status sp_probe_begin(sp_probe *probe, splitplan_error *error)
{
    SP_TRY(sp_probe_connect(probe, error));
    sp_snapshot plain = {0};
    return probe->connection->dialect->begin(&probe->connection, 1, &plain, error);
}

splitplan_status sp_probe_rows(sp_probe *probe, const char *sql, sp_rows *rows,
                               splitplan_error *error)
{
    SP_TRY(sp_probe_begin(probe, error));
    const splitplan_status status =
        sp_connection_rows(probe->connection, probe->arena, sql, rows, error);
    probe->connection->dialect->end(probe->connection);
    return status;
}

const char *sp_both_conditions(sp_arena *arena, const char *first, const char *second)
{
    /* The line break ends any comment that the user's condition ends in. */
    if (first && second)
        return sp_arena_printf(arena, "(%s\n) AND %s", first, second);
    return first ? first : second;
}

/* The only value of a query, in the form that splitplan/batch.h promises. */
static splitplan_status read_value(sp_probe *probe, const char *sql, const splitplan_column *column,
                                   sp_decoder decoder, splitplan_value *value,
                                   splitplan_error *error)
{
    sp_rows rows = {0};
    SP_TRY(sp_probe_rows(probe, sql, &rows, error));
    *value = (splitplan_value){0};
    if (!sp_rows_text(&rows, 0, 0))
        return SPLITPLAN_OK;

    *value = rows.values[0];
    char *scratch = sp_arena_array(probe->arena, value->size + SP_DECODE_SLACK, 1);
    if (scratch && decoder.decode && decoder.decode(value, scratch) == SP_DECODE_REFUSED)
        return sp_decoder_refuse(&decoder, column->name, error);
    value->type = sp_value_type(column, value);
    *value = sp_value_copy(probe->arena, *value);
    return sp_arena_check(probe->arena, error);
}

static const char *select_from_source(sp_probe *probe, const char *list, const char *condition)
{
    sp_buffer sql = {0};
    sp_write_select(&probe->set.form, list, condition, &sql);
    return sp_arena_take(probe->arena, &sql);
}

splitplan_status sp_probe_aggregate(sp_probe *probe, const char *function, const sp_key_part *part,
                                    const char *condition, splitplan_value *value,
                                    splitplan_error *error)
{
    const char *call = sp_arena_printf(probe->arena, "%s(%s)", function, part->expression);
    splitplan_column column = part->column;
    const sp_column_read reading =
        probe->connection->dialect->read_column(probe->connection, probe->arena, call, &column);
    const char *sql =
        select_from_source(probe, reading.expression ? reading.expression : call, condition);
    return read_value(probe, sql, &column, reading.decoder, value, error);
}

const char *sp_probe_quote(const sp_probe *probe, const char *name)
{
    sp_buffer sql = {0};
    probe->connection->dialect->write_name(&sql, name);
    return sp_arena_take(probe->arena, &sql);
}

static splitplan_status describe(sp_probe *probe, const char *sql, splitplan_column *column,
                                 splitplan_error *error)
{
    splitplan_column *columns = NULL;
    size_t count = 0;
    SP_TRY(sp_probe_begin(probe, error));
    const splitplan_status status =
        sp_connection_describe(probe->connection, probe->arena, sql, &columns, &count, error);
    probe->connection->dialect->end(probe->connection);
    if (status == SPLITPLAN_OK)
        *column = columns[0];
    return status;
}

splitplan_status sp_probe_describe(sp_probe *probe, const char *expression,
                                   splitplan_column *column, splitplan_error *error)
{
    return describe(probe, select_from_source(probe, expression, "1 = 0"), column, error);
}

splitplan_status sp_probe_clock(sp_probe *probe, const splitplan_column *like, splitplan_value *now,
                                splitplan_error *error)
{
    const sp_dialect *dialect = probe->connection->dialect;
    const char *clock = "CURRENT_TIMESTAMP";
    const char *sql = sp_arena_printf(probe->arena, "SELECT %s%s", clock, dialect->no_table);
    splitplan_column column = like ? *like : (splitplan_column){0};
    if (!like)
        SP_TRY(describe(probe, sql, &column, error));
    const sp_column_read reading =
        dialect->read_column(probe->connection, probe->arena, clock, &column);
    if (reading.expression)
        sql = sp_arena_printf(probe->arena, "SELECT %s%s", reading.expression, dialect->no_table);
    return read_value(probe, sql, &column, reading.decoder, now, error);
}

#include "source/inspect.h"

#include "values/types.h"

static splitplan_status query(sp_rowset *set, const char *sql, sp_rows *rows,
                              splitplan_column **columns, splitplan_error *error)
{
    const bool is_own = !set->connection->attached;
    size_t count = 0;
    if (is_own)
        SP_TRY(set->dialect->begin(&set->connection, 1, &(sp_snapshot){0}, error));
    const splitplan_status status =
        rows ? sp_connection_rows(set->connection, set->arena, sql, rows, error)
             : sp_connection_describe(set->connection, set->arena, sql, columns, &count, error);
    if (is_own)
        set->dialect->end(set->connection);
    return status;
}

static splitplan_status read_value(sp_rowset *set, const char *sql, const splitplan_column *column,
                                   sp_decoder decoder, splitplan_value *value,
                                   splitplan_error *error)
{
    sp_rows rows = {0};
    SP_TRY(query(set, sql, &rows, NULL, error));
    *value = (splitplan_value){0};
    if (!sp_rows_text(&rows, 0, 0))
        return SPLITPLAN_OK;

    *value = rows.values[0];
    char *scratch = sp_arena_array(set->arena, value->size + SP_DECODE_SLACK, 1);
    if (scratch && decoder.decode && decoder.decode(value, scratch) == SP_DECODE_REFUSED)
        return sp_decoder_refuse(&decoder, column->name, error);
    value->type = sp_value_type(column, value);
    *value = sp_value_copy(set->arena, *value);
    return sp_arena_check(set->arena, error);
}

static const char *select_from_source(sp_rowset *set, const char *list, const char *condition)
{
    sp_buffer sql = {0};
    sp_source_write_select(set->source, list, condition, &sql);
    return sp_arena_take(set->arena, &sql);
}

splitplan_status sp_inspect_aggregate(sp_rowset *set, const char *function, const sp_key_part *part,
                                      const char *condition, splitplan_value *value,
                                      splitplan_error *error)
{
    const char *call = sp_arena_printf(set->arena, "%s(%s)", function, part->expression);
    splitplan_column column = part->column;
    const sp_column_read read =
        set->dialect->read_column(set->connection, set->arena, call, &column);
    const char *sql = select_from_source(set, read.expression ? read.expression : call, condition);
    return read_value(set, sql, &column, read.decoder, value, error);
}

static splitplan_status describe(sp_rowset *set, const char *sql, splitplan_column *column,
                                 splitplan_error *error)
{
    splitplan_column *columns = NULL;
    SP_TRY(query(set, sql, NULL, &columns, error));
    *column = columns[0];
    return SPLITPLAN_OK;
}

splitplan_status sp_inspect_expression(sp_rowset *set, const char *expression,
                                       splitplan_column *column, splitplan_error *error)
{
    return describe(set, select_from_source(set, expression, "1 = 0"), column, error);
}

splitplan_status sp_inspect_clock(sp_rowset *set, const splitplan_column *like,
                                  splitplan_value *now, splitplan_error *error)
{
    const sp_dialect *dialect = set->dialect;
    const char *clock = "CURRENT_TIMESTAMP";
    const char *sql = sp_arena_printf(set->arena, "SELECT %s%s", clock, dialect->no_table);
    splitplan_column column = like ? *like : (splitplan_column){0};
    if (!like)
        SP_TRY(describe(set, sql, &column, error));
    const sp_column_read read = dialect->read_column(set->connection, set->arena, clock, &column);
    if (read.expression)
        sql = sp_arena_printf(set->arena, "SELECT %s%s", read.expression, dialect->no_table);
    return read_value(set, sql, &column, read.decoder, now, error);
}

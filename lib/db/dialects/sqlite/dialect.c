#include "db/dialects/sqlite/sqlite.h"

#include "db/dialects/statements.h"
#include "db/dialects/writing.h"

#include <string.h>

static splitplan_status find_math(sp_connection *connection, splitplan_error *error)
{
    bool works = false;
    SP_TRY(sp_unless_refused(sp_connection_execute(connection, "SELECT pow(1, 1)", error), &works));
    connection->traits = works ? SP_SQLITE_HAS_MATH : 0;
    return SPLITPLAN_OK;
}

static splitplan_status prepare(sp_connection *connection, splitplan_error *error)
{
    connection->syntax = (sp_syntax){.backtick_names = true, .bracket_names = true};
    const char *file = connection->server.file;
    if (file)
        sp_set_server_id(connection,
                         &(sp_rows){&(splitplan_value){file, (uint32_t)strlen(file), 0}, 1, 1});
    return connection->server.alters_values ? find_math(connection, error) : SPLITPLAN_OK;
}

const sp_dialect sp_sqlite_dialect = {
    .name = "sqlite",
    .products = "SQLite",
    .style = {.write_literal = sp_sqlite_write_literal, .compares_rows = true},
    .samples_short_runs = true,
    .no_table = "",
    .keep_order = " LIMIT -1",
    .prepare = prepare,
    .write_name = sp_write_double_quoted,
    .write_one_row = sp_write_limit_offset,
    .write_remainder = sp_write_percent_remainder,
    .write_renamed = sp_write_renamed_by_with,
    .find_table = sp_sqlite_find_table,
    .list_tables = sp_sqlite_list_tables,
    .semantics = &sp_sqlite_semantics,
    .seeks = sp_sqlite_seeks,
    .refine_columns = sp_sqlite_refine_columns,
    .read_column = sp_sqlite_read_column,
    .write_size = sp_sqlite_write_size,
    .sample = sp_sqlite_sample,
    .divide_storage = sp_sqlite_divide_storage,
    .begin = sp_sqlite_begin,
    .predict_snapshot = sp_predict_shared,
    .identify_source = sp_sqlite_identify_source,
    .end = sp_sqlite_end,
};

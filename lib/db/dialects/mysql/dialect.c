#include "db/dialects/mysql/mysql.h"

#include <string.h>

static void write_name(sp_buffer *sql, const char *name)
{
    sp_buffer_add_quoted(sql, '`', '`', name, strlen(name));
}

static void write_size(sp_buffer *sql, const char *expression, const splitplan_column *column)
{
    (void)column;
    sp_buffer_printf(sql, "OCTET_LENGTH(%s)", expression);
}

/* A UNION takes its names from its first branch, and NULL yields to the type in the second. */
static void write_renamed_by_union(sp_buffer *sql, const char *list, const char *query,
                                   size_t count)
{
    sp_buffer_printf(sql, "SELECT %s FROM (SELECT", list);
    for (size_t i = 0; i < count; i++)
        sp_buffer_printf(sql, "%s NULL AS sp_c%zu", i > 0 ? "," : "", i);
    sp_buffer_printf(sql, " FROM DUAL WHERE 1=0 UNION ALL (%s)) sp_renamed", query);
}

// clang-format off
#define COMMON_MEMBERS                                    \
    .name = "mysql",                                      \
    .products = "MySQL|MariaDB",                          \
    .style = {.write_literal = sp_mysql_write_literal,    \
              .write_is_null = sp_mysql_write_is_null,    \
              .by_code_point = &(const sp_wrapping){"CAST(", " AS BINARY)"}, \
              .write_bucket = sp_mysql_write_bucket},     \
    .samples_short_blocks = true,                         \
    .no_table = " FROM DUAL",                             \
    .keep_order = " LIMIT 18446744073709551614",          \
    .prepare = sp_mysql_prepare,                          \
    .write_name = write_name,                             \
    .write_one_row = sp_write_limit_offset,               \
    .write_remainder = sp_write_mod_remainder,            \
    .find_table = sp_mysql_find_table,                    \
    .list_tables = sp_mysql_list_tables,                  \
    .semantics = &sp_mysql_semantics,                     \
    .seeks = sp_mysql_seeks,                              \
    .list_writers = sp_mysql_list_writers,                \
    .refine_columns = sp_mysql_refine_columns,            \
    .read_column = sp_mysql_read_column,                  \
    .read_known_column = sp_mysql_read_known_column,      \
    .reads_need_stored_columns = true,                    \
    .adapt_key = sp_mysql_adapt_key,                      \
    .write_size = write_size,                             \
    .sample = sp_mysql_sample,                            \
    .begin = sp_mysql_begin,                              \
    .predict_snapshot = sp_mysql_predict_snapshot,        \
    .identify_source = sp_mysql_identify_source,          \
    .check_snapshot = sp_mysql_check_snapshot,            \
    .end = sp_mysql_end,
// clang-format on

const sp_dialect sp_mysql_dialect = {.write_renamed = sp_write_renamed_by_with, COMMON_MEMBERS};

const sp_dialect sp_old_mysql_dialect = {
    .write_renamed = write_renamed_by_union, .renaming_copies = true, COMMON_MEMBERS};

#include "db/dialects/catalog.h"

#include "db/dialects/writing.h"
#include "sql/scan.h"

#include <string.h>

splitplan_status sp_table_new(const sp_connection *connection, sp_arena *arena, sp_table_name name,
                              sp_table **table, splitplan_error *error)
{
    const char *sql = sp_quote_table(connection, arena, name);
    *table = sp_arena_array(arena, 1, sizeof **table);
    if (!*table)
        return sp_out_of_memory(error);
    **table = (sp_table){.name = name, .sql = sql, .rows = -1, .bytes = -1};
    return SPLITPLAN_OK;
}

void sp_table_set_columns(sp_table *table, sp_arena *arena, const sp_rows *rows)
{
    sp_table_column *columns = sp_arena_array(arena, rows->row_count, sizeof *columns);
    if (!columns)
        return;
    for (size_t i = 0; i < rows->row_count; i++)
        columns[i] = (sp_table_column){.name = sp_rows_string(rows, i, 0),
                                       .not_null = sp_rows_flag(rows, i, 1),
                                       .is_invisible = sp_rows_flag(rows, i, 2)};
    table->columns = columns;
    table->column_count = rows->row_count;
}

static size_t end_of_index(const sp_rows *rows, size_t first)
{
    const char *id = sp_rows_string(rows, first, SP_INDEX_ID);
    size_t end = first + 1;
    while (end < rows->row_count && strcmp(sp_rows_string(rows, end, SP_INDEX_ID), id) == 0)
        end++;
    return end;
}

static sp_index read_index(const sp_rows *rows, size_t first, size_t end, const char **names)
{
    size_t count = 0;
    for (; first + count < end; count++) {
        names[count] = sp_rows_text(rows, first + count, SP_INDEX_COLUMN);
        if (!names[count])
            break;
    }
    const bool is_whole = first + count == end;
    const bool is_clustered = sp_rows_flag(rows, first, SP_INDEX_IS_CLUSTERED);
    return (sp_index){
        .columns = names,
        .column_count = count,
        .is_unique = is_whole && sp_rows_flag(rows, first, SP_INDEX_IS_UNIQUE),
        .is_primary = is_whole && sp_rows_flag(rows, first, SP_INDEX_IS_PRIMARY),
        .is_clustered = is_clustered,
        .follows_storage = is_clustered || sp_rows_flag(rows, first, SP_INDEX_FOLLOWS_STORAGE),
    };
}

void sp_table_set_indexes(sp_table *table, sp_arena *arena, const sp_rows *rows)
{
    sp_index *indexes = sp_arena_array(arena, rows->row_count, sizeof *indexes);
    const char **names = sp_arena_array(arena, rows->row_count, sizeof *names);
    if (!indexes || !names)
        return;
    table->indexes = indexes;
    table->index_count = 0;
    for (size_t first = 0, end = 0; first < rows->row_count; first = end) {
        end = end_of_index(rows, first);
        const sp_index index = read_index(rows, first, end, names + first);
        if (index.column_count > 0)
            indexes[table->index_count++] = index;
    }
}

const char *sp_view_query(const sp_connection *connection, sp_arena *arena, const char *sql)
{
    splitplan_error ignored;
    sp_span span;
    if (!sql || sp_scan(arena, &connection->syntax, sql, &span, &ignored) != SPLITPLAN_OK)
        return NULL;
    while (span.first < span.end && !sp_token_is(span.first, "as"))
        span.first += span.first->extent;
    return span.first < span.end ? span.first->text + span.first->size : NULL;
}

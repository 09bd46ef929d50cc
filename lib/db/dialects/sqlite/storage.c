/* Measuring, sampling and dividing a table by its rowids, which are seeks. */
#include "db/dialects/sqlite/sqlite.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_COUNTED_ROWS = 100000,
    MEASURED_ROWS = 32,
    ROW_OVERHEAD = 6
};

/*
 * CROSS JOIN keeps the segments in the outer loop. They come from a WITH query, which unlike a
 * derived table has no rowid to make the user's own "rowid" ambiguous.
 */
void sp_sqlite_join_segments(sp_buffer *sql, const char *list, size_t count, const char *start,
                             const char *from)
{
    sp_buffer_printf(
        sql,
        "WITH RECURSIVE sp_numbers (sp_segment) AS (SELECT 0 UNION ALL"
        " SELECT sp_segment + 1 FROM sp_numbers WHERE sp_segment + 1 < %zu),"
        " sp_segments (sp_segment, sp_start) AS (SELECT sp_segment, %s FROM sp_numbers)"
        " SELECT %s FROM sp_segments CROSS JOIN %s",
        count, start, list, from);
}

static splitplan_status measure_row(sp_connection *connection, sp_arena *arena,
                                    const sp_table *table, double *bytes, splitplan_error *error)
{
    const char **sizes = sp_arena_array(arena, table->column_count, sizeof *sizes);
    SP_TRY(sp_arena_check(arena, error));
    for (size_t i = 0; i < table->column_count; i++) {
        const char *column = sp_quote_name(connection->dialect, arena, table->columns[i].name);
        sizes[i] = sp_fill(arena, "coalesce(length(@), 0)", column);
    }
    sp_buffer sum = {0};
    sp_write_sum(&sum, sizes, table->column_count);
    sp_rows found;
    SP_TRY(sp_fetch_rows(connection, arena, &found, error,
                         "SELECT avg(sp_size) FROM (SELECT %s AS sp_size FROM %s LIMIT %d)",
                         sp_arena_take(arena, &sum), table->sql, MEASURED_ROWS));
    *bytes = sp_rows_number(&found, 0, 0) + (double)table->column_count + ROW_OVERHEAD;
    return SPLITPLAN_OK;
}

/* With no dense rowids, a table too long to count is taken to fill the file. */
splitplan_status sp_sqlite_measure(sp_connection *connection, sp_arena *arena, sp_table *table,
                                   splitplan_error *error)
{
    double row_bytes = 0;
    SP_TRY(measure_row(connection, arena, table, &row_bytes, error));
    table->block_key = table->address[0];
    if (table->block_key)
        SP_TRY(sp_measure_density(connection, arena, table, error));
    if (table->rows < 0) {
        sp_rows found;
        SP_TRY(sp_fetch_rows(connection, arena, &found, error,
                             "SELECT (SELECT count(*) FROM (SELECT 1 FROM %s LIMIT %d)),"
                             " (page_count - freelist_count) * page_size"
                             " FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
                             table->sql, MOST_COUNTED_ROWS));
        table->rows = sp_rows_number(&found, 0, 0);
        if (table->rows >= MOST_COUNTED_ROWS)
            table->rows = fmax(table->rows, sp_rows_number(&found, 0, 1) / row_bytes);
    }
    table->bytes = table->rows * row_bytes;
    return SPLITPLAN_OK;
}

static sp_sample_query sample_rowids(const sp_connection *connection, sp_arena *arena,
                                     const sp_sampling *sampling)
{
    const uint32_t threshold = sp_hash_threshold(sampling->fraction);
    const char *number =
        sp_arena_printf(arena, "%s & %" PRId64, sampling->table->address[0], INT64_MAX);
    const char *filter =
        sp_arena_printf(arena, "%s < %" PRIu32,
                        sp_hash_expression(connection, arena, number, sampling->seed), threshold);
    return sp_sample_where(arena, sampling, sampling->from, filter,
                           (double)threshold / SP_HASH_RANGE);
}

splitplan_status sp_sqlite_sample(sp_connection *connection, sp_arena *arena,
                                  const sp_sampling *sampling, sp_sample_query *query,
                                  splitplan_error *error)
{
    const sp_table *table = sampling->table;
    if (!table || table->address_count == 0)
        *query = sp_sample_by_position(connection, arena, sampling, "row_number() OVER ()");
    else if (table->blocks > 0 && sampling->fraction <= 0.25)
        *query = sp_sample_segments(connection, arena, sampling);
    else
        *query = sample_rowids(connection, arena, sampling);
    return sp_arena_check(arena, error);
}

splitplan_status sp_sqlite_divide_storage(sp_connection *connection, sp_arena *arena,
                                          const sp_table *table, size_t wanted,
                                          splitplan_bound **cuts, size_t *cut_count,
                                          splitplan_error *error)
{
    (void)connection;
    *cuts = sp_arena_array(arena, wanted, sizeof **cuts);
    *cut_count = 0;
    for (size_t i = 1; *cuts && i <= wanted; i++) {
        const int64_t offset = (int64_t)(table->blocks * (double)i / (double)(wanted + 1));
        if (offset > 0)
            sp_add_cut(arena, *cuts, cut_count,
                       sp_arena_printf(arena, "%" PRId64, table->first_block + offset),
                       SPLITPLAN_TYPE_INTEGER);
    }
    return sp_arena_check(arena, error);
}

/* The plan gives no sizes, so every scan counts as a large one. */
splitplan_status sp_sqlite_seeks(sp_connection *connection, const char *sql, bool *seeks,
                                 splitplan_error *error)
{
    sp_rows plan;
    SP_TRY(sp_fetch_rows(connection, sp_scratch(connection), &plan, error, "EXPLAIN QUERY PLAN %s",
                         sql));
    bool any_seek = false;
    bool any_scan = false;
    for (size_t i = 0; i < plan.row_count; i++) {
        const char *step = sp_rows_string(&plan, i, plan.column_count - 1);
        any_seek |= sp_starts_with(step, "SEARCH ");
        any_scan |= sp_starts_with(step, "SCAN ") && !sp_starts_with(step, "SCAN CONSTANT ROW");
    }
    *seeks = any_seek && !any_scan;
    return SPLITPLAN_OK;
}

#include "db/dialects/segments.h"

#include "db/dialects/sampling.h"
#include "db/dialects/statements.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    PROBES = 256,
    PROBE_LENGTH = 16,
    MOST_INTEGERS_PER_ROW = 8 /* in a dense table */
};

/* Few enough rows for a segment's start to be worked out in 64 bits, and in a double. */
#define WIDEST_DENSE_SPAN 1e11

/* From each stretch of `slots` segments of `length` integers, one segment. */
typedef struct layout {
    double length;
    double slots;
    uint32_t seed;
} layout;

static void write_segments(sp_buffer *sql, const sp_connection *connection, sp_arena *arena,
                           sp_segment_method method, layout segments, const sp_sampling *sampling)
{
    const sp_table *table = sampling->table;
    const double stretch = segments.length * segments.slots;
    sp_buffer start = {0};
    sp_buffer_printf(&start, "%" PRId64 " + sp_segment * %.0f + %.0f * ", table->first_block,
                     stretch, segments.length);
    connection->dialect->write_remainder(
        &start, sp_hash_expression(connection, arena, "sp_segment", segments.seed),
        sp_arena_printf(arena, "%.0f", segments.slots));
    method.write_join(sql, sampling->select_list, (size_t)ceil(table->blocks / stretch),
                      sp_arena_take(arena, &start), sampling->from);
    if (segments.length > 1)
        sp_buffer_printf(sql, " WHERE %s BETWEEN sp_start AND sp_start + %.0f", method.integer,
                         segments.length - 1);
    else
        sp_buffer_printf(sql, " WHERE %s = sp_start", method.integer);
}

splitplan_status sp_measure_density(sp_connection *connection, sp_arena *arena,
                                    sp_segment_method method, sp_table *table,
                                    splitplan_error *error)
{
    sp_rows found;
    SP_TRY(sp_try_fetch_rows(connection, arena, &found, error,
                             "SELECT (SELECT MIN(%s) FROM %s), (SELECT MAX(%s) FROM %s)",
                             method.integer, table->sql, method.integer, table->sql));
    const int64_t first = strtoll(sp_rows_string(&found, 0, 0), NULL, 10);
    const int64_t last = strtoll(sp_rows_string(&found, 0, 1), NULL, 10);
    const double span = (double)((uint64_t)last - (uint64_t)first) + 1;
    if (span > WIDEST_DENSE_SPAN || last > INT64_MAX / 2)
        return SPLITPLAN_OK;
    table->first_block = first;
    table->blocks = span;

    const layout probes = {PROBE_LENGTH, ceil(span / (PROBES * PROBE_LENGTH)), 0};
    const sp_sampling counting = {.select_list = "COUNT(*)", .from = table->sql, .table = table};
    sp_buffer sql = {0};
    write_segments(&sql, connection, arena, method, probes, &counting);
    SP_TRY(sp_try_fetch_rows(connection, arena, &found, error, "%s", sp_arena_take(arena, &sql)));
    const double rows = sp_rows_number(&found, 0, 0) * probes.slots;
    if (rows * MOST_INTEGERS_PER_ROW >= span)
        table->rows = fmin(rows, span);
    else
        table->blocks = 0;
    return SPLITPLAN_OK;
}

/* CASE keeps the source's condition from choosing an index, which would be scanned for each
 * segment. */
sp_sample_query sp_sample_segments(const sp_connection *connection, sp_arena *arena,
                                   sp_segment_method method, const sp_sampling *sampling)
{
    const double slots = floor(1 / sampling->fraction);
    const double places = fmax((double)sampling->least_blocks, 1);
    const layout segments = {fmax(floor(sampling->table->blocks / slots / places), 1), slots,
                             sampling->seed};
    sp_sampling sided = *sampling;
    sided.select_list = sp_arena_printf(
        arena, "%s, sp_segment, CASE sp_segment & 1 WHEN 0 THEN 1 ELSE -1 END AS sp_side",
        sampling->select_list);

    sp_buffer sql = {0};
    write_segments(&sql, connection, arena, method, segments, &sided);
    if (sampling->where)
        sp_buffer_printf(&sql, " AND CASE WHEN %s THEN 1 END", sampling->where);
    return (sp_sample_query){sp_arena_take(arena, &sql), 1 / slots, true};
}

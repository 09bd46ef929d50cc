/* A grid from one query. The sample stays on the server, and only the points come back. */
#include "planner/points.h"
#include "source/ask.h"
#include "source/order.h"

/* The columns that follow the key's values. */
enum {
    POSITION,
    RANK,
    ROWS,
    LEAN,
    BYTES_THROUGH,
    OWN_BYTES,
    BYTES,
    SQUARES,
    SQUARES_BEFORE,
    LABEL
};

static void write_windows(sp_source *source, const sp_grid_request *request, const sp_key *key,
                          const sp_sample_query *sample, sp_buffer *sql)
{
    sp_buffer text = {0};
    sp_buffer_add(&text, "OVER (ORDER BY ");
    sp_write_sort(&text, source->dialect, key, key->count);
    sp_buffer_add(&text, " ROWS UNBOUNDED PRECEDING)");
    const char *running = sp_arena_take(&source->arena, &text);

    sp_buffer_add(sql, "SELECT ");
    sp_write_key_list(sql, key);
    const char *count = source->connection->count_rows;
    sp_buffer_printf(sql, ", %s %s AS sp_through, %s OVER () AS sp_rows", count, running, count);
    if (request->ranked_parts > 0) {
        sp_buffer_add(sql, ", RANK() OVER (ORDER BY ");
        sp_write_sort(sql, source->dialect, key, request->ranked_parts);
        sp_buffer_add(sql, ") AS sp_rank");
    }
    if (sample->by_blocks)
        sp_buffer_printf(sql, ", SUM(sp_side) %s AS sp_lean", running);
    if (request->weight)
        sp_buffer_printf(sql, ", sp_w, SUM(sp_w) %s AS sp_w_through, SUM(sp_w) OVER () AS sp_bytes",
                         running);
    if (request->weight)
        sp_buffer_add(sql, ", SUM(1e0 * sp_w * sp_w) OVER () AS sp_squares");
    if (request->by_weight)
        sp_buffer_printf(sql, ", SUM(1e0 * sp_w * sp_w) %s AS sp_squares_through", running);
    sp_buffer_printf(sql, " FROM (%s) sp_sample", sample->sql);
}

static void write_point_condition(sp_source *source, const sp_grid_request *request, sp_buffer *sql)
{
    const size_t points = request->points;
    sp_arena *arena = &source->arena;
    if (request->by_weight) {
        source->dialect->write_remainder(
            sql, sp_arena_printf(arena, "((sp_w_through - 1) * %zu)", points), "sp_bytes");
        sp_buffer_printf(sql, " < sp_w * %zu", points);
    } else {
        source->dialect->write_remainder(
            sql, sp_arena_printf(arena, "((sp_through - 1) * %zu)", points), "sp_rows");
        sp_buffer_printf(sql, " < %zu", points);
    }
}

static void write_grid(sp_source *source, const sp_grid_request *request,
                       const sp_sample_query *sample, sp_buffer *sql)
{
    const sp_key key = sp_key_by_alias(&source->arena, &request->order->key);
    sp_buffer_add(sql, "SELECT ");
    sp_write_key_values(sql, request->order);
    sp_buffer_printf(sql, ", sp_through - 1, %s - 1, sp_rows, %s, %s, %s, %s, ",
                     request->ranked_parts > 0 ? "sp_rank" : "sp_through",
                     sample->by_blocks ? "sp_lean" : "0",
                     request->weight ? "sp_w_through + 0, sp_w + 0, sp_bytes + 0" : "0, 0, 0",
                     request->weight ? "sp_squares" : "0",
                     request->by_weight ? "sp_squares_through - 1e0 * sp_w * sp_w" : "0");
    sp_write_label(sql, &source->dialect->style, &key, request->marks, request->mark_count);
    sp_buffer_add(sql, " FROM (");
    write_windows(source, request, &key, sample, sql);
    sp_buffer_add(sql, ") sp_sorted WHERE ");
    write_point_condition(source, request, sql);
    sp_buffer_add(sql, " ORDER BY sp_through");
}

splitplan_status sp_take_points_by_windows(sp_source *source, const sp_grid_request *request,
                                           const sp_sample_query *sample, sp_grid *grid,
                                           splitplan_error *error)
{
    sp_buffer sql = {0};
    sp_rows rows;
    write_grid(source, request, sample, &sql);
    SP_TRY(sp_ask(source, &sql, &rows, error));

    const size_t at = request->order->key.count;
    grid->points = sp_arena_array(&source->arena, rows.row_count, sizeof *grid->points);
    grid->rows = sp_rows_number(&rows, 0, at + ROWS);
    grid->bytes = sp_rows_number(&rows, 0, at + BYTES);
    grid->squares = sp_rows_number(&rows, 0, at + SQUARES);
    for (size_t row = 0; grid->points && row < rows.row_count; row++) {
        splitplan_bound key;
        SP_TRY(sp_read_key_values(source, request->order, &rows.values[row * rows.column_count],
                                  &key, error));
        const size_t label = (size_t)sp_rows_number(&rows, row, at + LABEL);
        grid->points[grid->count++] = (sp_point){
            .key = key,
            .position = sp_rows_number(&rows, row, at + POSITION),
            .rank = sp_rows_number(&rows, row, at + RANK),
            .bytes = sp_rows_number(&rows, row, at + BYTES_THROUGH) -
                     sp_rows_number(&rows, row, at + OWN_BYTES),
            .squares = sp_rows_number(&rows, row, at + SQUARES_BEFORE),
            .lean = sp_rows_number(&rows, row, at + LEAN),
            .label = label < request->mark_count ? label : request->mark_count,
        };
    }
    return sp_arena_check(&source->arena, error);
}

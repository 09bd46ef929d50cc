/* A sample from one query. The sample stays on the server, and only the quantiles come back. */
#include "planner/sampler.h"
#include "source/order.h"

/* The columns that follow the key's values. */
enum {
    POSITION,
    RANK,
    ROWS,
    DRIFT,
    BYTES_THROUGH,
    OWN_BYTES,
    BYTES,
    SQUARES,
    SQUARES_BEFORE,
    LABEL
};

static void write_windows(sp_rowset *set, const sp_sample_request *request, const sp_key *key,
                          const sp_sample_query *query, sp_buffer *sql)
{
    sp_buffer text = {0};
    sp_buffer_add(&text, "OVER (ORDER BY ");
    sp_write_sort(&text, set->dialect, key, key->count);
    sp_buffer_add(&text, " ROWS UNBOUNDED PRECEDING)");
    const char *running = sp_arena_take(set->arena, &text);

    sp_buffer_add(sql, "SELECT ");
    sp_buffer_add(sql, sp_key_list(set, key));
    const char *count = set->connection->count_rows;
    sp_buffer_printf(sql, ", %s %s AS sp_through, %s OVER () AS sp_rows", count, running, count);
    if (request->ranked_parts > 0) {
        sp_buffer_add(sql, ", RANK() OVER (ORDER BY ");
        sp_write_sort(sql, set->dialect, key, request->ranked_parts);
        sp_buffer_add(sql, ") AS sp_rank");
    }
    if (query->by_blocks)
        sp_buffer_printf(sql, ", SUM(sp_side) %s AS sp_drift", running);
    if (request->weight)
        sp_buffer_printf(sql, ", sp_w, SUM(sp_w) %s AS sp_w_through, SUM(sp_w) OVER () AS sp_bytes",
                         running);
    if (request->weight)
        sp_buffer_add(sql, ", SUM(1e0 * sp_w * sp_w) OVER () AS sp_squares");
    if (request->by_weight)
        sp_buffer_printf(sql, ", SUM(1e0 * sp_w * sp_w) %s AS sp_squares_through", running);
    sp_buffer_printf(sql, " FROM (%s) sp_sample", query->sql);
}

static void write_quantile_condition(sp_rowset *set, const sp_sample_request *request,
                                     sp_buffer *sql)
{
    const size_t quantiles = request->quantiles;
    sp_arena *arena = set->arena;
    if (request->by_weight) {
        set->dialect->write_remainder(
            sql, sp_arena_printf(arena, "((sp_w_through - 1) * %zu)", quantiles), "sp_bytes");
        sp_buffer_printf(sql, " < sp_w * %zu", quantiles);
    } else {
        set->dialect->write_remainder(
            sql, sp_arena_printf(arena, "((sp_through - 1) * %zu)", quantiles), "sp_rows");
        sp_buffer_printf(sql, " < %zu", quantiles);
    }
}

static void write_sample(sp_rowset *set, const sp_sample_request *request,
                         const sp_sample_query *query, sp_buffer *sql)
{
    const sp_key key = sp_key_by_alias(set->arena, &request->order->key);
    sp_buffer_add(sql, "SELECT ");
    sp_write_key_values(sql, request->order);
    sp_buffer_printf(sql, ", sp_through - 1, %s - 1, sp_rows, %s, %s, %s, %s, ",
                     request->ranked_parts > 0 ? "sp_rank" : "sp_through",
                     query->by_blocks ? "sp_drift" : "0",
                     request->weight ? "sp_w_through + 0, sp_w + 0, sp_bytes + 0" : "0, 0, 0",
                     request->weight ? "sp_squares" : "0",
                     request->by_weight ? "sp_squares_through - 1e0 * sp_w * sp_w" : "0");
    sp_write_label(sql, &set->dialect->style, &key, request->boundaries, request->boundary_count);
    sp_buffer_add(sql, " FROM (");
    write_windows(set, request, &key, query, sql);
    sp_buffer_add(sql, ") sp_sorted WHERE ");
    write_quantile_condition(set, request, sql);
    sp_buffer_add(sql, " ORDER BY sp_through");
}

splitplan_status sp_take_quantiles_by_windows(sp_rowset *set, const sp_sample_request *request,
                                              const sp_sample_query *query, sp_sample *sample,
                                              splitplan_error *error)
{
    sp_buffer sql = {0};
    sp_rows rows;
    write_sample(set, request, query, &sql);
    SP_TRY(sp_run_query(set, &sql, &rows, error));

    const size_t at = request->order->key.count;
    sample->quantiles = sp_arena_array(set->arena, rows.row_count, sizeof *sample->quantiles);
    sample->rows = sp_rows_number(&rows, 0, at + ROWS);
    sample->bytes = sp_rows_number(&rows, 0, at + BYTES);
    sample->squares = sp_rows_number(&rows, 0, at + SQUARES);
    for (size_t row = 0; sample->quantiles && row < rows.row_count; row++) {
        splitplan_bound key;
        SP_TRY(sp_read_key_values(set, request->order, &rows.values[row * rows.column_count], &key,
                                  error));
        const size_t label = (size_t)sp_rows_number(&rows, row, at + LABEL);
        sample->quantiles[sample->count++] = (sp_quantile){
            .key = key,
            .position = sp_rows_number(&rows, row, at + POSITION),
            .rank = sp_rows_number(&rows, row, at + RANK),
            .bytes = sp_rows_number(&rows, row, at + BYTES_THROUGH) -
                     sp_rows_number(&rows, row, at + OWN_BYTES),
            .squares = sp_rows_number(&rows, row, at + SQUARES_BEFORE),
            .drift = sp_rows_number(&rows, row, at + DRIFT),
            .label = label < request->boundary_count ? label : request->boundary_count,
        };
    }
    return sp_arena_check(set->arena, error);
}

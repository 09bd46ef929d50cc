#include "planner/estimate.h"

#include "source/ask.h"

#include <math.h>

enum {
    DEFAULT_ROW_BYTES = 128
};

void sp_estimate_split(const sp_source *source, const sp_grid *grid, double rows, double bytes,
                       double blur, splitplan_split *split)
{
    /* Two more rows keep the interval honest for a range in which the sample saw few or none. */
    const double variance = grid->design_effect * (rows + 2) * fmax(0, 1 - grid->fraction);
    const double margin = grid->deviations * sqrt(variance) + grid->blur + blur;
    split->estimated_rows = llround(rows / grid->fraction);
    split->estimated_low = llround(fmax(0, rows - margin) / grid->fraction);
    split->estimated_high = llround((rows + margin) / grid->fraction);

    const sp_table *table = sp_base_table(source);
    double row_bytes = DEFAULT_ROW_BYTES;
    if (table && table->rows > 0 && table->bytes > 0)
        row_bytes = table->bytes / table->rows;
    split->estimated_bytes = llround((grid->bytes > 0 ? bytes : rows * row_bytes) / grid->fraction);
}

void sp_estimate_marked(const sp_source *source, const sp_grid *grid, splitplan_split *splits,
                        size_t count)
{
    /* A point stands for the rows back to the one before it, so a stray first key counts once. */
    const double blur = grid->count > 0 ? ceil(grid->rows / (double)grid->count) - 1 : 0;
    double rows_before = 0;
    double bytes_before = 0;
    size_t next = 0;
    for (size_t split = 0; split < count; split++) {
        while (next < grid->count && grid->points[next].label <= split)
            next++;
        const bool is_rest = next == grid->count;
        const sp_point *last = next > 0 ? &grid->points[next - 1] : &(sp_point){.position = -1};
        const double rows = is_rest ? grid->rows : last->position + 1;
        const double bytes = is_rest ? grid->bytes : last->bytes;
        sp_estimate_split(source, grid, rows - rows_before, bytes - bytes_before, blur,
                          &splits[split]);
        rows_before = rows;
        bytes_before = bytes;
    }
}

splitplan_status sp_count_splits(sp_source *source, const sp_key *key, const splitplan_bound *cuts,
                                 splitplan_split *splits, size_t count, splitplan_error *error)
{
    sp_buffer sql = {0};
    sp_write_label(&sql, &source->dialect->style, key, cuts, count - 1);
    sp_buffer_add(&sql, " AS sp_label");
    const char *label = sp_arena_take(&source->arena, &sql);
    sp_buffer_printf(&sql, "SELECT sp_label, %s FROM (", source->connection->count_rows);
    sp_source_write_select(source, label, NULL, &sql);
    sp_buffer_add(&sql, ") sp_labelled GROUP BY sp_label");

    sp_rows rows;
    SP_TRY(sp_ask(source, &sql, &rows, error));
    for (size_t i = 0; i < count; i++)
        splits[i].rows = 0;
    source->rows = 0;
    for (size_t row = 0; row < rows.row_count; row++) {
        const size_t split = (size_t)sp_rows_number(&rows, row, 0);
        if (split < count)
            splits[split].rows = (int64_t)sp_rows_number(&rows, row, 1);
        source->rows += sp_rows_number(&rows, row, 1);
    }
    return SPLITPLAN_OK;
}

/* How many rows each split holds: estimated from a sample, or counted. */
#include "planner/planning.h"

#include <math.h>

enum {
    DEFAULT_ROW_BYTES = 128
};

void sp_estimate_split(const sp_rowset *set, const sp_sample *sample, double rows, double bytes,
                       double error_rows, splitplan_split *split)
{
    /* Two more rows keep the interval honest for a range in which the sample saw few or none. */
    const double variance = sample->design_effect * (rows + 2) * fmax(0, 1 - sample->fraction);
    const double margin = sample->deviations * sqrt(variance) + sample->error_rows + error_rows;
    split->estimated_rows = llround(rows / sample->fraction);
    split->estimated_low = llround(fmax(0, rows - margin) / sample->fraction);
    split->estimated_high = llround((rows + margin) / sample->fraction);

    const sp_table *table = sp_base_table(set);
    double row_bytes = DEFAULT_ROW_BYTES;
    if (table && table->rows > 0 && table->bytes > 0)
        row_bytes = table->bytes / table->rows;
    split->estimated_bytes =
        llround((sample->bytes > 0 ? bytes : rows * row_bytes) / sample->fraction);
}

void sp_estimate_between_boundaries(const sp_rowset *set, const sp_sample *sample,
                                    splitplan_split *splits, size_t count)
{
    /* A quantile stands for the rows since the one before, so a stray first key counts once. */
    const double error_rows =
        sample->count > 0 ? ceil(sample->rows / (double)sample->count) - 1 : 0;
    double rows_before = 0;
    double bytes_before = 0;
    size_t next = 0;
    for (size_t split = 0; split < count; split++) {
        while (next < sample->count && sample->quantiles[next].label <= split)
            next++;
        const bool is_rest = next == sample->count;
        const sp_quantile *last =
            next > 0 ? &sample->quantiles[next - 1] : &(sp_quantile){.position = -1};
        const double rows = is_rest ? sample->rows : last->position + 1;
        const double bytes = is_rest ? sample->bytes : last->bytes;
        sp_estimate_split(set, sample, rows - rows_before, bytes - bytes_before, error_rows,
                          &splits[split]);
        rows_before = rows;
        bytes_before = bytes;
    }
}

void sp_take_counts(sp_rowset *set, const sp_rows *counts, splitplan_split *splits, size_t count)
{
    for (size_t row = 0; row < counts->row_count; row++) {
        const size_t split = (size_t)sp_rows_number(counts, row, 0);
        if (split < count)
            splits[split].rows = (int64_t)sp_rows_number(counts, row, 1);
        set->count += sp_rows_number(counts, row, 1);
    }
}

splitplan_status sp_count_splits(sp_rowset *set, const sp_key *key, const splitplan_bound *cuts,
                                 splitplan_split *splits, size_t count, splitplan_error *error)
{
    const char *label =
        sp_arena_printf(set->arena, "%s AS sp_label", sp_label_sql(set, key, cuts, count - 1));
    sp_rows rows;
    SP_TRY(sp_run_query(set, &rows, error,
                        "SELECT sp_label, %s FROM (%s) sp_labelled GROUP BY sp_label",
                        set->connection->count_rows, sp_select_sql(set, label, NULL)));
    for (size_t i = 0; i < count; i++)
        splits[i].rows = 0;
    set->count = 0;
    sp_take_counts(set, &rows, splits, count);
    return SPLITPLAN_OK;
}

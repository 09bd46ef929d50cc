/*
 * Rows that were taken together from one place in storage may be alike: the key may follow storage,
 * come in batches or repeat with a period, and pages may differ in how many rows they hold. Two
 * neighbouring runs are two independent draws, so the square of the difference between what they
 * give to a range estimates their variance, whatever its cause. Each range is measured by itself.
 */
#include "planner/sampler.h"
#include "source/order.h"

#include <math.h>

/* The columns of the query, which has a row for each range. */
enum {
    RANGE_ROWS,
    ROW_SQUARES,
    MOST_ROWS,
    BYTE_SQUARES,
    MOST_BYTES
};

/* The first quantile of one of the request's equal ranges, or the end of the quantiles. */
static size_t range_start(const sp_sample_request *request, const sp_sample *sample, size_t range)
{
    const double share = (double)range / (double)request->ranges;
    size_t low = 0;
    for (size_t high = sample->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const sp_quantile *quantile = &sample->quantiles[middle];
        if (request->by_weight ? quantile->bytes < share * sample->bytes
                               : quantile->position < share * sample->rows)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A range's variance in bytes, over what it would be if all rows were of one size. */
static double byte_effect(const sp_sample_request *request, const sp_sample *sample,
                          double variance)
{
    return variance * (double)request->ranges * sample->rows / (sample->bytes * sample->bytes);
}

void sp_measure_weights(const sp_sample_request *request, sp_sample *sample)
{
    sample->weight_effect = 1;
    if (sample->bytes <= 0)
        return;
    double worst = sample->squares / (double)request->ranges;
    double before = 0;
    for (size_t range = 1; request->by_weight && range <= request->ranges; range++) {
        const size_t end = range_start(request, sample, range);
        const double through =
            end < sample->count ? sample->quantiles[end].squares : sample->squares;
        worst = fmax(worst, through - before);
        before = through;
    }
    sample->weight_effect = fmax(1, byte_effect(request, sample, worst));
}

static void write_range_label(sp_rowset *set, const sp_sample_request *request,
                              const sp_sample *sample, sp_buffer *sql)
{
    const sp_key key = sp_key_by_alias(set->arena, &request->order->key);
    if (request->splits_at_boundaries) {
        sp_write_label(sql, &set->dialect->style, &key, request->boundaries,
                       request->boundary_count);
        return;
    }
    splitplan_bound *cuts = sp_arena_array(set->arena, request->ranges, sizeof *cuts);
    size_t count = 0;
    for (size_t range = 1; cuts && range < request->ranges; range++) {
        const size_t start = range_start(request, sample, range);
        if (start == sample->count)
            break;
        /* A cut that needs no tie-breaker is much quicker for the server to compare with. */
        const sp_quantile *quantile = &sample->quantiles[start];
        const bool is_in_large_group =
            quantile->position - quantile->rank > sample->rows / (double)request->ranges / 10;
        cuts[count++] = (splitplan_bound){
            quantile->key.values, is_in_large_group ? quantile->key.count : sample->ranked_parts};
    }
    sp_write_label(sql, &set->dialect->style, &key, cuts, count);
}

static void write_differences(sp_rowset *set, const sp_sample_request *request,
                              const sp_sample_query *query, const sp_sample *sample, sp_buffer *sql)
{
    const bool weighs = request->by_weight;
    sp_buffer_printf(sql,
                     "SELECT SUM(sp_n), SUM(1e0 * sp_d * sp_d), MAX(sp_n)%s"
                     " FROM (SELECT sp_range, COUNT(*) AS sp_n, SUM(sp_side) AS sp_d%s"
                     " FROM (SELECT sp_side, %ssp_run - ",
                     weighs ? ", SUM(1e0 * sp_dw * sp_dw), MAX(sp_nw)" : "",
                     weighs ? ", SUM(sp_w) AS sp_nw, SUM(sp_side * sp_w) AS sp_dw" : "",
                     weighs ? "sp_w, " : "");
    set->dialect->write_remainder(sql, "sp_run", "2");
    sp_buffer_add(sql, " AS sp_pair, ");
    write_range_label(set, request, sample, sql);
    sp_buffer_printf(sql,
                     " AS sp_range FROM (%s) sp_sample) sp_labelled"
                     " GROUP BY sp_range, sp_pair) sp_pairs GROUP BY sp_range",
                     query->sql);
}

/*
 * An end of a range that falls between two pairs shows in no difference, so each end is allowed the
 * most that one run, which is half a pair, can vary: a quarter of its square.
 */
static double variance_of(const sp_rows *ranges, size_t range, size_t squares, size_t most)
{
    const double run = sp_rows_number(ranges, range, most) / 2;
    return sp_rows_number(ranges, range, squares) + run * run / 2;
}

splitplan_status sp_measure_blocks(sp_rowset *set, const sp_sample_request *request,
                                   const sp_sample_query *query, sp_sample *sample,
                                   splitplan_error *error)
{
    if (sample->count == 0 || sample->fraction >= 1)
        return sp_arena_check(set->arena, error);
    sp_buffer sql = {0};
    sp_rows ranges;
    write_differences(set, request, query, sample, &sql);
    SP_TRY(sp_run_query(set, &sql, &ranges, error));

    /* `risk` adds up the ranges' chances of straying, each of which is exp(-exponent / effect). */
    const double exponent = sample->deviations * sample->deviations / 2;
    const double unseen = 1 - sample->fraction;
    double risk = 0;
    for (size_t i = 0; i < ranges.row_count; i++) {
        const double row_effect = variance_of(&ranges, i, ROW_SQUARES, MOST_ROWS) / unseen /
                                  fmax(sp_rows_number(&ranges, i, RANGE_ROWS), 1);
        const double byte_variance = variance_of(&ranges, i, BYTE_SQUARES, MOST_BYTES) / unseen;
        const double effect =
            request->by_weight ? byte_effect(request, sample, byte_variance) / sample->weight_effect
                               : row_effect;
        sample->design_effect = fmax(sample->design_effect, row_effect);
        risk += exp(-exponent / fmax(effect, 1));
    }
    if (ranges.row_count > 0)
        sample->block_effect = -exponent / log(risk / (double)ranges.row_count);
    return SPLITPLAN_OK;
}

/*
 * A range's count in a sample of independent rows is off by about its square root, which gives the
 * size of the sample. A sample by blocks is cheaper, and its real variance is measured. If that, or
 * a selective WHERE, shows the sample to be too small, it is taken again from more places.
 *
 * A key that follows storage needs only one row from each run. The runs are dealt to two sides in
 * turn, and the sides then alternate all the way up the order. Where so small a sample is cheap, it
 * is tried first.
 */
#include "planner/sample.h"

#include "db/dialects/sampling.h"
#include "planner/points.h"
#include "planner/variance.h"
#include "source/ask.h"
#include "source/order.h"

#include <math.h>

enum {
    ROWS_WORTH_SAMPLING = 50000,
    LEAST_SAMPLED_ROWS = 10000, /* fewer would save nothing worth their wide intervals */
    MOST_BLOCKS = 1000000000,
    MOST_ATTEMPTS = 4,
    LEAST_SHORTENING = 32, /* which takes a run at the default tolerance to about one row */
    BLOCKS_IN_TOLERANCE = 10,
    WORTHWHILE_SAVING = 4
};

/* A sample may fall this far short of the rows needed, since a second draw doubles the time. */
static const double LEAST_SHARE_OF_NEED = 0.8;

/* Below this effect on the variance, more rows are a cheaper cure than shorter runs. */
static const double NOTABLE_EFFECT = 2;

/* The standard deviations that no range's count strays by, in about 999 samples out of 1,000. */
static double deviations(const sp_grid_request *request)
{
    return sqrt(2 * log(200 * (double)request->ranges));
}

/* The independent rows that put so many deviations within the tolerance. */
static double rows_needed(const sp_grid_request *request)
{
    const double rows = (double)request->ranges * pow(deviations(request) / request->tolerance, 2);
    return request->is_rough ? rows : fmax(rows, LEAST_SAMPLED_ROWS);
}

/*
 * Where the key follows storage, a cut can be off by the stretch that one block stands for. Members
 * of a table share their addresses, so the blocks at one address count as one on that key.
 */
static double blocks_needed(const sp_source *source, const sp_grid_request *request)
{
    const sp_table *table = source->shape.table;
    const double blocks = (double)request->ranges * BLOCKS_IN_TOLERANCE / request->tolerance;
    if (table && table->extent_count > 1 && request->order->key.parts[0].is_address)
        return blocks * table->blocks / fmax(sp_longest_extent(table), 1);
    return blocks;
}

static double fraction_for(double needed, double source_rows)
{
    const bool worthwhile = source_rows > ROWS_WORTH_SAMPLING && source_rows > 1.5 * needed;
    return worthwhile ? needed / (source_rows + needed) : 1;
}

static splitplan_status write_sample(sp_source *source, const sp_grid_request *request,
                                     double fraction, double effort, sp_sample_query *query,
                                     splitplan_error *error)
{
    const sp_shape *shape = &source->shape;
    sp_buffer text = {0};
    sp_write_key_list(&text, &request->order->key);
    if (request->weight)
        sp_buffer_printf(&text, ", %s AS sp_w", request->weight);
    if (fraction >= 1)
        sp_buffer_add(&text, ", 0 AS sp_side");
    const char *list = sp_arena_take(&source->arena, &text);

    if (fraction >= 1) {
        sp_source_write_select(source, list, request->condition, &text);
        *query = (sp_sample_query){.sql = sp_arena_take(&source->arena, &text), .fraction = 1};
        return sp_arena_check(&source->arena, error);
    }
    const sp_sampling sampling = {
        .select_list = list,
        .from = shape->from,
        .where = shape->where,
        .table = shape->table,
        .alias = shape->alias,
        .fraction = fraction,
        .least_blocks = (size_t)fmin(effort * blocks_needed(source, request), MOST_BLOCKS),
        .seed = (uint32_t)source->config->plan.seed};
    SP_TRY(sp_arena_check(&source->arena, error));
    return source->dialect->sample(source->connection, &source->arena, &sampling, query, error);
}

static splitplan_status take_sample(sp_source *source, const sp_grid_request *request,
                                    const sp_sample_query *sample, sp_grid *grid,
                                    splitplan_error *error)
{
    *grid = (sp_grid){.ranked_parts = request->ranked_parts > 0 ? request->ranked_parts
                                                                : request->order->key.count,
                      .fraction = sample->fraction,
                      .design_effect = 1,
                      .block_effect = 1,
                      .deviations = deviations(request)};
    SP_TRY(source->connection->lacks_windows
               ? sp_take_points_by_streaming(source, request, sample, grid, error)
               : sp_take_points_by_windows(source, request, sample, grid, error));
    sp_measure_weights(request, grid);
    return SPLITPLAN_OK;
}

static splitplan_status guess_rows(sp_source *source, double *rows, splitplan_error *error)
{
    const sp_table *table = sp_base_table(source);
    if (source->rows >= 0 || !table || table->rows < 0)
        return sp_count_rows(source, rows, error);
    *rows = table->rows;
    return SPLITPLAN_OK;
}

static double widest_lean(const sp_grid *grid)
{
    double least = 0;
    double most = 0;
    for (size_t i = 0; i < grid->count; i++) {
        least = fmin(least, grid->points[i].lean);
        most = fmax(most, grid->points[i].lean);
    }
    return most - least;
}

/* Sets `*suffices` if one row from each block shows that the key follows storage. */
static splitplan_status try_single_rows(sp_source *source, const sp_grid_request *request,
                                        double source_rows, sp_grid *grid, bool *suffices,
                                        splitplan_error *error)
{
    const double blocks = blocks_needed(source, request);
    sp_sample_query sample;
    SP_TRY(write_sample(source, request, blocks / source_rows, 1, &sample, error));
    if (!sample.by_blocks)
        return SPLITPLAN_OK;
    SP_TRY(take_sample(source, request, &sample, grid, error));

    grid->blur = widest_lean(grid) + 1;
    grid->design_effect = 0;
    *suffices = grid->rows > 0.9 * blocks && grid->blur <= BLOCKS_IN_TOLERANCE / 2.0 &&
                grid->weight_effect < NOTABLE_EFFECT;
    return SPLITPLAN_OK;
}

/* The share of the source that gives the rows needed, if their variance is `effect` times more. */
static double fraction_after(const sp_grid_request *request, const sp_grid *grid, double effect)
{
    const double needed =
        rows_needed(request) * effect * (request->by_weight ? grid->weight_effect : 1);
    return fraction_for(needed, (grid->rows + 1) / grid->fraction);
}

/* The last attempt takes rows one by one, which no layout of the storage can defeat. */
static splitplan_status sample_until_enough(sp_source *source, const sp_grid_request *request,
                                            double fraction, sp_grid *grid, splitplan_error *error)
{
    double effort = 1;
    for (int attempt = 1;; attempt++) {
        sp_sample_query sample;
        SP_TRY(write_sample(source, request, fraction,
                            attempt < MOST_ATTEMPTS ? effort : MOST_BLOCKS, &sample, error));
        SP_TRY(take_sample(source, request, &sample, grid, error));
        if (sample.by_blocks && !request->is_rough)
            SP_TRY(sp_measure_blocks(source, request, &sample, grid, error));
        const double effect = grid->block_effect;
        if (grid->fraction >= 1 || fraction >= 1 || attempt == MOST_ATTEMPTS ||
            fraction_after(request, grid, LEAST_SHARE_OF_NEED * effect) <= grid->fraction)
            return SPLITPLAN_OK;

        const bool shortens_runs = effect > NOTABLE_EFFECT;
        effort *= shortens_runs ? fmax(effect, LEAST_SHORTENING) : effect;
        fraction = fraction_after(request, grid, shortens_runs ? 1 : effect);
    }
}

splitplan_status sp_sample_grid(sp_source *source, const sp_grid_request *request, sp_grid *grid,
                                splitplan_error *error)
{
    double source_rows = 0;
    if (request->tolerance > 0)
        SP_TRY(guess_rows(source, &source_rows, error));
    const double fraction = source_rows > 0 ? fraction_for(rows_needed(request), source_rows) : 1;

    bool suffices = false;
    if (fraction < 1 && source->dialect->samples_short_runs && !request->by_weight &&
        blocks_needed(source, request) * WORTHWHILE_SAVING < fraction * source_rows)
        SP_TRY(try_single_rows(source, request, source_rows, grid, &suffices, error));
    return suffices ? SPLITPLAN_OK : sample_until_enough(source, request, fraction, grid, error);
}

/* Dividing the read into ranges. The cuts between ranges are confirmed just as a plan's are. */
#include "planner/access.h"
#include "source/ask.h"
#include "source/order.h"

#include <math.h>

enum {
    STEPS_A_CONNECTION = 32,
    MOST_STEPS = 65536,
    MOST_ASKED_SCANS = 64,
    FEWEST_COLUMNS_IN_A_LIMIT = 1000 /* every server returns fewer than this */
};

static const double SMALLEST_STEP_BYTES = 512e3;
static const double LARGEST_STEP_BYTES = 64e6;
static const double LARGEST_BUFFERED_STEP_BYTES = 4e6;
static const double LARGEST_BUFFERED_SCAN_BYTES = 16e6;

typedef struct routing {
    sp_planning *planning;
    sp_access access;
    sp_range *ranges;
    sp_extent *extents;
    size_t count;
    size_t groups;
} routing;

/* Neighbouring splits, inclusive. */
typedef struct split_run {
    size_t first;
    size_t last;
} split_run;

static bool is_buffered(const routing *r)
{
    return r->planning->source->connection->server.buffers_results;
}

static size_t wanted_count(const sp_planning *planning)
{
    const sp_planner_request *request = planning->request;
    return request->splits ? request->split_count : planning->plan->info.split_count;
}

static size_t wanted_split(const sp_planning *planning, size_t index)
{
    return planning->request->splits ? planning->request->splits[index] : index;
}

/* The next run of at most `longest` wanted splits, from the wanted split `*index`. */
static split_run next_run(const sp_planning *planning, size_t *index, size_t longest)
{
    split_run run = {wanted_split(planning, *index), wanted_split(planning, *index)};
    while (++*index < wanted_count(planning) && wanted_split(planning, *index) == run.last + 1 &&
           run.last - run.first + 1 < longest)
        run.last++;
    return run;
}

static sp_range estimate_run(const sp_planning *planning, split_run run)
{
    const sp_table *table = sp_base_table(planning->source);
    const double share = 1 / (double)planning->plan->info.split_count;
    sp_range step = {.first_split = run.first, .last_split = run.last};
    for (size_t i = run.first; i <= run.last; i++) {
        const splitplan_split *split = &planning->plan->splits[i];
        const bool is_guess = split->estimated_bytes < 0 && table;
        step.rows += fmax(0, is_guess ? table->rows * share : (double)split->estimated_rows);
        step.bytes += fmax(0, is_guess ? table->bytes * share : (double)split->estimated_bytes);
    }
    return step;
}

/* How many ranges the whole plan is worth, for sharing out, retrying and bounding memory. */
static size_t steps_worth_making(const routing *r)
{
    const sp_planning *planning = r->planning;
    const size_t splits = planning->plan->info.split_count;
    const double bytes = estimate_run(planning, (split_run){0, splits - 1}).bytes;
    if (r->access.method == SP_READ_SCANS)
        return is_buffered(r) ? (size_t)fmin(bytes / LARGEST_BUFFERED_SCAN_BYTES, MOST_STEPS) : 0;

    const size_t connections = r->access.one_connection ? 1 : planning->request->connections;
    const double to_share = connections > 1 ? (double)(connections * STEPS_A_CONNECTION * splits) /
                                                  (double)wanted_count(planning)
                                            : 0;
    const double ranges =
        fmax(fmin(to_share, bytes / SMALLEST_STEP_BYTES),
             bytes / (is_buffered(r) ? LARGEST_BUFFERED_STEP_BYTES : LARGEST_STEP_BYTES));
    return (size_t)fmin(ranges, MOST_STEPS);
}

static size_t steps_asked_for(const routing *r)
{
    const size_t asked = r->planning->request->least_queries;
    const size_t most = r->access.method == SP_READ_SCANS ? MOST_ASKED_SCANS : MOST_STEPS;
    return asked < most ? asked : most;
}

static splitplan_status make_room(routing *r, size_t ranges, splitplan_error *error)
{
    sp_arena *arena = &r->planning->source->arena;
    r->ranges = sp_arena_array(arena, ranges, sizeof *r->ranges);
    r->extents = sp_arena_array(arena, ranges, sizeof *r->extents);
    return r->ranges && r->extents ? SPLITPLAN_OK : sp_out_of_memory(error);
}

/* Adds one group: a run's rows, divided at `cuts` on its key or, with `on_storage`, on storage. */
static void add_group(routing *r, split_run run, const sp_cut *cuts, size_t count, bool on_storage)
{
    const splitplan_split *splits = r->planning->plan->splits;
    sp_range step = estimate_run(r->planning, run);
    step.rows /= (double)(count + 1);
    step.bytes /= (double)(count + 1);

    for (size_t i = 0; i <= count; i++) {
        sp_extent extent = {.lower = splits[run.first].lower, .upper = splits[run.last].upper};
        if (i > 0)
            *(on_storage ? &extent.storage_lower : &extent.lower) = cuts[i - 1].key;
        if (i < count)
            *(on_storage ? &extent.storage_upper : &extent.upper) = cuts[i].key;
        /* Full scans, and ranges that were asked for, keep results small, so are not merged. */
        if (i == 0 || r->access.method == SP_READ_SCANS || steps_asked_for(r) > 0)
            step.group = r->groups++;
        r->extents[r->count] = extent;
        r->ranges[r->count++] = step;
    }
}

/* A rough grid: ranges need not be even, since workers take as many as they can use. */
static splitplan_status sample_roughly(sp_source *source, sp_grid_request request, size_t ranges,
                                       sp_grid *grid, splitplan_error *error)
{
    request.points = request.ranges = ranges;
    request.tolerance = 1;
    request.is_rough = true;
    return sp_sample_grid(source, &request, grid, error);
}

/* The plan's cuts, fixed, with about `ranges` of the grid's points among them. */
static sp_cuts interleave(sp_planning *planning, size_t ranges)
{
    const splitplan_plan *plan = planning->plan;
    const sp_grid *grid = &planning->grid;
    const size_t stride = grid->count > ranges ? grid->count / ranges : 1;
    sp_cuts cuts = sp_reserve_cuts(planning->source, plan->info.split_count + grid->count);
    for (size_t split = 0, i = stride; cuts.items && split < plan->info.split_count; split++) {
        if (split > 0)
            cuts.items[cuts.count++] = (sp_cut){.key = plan->cuts[split - 1], .is_fixed = true};
        for (; i < grid->count && grid->points[i].label <= split; i += stride) {
            splitplan_bound key = grid->points[i].key;
            key.count = key.count < plan->key.count ? key.count : plan->key.count;
            cuts.items[cuts.count++] = (sp_cut){.key = key};
        }
    }
    return cuts;
}

static splitplan_status route_key_ranges(routing *r, size_t ranges, splitplan_error *error)
{
    sp_planning *planning = r->planning;
    const splitplan_plan *plan = planning->plan;
    const size_t splits = plan->info.split_count;
    sp_cuts cuts = {0};
    if (ranges >= 2 * splits && !r->access.whole_splits) {
        const sp_grid_request request = {
            .order = &planning->order, .marks = plan->cuts, .mark_count = splits - 1};
        if (planning->grid.count == 0 || planning->grid.count < steps_asked_for(r))
            SP_TRY(sample_roughly(planning->source, request, ranges, &planning->grid, error));
        cuts = interleave(planning, ranges);
        SP_TRY(sp_confirm_cuts(planning->source, &plan->key, &cuts, error));
    }

    SP_TRY(make_room(r, splits + cuts.count, error));
    for (size_t split = 0, wanted = 0, first = 0; wanted < wanted_count(planning); split++) {
        size_t end = first;
        while (end < cuts.count && !cuts.items[end].is_fixed)
            end++;
        if (split == wanted_split(planning, wanted)) {
            add_group(r, (split_run){split, split}, end > first ? &cuts.items[first] : NULL,
                      end - first, false);
            wanted++;
        }
        first = end + 1;
    }
    return SPLITPLAN_OK;
}

/* Where the dialect cannot divide the storage by arithmetic, a sample of its order does. */
static splitplan_status divide_storage(sp_source *source, sp_order *order, size_t ranges,
                                       sp_cuts *cuts, splitplan_error *error)
{
    const sp_table *table = source->shape.table;
    if (table->address_count > 0 && source->dialect->divide_storage) {
        splitplan_bound *bounds = NULL;
        size_t count = 0;
        SP_TRY(sp_order_add_address(source, order, 1, error));
        SP_TRY(source->dialect->divide_storage(source->connection, &source->arena, table,
                                               ranges - 1, &bounds, &count, error));
        *cuts = sp_cuts_at(source, bounds, count, false);
        if (count > 0)
            return sp_arena_check(&source->arena, error);
    } else {
        SP_TRY(sp_order_add_index(source, order, sp_clustered_index(source), error));
        bool is_long = false;
        SP_TRY(sp_find_long_values(source, &order->key, 0, &is_long, error));
        if (is_long)
            return SPLITPLAN_OK;
    }

    sp_grid grid;
    SP_TRY(sample_roughly(source, (sp_grid_request){.order = order}, ranges, &grid, error));
    *cuts = sp_reserve_cuts(source, grid.count);
    for (size_t i = 1; cuts->items && i < grid.count; i++)
        cuts->items[cuts->count++] = (sp_cut){.key = grid.points[i].key};
    return sp_confirm_cuts(source, &order->key, cuts, error);
}

static splitplan_status route_storage(routing *r, size_t ranges, splitplan_error *error)
{
    sp_planning *planning = r->planning;
    sp_source *source = planning->source;
    sp_order *order = sp_arena_array(&source->arena, 1, sizeof *order);
    if (!order)
        return sp_out_of_memory(error);
    source->storage_key = &order->key;

    size_t runs = 0;
    for (size_t index = 0; index < wanted_count(planning); runs++)
        (void)next_run(planning, &index, SIZE_MAX);
    sp_cuts cuts = {0};
    if (runs > 0 && ranges > runs)
        SP_TRY(divide_storage(source, order, (ranges + runs - 1) / runs, &cuts, error));

    SP_TRY(make_room(r, runs * (cuts.count + 1), error));
    for (size_t index = 0; index < wanted_count(planning);)
        add_group(r, next_run(planning, &index, SIZE_MAX), cuts.items, cuts.count, true);
    planning->plan->info.passes = runs;
    return SPLITPLAN_OK;
}

static splitplan_status route_scans(routing *r, size_t scans, splitplan_error *error)
{
    sp_planning *planning = r->planning;
    const size_t wanted = wanted_count(planning);
    SP_TRY(make_room(r, wanted, error));
    for (size_t index = 0; index < wanted;) {
        const size_t left = scans > r->count ? scans - r->count : 1;
        add_group(r, next_run(planning, &index, (wanted - index + left - 1) / left), NULL, 0,
                  false);
    }
    return SPLITPLAN_OK;
}

static splitplan_status make_steps(routing *r, splitplan_error *error)
{
    const size_t worth = steps_worth_making(r);
    const size_t ranges = worth > steps_asked_for(r) ? worth : steps_asked_for(r);
    const size_t splits = r->planning->plan->info.split_count;
    if (r->access.method == SP_READ_STORAGE)
        return route_storage(r, ranges, error);
    if (r->access.method == SP_READ_KEY_RANGES)
        return route_key_ranges(r, ranges, error);

    const size_t scans =
        r->access.whole_splits || ranges < r->access.scans ? r->access.scans : ranges;
    SP_TRY(scans > splits ? route_key_ranges(r, ranges, error) : route_scans(r, scans, error));
    r->planning->plan->info.passes = r->count;
    return SPLITPLAN_OK;
}

static sp_routing delivery_of(const routing *r)
{
    if (r->planning->plan->info.strategy == SPLITPLAN_STRATEGY_STREAM)
        return SP_ROUTE_ROUND_ROBIN;
    for (size_t i = 0; i < r->count; i++) {
        if (r->ranges[i].first_split != r->ranges[i].last_split)
            return SP_ROUTE_BY_LABEL;
    }
    return SP_ROUTE_TO_FIRST;
}

/* A source that has as many columns as the server can return leaves no room for a label. */
static splitplan_status find_room_for_label(sp_source *source, bool *lacks_room,
                                            splitplan_error *error)
{
    if (source->info.column_count < FEWEST_COLUMNS_IN_A_LIMIT)
        return SPLITPLAN_OK;
    sp_buffer sql = {0};
    splitplan_column *columns = NULL;
    size_t count = 0;
    SP_TRY(sp_begin_attempt(source, error));
    sp_buffer_add(&sql, "SELECT 0");
    for (size_t i = 0; i < source->info.column_count; i++)
        sp_buffer_add(&sql, ", 0");
    sp_buffer_add(&sql, source->dialect->no_table);
    return sp_end_attempt(source, sp_ask_columns(source, &sql, &columns, &count, error), lacks_room,
                          error);
}

/* With no label, each split takes a scan of its own. */
static void avoid_labels(routing *r)
{
    splitplan_plan_info *info = &r->planning->plan->info;
    if (r->access.method == SP_READ_KEY_RANGES || info->strategy == SPLITPLAN_STRATEGY_STREAM ||
        info->consistency == SPLITPLAN_CONSISTENCY_STATEMENT)
        return;
    r->access.method = SP_READ_SCANS;
    r->access.whole_splits = true;
    info->passes = r->access.scans = info->split_count;
    info->access = SPLITPLAN_ACCESS_FULL_SCAN;
}

splitplan_status sp_make_read_plan(sp_planning *planning, splitplan_error *error)
{
    sp_source *source = planning->source;
    routing r = {.planning = planning};
    SP_TRY(sp_choose_access(planning, &r.access, error));
    bool lacks_labels = false;
    SP_TRY(find_room_for_label(source, &lacks_labels, error));
    if (lacks_labels)
        avoid_labels(&r);
    if (!planning->request->preview)
        SP_TRY(make_steps(&r, error));

    const bool is_one_view = planning->plan->info.consistency == SPLITPLAN_CONSISTENCY_SNAPSHOT ||
                             source->info.numbers_rows;
    source->extents = r.extents;
    source->read_plan = (sp_read_plan){
        .routing = delivery_of(&r),
        .lacks_labels = lacks_labels,
        .is_divisible = r.access.is_divisible,
        .ranges = r.ranges,
        .range_count = r.count,
        .max_connections = r.access.one_connection ? 1 : SP_MAX_CONNECTIONS,
        .counts_are_exact = planning->is_counted && is_one_view && !source->multiplies_rows,
    };
    return SPLITPLAN_OK;
}

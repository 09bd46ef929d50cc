/*
 * Exactly equal counts. Row numbers are resolved here, once, into cuts on a total order, so that no
 * worker ever numbers or skips rows. Each cut is found from the one before it where an index or the
 * storage is in that order, which comes to one pass in all; otherwise the server sorts once.
 */
#include "planner/planning.h"
#include "source/ask.h"
#include "source/order.h"

#include <math.h>

enum {
    STRETCHES_A_SPLIT = 16,
    MOST_STRETCHES = 4096,
    COUNTS_A_QUERY = 100,
    SURELY_SORTED_BYTES = 1024
};

static bool is_in_storage_order(const sp_planning *planning)
{
    const sp_key_part *first = &planning->order.key.parts[0];
    return first->is_address && !first->descending && planning->source->dialect->divide_storage;
}

/* A count of each range spares the server from labelling and grouping the rows. */
static splitplan_status count_stretches(sp_planning *planning, splitplan_split *first, size_t count,
                                        splitplan_error *error)
{
    sp_source *source = planning->source;
    sp_buffer sql = {0};
    for (size_t i = 0; i < count; i++) {
        sp_buffer_add(&sql, i > 0 ? " UNION ALL " : "");
        sp_source_write_select(
            source, sp_arena_printf(&source->arena, "%zu, %s", i, source->connection->count_rows),
            sp_range_text(source, &planning->order.key, first[i].lower, first[i].upper), &sql);
    }
    sp_rows counts;
    SP_TRY(sp_ask(source, &sql, &counts, error));
    for (size_t row = 0; row < counts.row_count; row++) {
        const size_t i = (size_t)sp_rows_number(&counts, row, 0);
        if (i < count)
            first[i].rows = (int64_t)sp_rows_number(&counts, row, 1);
    }
    return SPLITPLAN_OK;
}

static splitplan_status count_storage(sp_planning *planning, splitplan_error *error)
{
    sp_source *source = planning->source;
    const size_t wanted = planning->plan->info.requested_splits * STRETCHES_A_SPLIT;
    splitplan_bound *cuts = NULL;
    size_t count = 0;
    SP_TRY(source->dialect->divide_storage(source->connection, &source->arena, source->shape.table,
                                           wanted < MOST_STRETCHES ? wanted : MOST_STRETCHES, &cuts,
                                           &count, error));
    const sp_stretches all = {sp_splits_between(&source->arena, cuts, count), count + 1};
    SP_TRY(sp_arena_check(&source->arena, error));

    for (size_t i = 0; i < all.count; i += COUNTS_A_QUERY)
        SP_TRY(count_stretches(planning, &all.items[i],
                               all.count - i < COUNTS_A_QUERY ? all.count - i : COUNTS_A_QUERY,
                               error));
    source->rows = 0;
    for (size_t i = 0; i < all.count; i++)
        source->rows += (double)all.items[i].rows;
    planning->stretches = all;
    return SPLITPLAN_OK;
}

splitplan_status sp_count_in_order(sp_planning *planning, double *rows, splitplan_error *error)
{
    sp_source *source = planning->source;
    if (is_in_storage_order(planning) && (source->rows < 0 || !planning->stretches.items))
        SP_TRY(count_storage(planning, error));
    return sp_count_rows(source, rows, error);
}

static splitplan_status hop(sp_planning *planning, sp_stretches within, sp_cuts *cuts,
                            splitplan_error *error)
{
    sp_source *source = planning->source;
    const size_t splits = planning->plan->info.requested_splits;
    const splitplan_split *stretch = within.items;
    double stretch_end = (double)stretch->rows;
    sp_cut from = {0};

    for (size_t i = 1; i < splits; i++) {
        sp_cut cut = {.rows = ceil(source->rows * (double)i / (double)splits)};
        if (cut.rows >= source->rows || (cuts->count > 0 && cut.rows <= from.rows))
            continue;
        while (cut.rows >= stretch_end && stretch + 1 < within.items + within.count) {
            stretch++;
            from = (sp_cut){.key = stretch->lower, .rows = stretch_end};
            stretch_end += (double)stretch->rows;
        }
        const char *range = sp_range_text(source, &planning->order.key, from.key, stretch->upper);
        SP_TRY(sp_find_row(source, &planning->order, range, (uint64_t)(cut.rows - from.rows),
                           &cut.key, error));
        if (cut.key.count == 0)
            break;
        from = cuts->items[cuts->count++] = cut;
    }
    return SPLITPLAN_OK;
}

static splitplan_status sort_once(sp_planning *planning, sp_cuts *cuts, splitplan_error *error)
{
    const size_t splits = planning->plan->info.requested_splits;
    const sp_grid_request request = {.order = &planning->order, .points = splits, .ranges = splits};
    sp_grid grid;
    SP_TRY(sp_sample_grid(planning->source, &request, &grid, error));
    for (size_t i = 1; i < grid.count && i < splits; i++)
        cuts->items[cuts->count++] =
            (sp_cut){.key = grid.points[i].key, .rows = grid.points[i].position};
    planning->source->rows = grid.rows;
    return SPLITPLAN_OK;
}

static splitplan_status find_cuts(sp_planning *planning, sp_cuts *cuts, splitplan_error *error)
{
    sp_source *source = planning->source;
    const sp_key *key = &planning->order.key;
    const sp_index *index = sp_index_for(source, key);
    const bool is_indexed = index && sp_parts_in_index(source, key, index) == key->count;
    const bool by_storage = !is_indexed && is_in_storage_order(planning);
    /* With no windows one sort sends every key, which must not go to a driver that holds them. */
    const bool can_sort_once =
        !source->connection->lacks_windows || !source->connection->server.buffers_results;
    if (!is_indexed && !by_storage && can_sort_once)
        return sort_once(planning, cuts, error);

    double rows = 0;
    SP_TRY(sp_count_in_order(planning, &rows, error));
    const sp_stretches whole = {&(splitplan_split){.rows = (int64_t)rows}, 1};
    return hop(planning, by_storage ? planning->stretches : whole, cuts, error);
}

/* The stretches' ends serve the read plan as a grid, which saves it a sample. */
static void keep_as_grid(sp_planning *planning, sp_cuts cuts)
{
    const sp_stretches *all = &planning->stretches;
    sp_grid *grid = &planning->grid;
    grid->points = sp_arena_array(&planning->source->arena, all->count, sizeof *grid->points);
    double position = 0;
    for (size_t i = 1, label = 0; grid->points && i < all->count; i++) {
        position += (double)all->items[i - 1].rows;
        while (label < cuts.count && cuts.items[label].rows < position)
            label++;
        grid->points[grid->count++] = (sp_point){.key = all->items[i].lower, .label = label};
    }
}

/* A server may sort on only the start of a long value, and yet compare all of it. */
static bool has_long_value(sp_cuts cuts)
{
    for (size_t c = 0; c < cuts.count; c++) {
        const splitplan_bound cut = cuts.items[c].key;
        for (size_t i = 0; i < cut.count; i++) {
            if (cut.values[i].data && cut.values[i].size > SURELY_SORTED_BYTES)
                return true;
        }
    }
    return false;
}

splitplan_status sp_cut_rownum(sp_planning *planning, splitplan_error *error)
{
    sp_source *source = planning->source;
    splitplan_plan *plan = planning->plan;
    plan->info.method = "equal counts over all rows";
    if (planning->widths.items) {
        sp_grid grid;
        SP_TRY(sp_sample_order(planning, planning->widths, &grid, error));
        SP_TRY(sp_compare_widths(planning, &grid, error));
    }

    sp_cuts cuts = sp_reserve_cuts(source, plan->info.requested_splits);
    SP_TRY(sp_arena_check(&source->arena, error));
    SP_TRY(find_cuts(planning, &cuts, error));
    SP_TRY(sp_confirm_cuts(source, &planning->order.key, &cuts, error));
    SP_TRY(sp_install_cuts(planning, cuts, error));

    for (size_t i = 0; i <= cuts.count; i++) {
        const double end = i < cuts.count ? cuts.items[i].rows : source->rows;
        const double rows = end - (i > 0 ? cuts.items[i - 1].rows : 0);
        sp_estimate_exactly(planning, &plan->splits[i], rows);
        plan->splits[i].rows = (int64_t)rows;
    }
    planning->is_counted = true;
    keep_as_grid(planning, cuts);
    if (!has_long_value(cuts))
        return SPLITPLAN_OK;
    return sp_count_splits(source, &plan->key, plan->cuts, plan->splits, cuts.count + 1, error);
}

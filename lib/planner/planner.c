/* The stages of a plan, in their order. */
#include "planner/planning.h"
#include "source/ask.h"
#include "source/proof/proof.h"
#include "source/shape.h"

#include <math.h>

static void name_plan(splitplan_plan *plan, const sp_source *source)
{
    sp_arena *arena = &plan->arena;
    const sp_plan_source *named = &source->named;
    plan->source = (sp_plan_source){.table = sp_arena_text(arena, named->table),
                                    .columns = sp_arena_text(arena, named->columns),
                                    .where = sp_arena_text(arena, named->where),
                                    .query = sp_arena_text(arena, named->query),
                                    .split_by = sp_arena_text(arena, named->split_by),
                                    .key_min = sp_arena_text(arena, named->key_min),
                                    .key_max = sp_arena_text(arena, named->key_max),
                                    .dialect = sp_arena_text(arena, named->dialect)};
    plan->info.source = sp_arena_text(arena, source->description);
}

static void explain_stream(const sp_planning *planning)
{
    sp_source *source = planning->source;
    if (source->volatility)
        sp_plan_warn(planning->plan, "single_stream",
                     sp_arena_printf(&source->arena,
                                     "The source is read once, on one connection, because %s. "
                                     "Separate queries could each see other rows, and double some "
                                     "while losing others.",
                                     source->volatility),
                     source->has_hidden_view
                         ? "To read in parallel, grant this user the right to see the view's "
                           "definition: SHOW VIEW on MySQL and MariaDB."
                         : "To read in parallel, take that out of the source, or put a constant in "
                           "its place.");
    else if (source->stream_reason)
        sp_plan_warn(planning->plan, "single_stream",
                     sp_arena_printf(&source->arena,
                                     "The source is read once, on one connection, because %s.",
                                     source->stream_reason),
                     "To read in parallel, give --split-by a suitable column of the source.");
}

static splitplan_status deal_stream(sp_planning *planning, splitplan_error *error)
{
    splitplan_plan *plan = planning->plan;
    const size_t splits = plan->info.requested_splits;
    if (planning->request->splits && planning->request->split_count < splits) {
        sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                        "the plan reads its source as one stream, so no split can be read alone");
        return sp_hint(error, "run the whole plan");
    }
    sp_cuts open_ends = sp_reserve_cuts(planning->source, splits);
    open_ends.count = open_ends.items ? splits - 1 : 0;
    planning->order.key.count = planning->own_parts = 0;
    plan->info.method = "one read, dealt out row by row";
    SP_TRY(sp_install_cuts(planning, open_ends, error));
    explain_stream(planning);
    if (!planning->request->preview)
        return SPLITPLAN_OK;

    double rows = 0;
    SP_TRY(sp_count_rows(planning->source, &rows, error));
    for (size_t i = 0; i < splits; i++) {
        sp_estimate_exactly(planning, &plan->splits[i], ceil((rows - (double)i) / (double)splits));
        if (planning->source->config->plan.exact)
            plan->splits[i].rows = plan->splits[i].estimated_rows;
    }
    return SPLITPLAN_OK;
}

static splitplan_status count_splits(sp_planning *planning, splitplan_error *error)
{
    splitplan_plan *plan = planning->plan;
    planning->is_counted = true;
    return sp_count_splits(planning->source, &plan->key, plan->cuts, plan->splits,
                           plan->info.split_count, error);
}

static splitplan_status cut_by_strategy(sp_planning *planning, splitplan_error *error)
{
    splitplan_plan *plan = planning->plan;
    const bool is_uniform = plan->info.strategy == SPLITPLAN_STRATEGY_UNIFORM;
    if (is_uniform || planning->request->preview)
        SP_TRY(sp_find_widths(planning, error));
    if (is_uniform && planning->widths.items)
        return sp_cut_uniform(planning, error);
    if (is_uniform) {
        plan->info.strategy = SPLITPLAN_STRATEGY_QUANTILE;
        sp_plan_warn(plan, "no_widths",
                     "The key has no span that can be cut into equal widths, so it is cut at "
                     "quantiles.",
                     "");
    }
    return plan->info.strategy == SPLITPLAN_STRATEGY_ROWNUM ? sp_cut_rownum(planning, error)
                                                            : sp_cut_quantiles(planning, error);
}

static splitplan_status make_plan(sp_planning *planning, splitplan_error *error)
{
    splitplan_plan *plan = planning->plan;
    const sp_config *config = planning->source->config;
    SP_TRY(sp_choose_strategy(planning, error));
    SP_TRY(sp_apply_bounds(planning, error));
    const splitplan_strategy strategy = plan->info.strategy;
    plan->info.balances_bytes =
        config->plan.balance == SP_BALANCE_BYTES &&
        (strategy == SPLITPLAN_STRATEGY_QUANTILE || strategy == SPLITPLAN_STRATEGY_PHYSICAL);

    if (strategy == SPLITPLAN_STRATEGY_STREAM) {
        SP_TRY(deal_stream(planning, error));
    } else {
        SP_TRY(cut_by_strategy(planning, error));
        if (config->plan.exact && !planning->is_counted)
            SP_TRY(count_splits(planning, error));
    }
    sp_plan_judge(plan);
    sp_plan_diagnose(plan, &planning->facts);
    return SPLITPLAN_OK;
}

/* Only the cuts are taken on trust, and only once the server has found that they rise. */
static splitplan_status adopt_plan(sp_planning *planning, splitplan_error *error)
{
    sp_source *source = planning->source;
    splitplan_plan *plan = planning->plan;
    const splitplan_plan *saved = source->saved;
    planning->order = source->asked;
    SP_TRY(sp_apply_bounds(planning, error));
    if (saved->info.strategy == SPLITPLAN_STRATEGY_STREAM)
        return deal_stream(planning, error);
    const char *doubt = source->volatility ? source->volatility : source->stream_reason;
    if (doubt || planning->order.key.count == 0) {
        sp_error_format(error, SPLITPLAN_ERROR_USAGE, "the plan's ranges are not safe to read: %s",
                        doubt ? doubt : "its key is gone");
        return sp_hint(error, "make the plan again with explain --json");
    }

    sp_cuts cuts = sp_cuts_at(source, saved->cuts, saved->info.split_count - 1, true);
    SP_TRY(sp_check_cut_types(&planning->order.key, cuts, error));
    SP_TRY(sp_confirm_cuts(source, &planning->order.key, &cuts, error));
    SP_TRY(sp_install_cuts(planning, cuts, error));
    plan->info.method = sp_arena_text(&plan->arena, saved->info.method);
    plan->info.balances_bytes = saved->info.balances_bytes;
    plan->info.uniform_ratio = saved->info.uniform_ratio;
    for (size_t i = 0; i < plan->info.split_count; i++) {
        plan->splits[i].estimated_rows = sp_split_rows(&saved->splits[i]);
        plan->splits[i].estimated_low = saved->splits[i].estimated_low;
        plan->splits[i].estimated_high = saved->splits[i].estimated_high;
        plan->splits[i].estimated_bytes = saved->splits[i].estimated_bytes;
    }
    if (source->info.numbers_rows)
        SP_TRY(count_splits(planning, error));
    sp_plan_judge(plan);
    return SPLITPLAN_OK;
}

static void add_cautions(const sp_planning *planning)
{
    const sp_source *source = planning->source;
    splitplan_plan *plan = planning->plan;
    bool has_address = false;
    for (size_t i = 0; i < plan->key.count; i++)
        has_address |= plan->key.parts[i].is_address;
    if (has_address && (source->config->plan.portable || planning->request->preview))
        sp_plan_warn(plan, "storage_addresses",
                     "The predicates hold row addresses, which change when rows do. They read each "
                     "row once only if they all run in one snapshot.",
                     "For other programs, plan with --portable and --strategy quantile.");
    if (plan->info.strategy == SPLITPLAN_STRATEGY_PHYSICAL && source->named.split_by)
        sp_plan_warn(plan, "key_ignored",
                     "A physical plan cuts storage, so --split-by plays no part.", "");
    for (size_t i = 0; i < source->info.snapshot.table_count; i++) {
        const sp_table *table = source->info.snapshot.tables[i];
        if (table->hides_rows)
            sp_plan_warn(plan, "row_security",
                         sp_arena_printf(&plan->arena,
                                         "Row-level security hides some rows of %s from this user.",
                                         table->name.name),
                         "");
    }
}

static splitplan_status survey(sp_planning *planning, splitplan_error *error)
{
    sp_source *source = planning->source;
    splitplan_plan *plan = planning->plan;
    name_plan(plan, source);
    sp_read_as_of(source, planning->request->snapshot);
    if (!planning->request->preview)
        SP_TRY(sp_check_columns(source, error));
    SP_TRY(sp_prove_key_values(source, error));

    SP_TRY(source->saved ? adopt_plan(planning, error) : make_plan(planning, error));
    add_cautions(planning);
    SP_TRY(sp_make_read_plan(planning, error));
    SP_TRY(sp_arena_check(&source->arena, error));
    return sp_arena_check(&plan->arena, error);
}

/* A sample of a key can meet the same trouble as the rows themselves. */
static void explain_refusal(sp_source *source, splitplan_error *error)
{
    const sp_dialect *dialect = source->dialect;
    const sp_source_info *info = &source->info;
    if (dialect->add_hint)
        dialect->add_hint(error);
    if (dialect->name_failed_column)
        dialect->name_failed_column(source->connection, info->snapshot.query, info->columns,
                                    info->column_count, error);
}

splitplan_status sp_plan_read(sp_source *source, const sp_planner_request *request,
                              splitplan_plan **plan, const sp_read_plan **read_plan,
                              splitplan_error *error)
{
    const sp_config *config = source->config;
    const splitplan_plan_info *saved = source->saved ? &source->saved->info : NULL;
    sp_planning planning = {.source = source, .request = request};
    *plan = NULL;
    SP_TRY(sp_plan_new(saved ? saved->strategy : (splitplan_strategy)config->plan.strategy,
                       saved ? saved->requested_splits : config->plan.num_mappers, &planning.plan,
                       error));

    const splitplan_status status = survey(&planning, error);
    if (status == SPLITPLAN_ERROR_DATABASE)
        explain_refusal(source, error);
    if (status != SPLITPLAN_OK) {
        splitplan_plan_free(planning.plan);
        return status;
    }
    source->plan = *plan = planning.plan;
    *read_plan = &source->read_plan;
    return SPLITPLAN_OK;
}

/* Choosing what to cut on. */
#include "planner/planning.h"
#include "source/order.h"
#include "source/proof/proof.h"

enum {
    MOST_STAND_INS = 4,
    WIDEST_ROW_WITH_SHORT_TEXT = 1024
};

static const sp_table *addressable_table(const sp_planning *planning)
{
    const sp_table *table = sp_base_table(planning->source);
    return table && table->address_count > 0 ? table : NULL;
}

/* A row moves when it is updated, so its address serves only while one snapshot lasts. */
static bool prefers_values(const sp_planning *planning)
{
    const sp_snapshot *snapshot = planning->request->snapshot;
    return planning->source->config->plan.portable || snapshot->waived || !snapshot->shared;
}

static void mark_tie_breakers(sp_key *key, size_t first)
{
    for (size_t i = first; i < key->count; i++)
        key->parts[i].is_tie_breaker = i > 0;
}

static splitplan_status add_unless_long(sp_source *source, sp_order *order, const sp_index *index,
                                        splitplan_error *error)
{
    const size_t first = order->key.count;
    bool is_long = false;
    SP_TRY(sp_order_add_index(source, order, index, error));
    if (first > 0)
        mark_tie_breakers(&order->key, first);
    SP_TRY(sp_find_long_values(source, &order->key, first, &is_long, error));
    if (is_long)
        order->key.count = first;
    return SPLITPLAN_OK;
}

/* Makes the order total, if the source has a unique key or, where allowed, an address. */
static splitplan_status break_ties(sp_planning *planning, bool by_address, splitplan_error *error)
{
    sp_source *source = planning->source;
    sp_order *order = &planning->order;
    const sp_index *unique = sp_unique_index(source);
    const sp_table *table = addressable_table(planning);
    const size_t first = order->key.count;
    if (sp_is_total(source, &order->key))
        return SPLITPLAN_OK;

    const bool has_address = first > 0 && order->key.parts[0].is_address;
    if (unique && !has_address && first + unique->column_count <= SP_MAX_KEY_PARTS)
        SP_TRY(add_unless_long(source, order, unique, error));
    if (order->key.count == first && table && (by_address || has_address) &&
        first + table->address_count <= SP_MAX_KEY_PARTS)
        SP_TRY(sp_order_add_address(source, order, table->address_count, error));
    if (first > 0)
        mark_tie_breakers(&order->key, first);
    return SPLITPLAN_OK;
}

splitplan_status sp_add_address(sp_planning *planning, splitplan_error *error)
{
    return break_ties(planning, !planning->source->config->plan.portable, error);
}

/* 0 for the columns likeliest to have many short values, up to 2; 3 for those that will not do. */
static int stand_in_grade(const sp_source *source, size_t index)
{
    const splitplan_column *column = &source->info.columns[index];
    const sp_table *table = sp_base_table(source);
    if (!sp_can_be_key(source, index))
        return 3;
    switch (column->type) {
    case SPLITPLAN_TYPE_INTEGER:
    case SPLITPLAN_TYPE_UUID:
    case SPLITPLAN_TYPE_TIMESTAMP:
    case SPLITPLAN_TYPE_TIMESTAMP_TZ:
        return 0;
    case SPLITPLAN_TYPE_DECIMAL:
    case SPLITPLAN_TYPE_FLOAT:
    case SPLITPLAN_TYPE_DATE:
    case SPLITPLAN_TYPE_TIME:
        return 1;
    default:
        if (column->type != SPLITPLAN_TYPE_TEXT && !column->is_dynamic)
            return 3;
        if (!sp_is_unbounded(column))
            return 1;
        return table && table->bytes <= table->rows * WIDEST_ROW_WITH_SHORT_TEXT ? 2 : 3;
    }
}

splitplan_status sp_add_stand_ins(sp_planning *planning, splitplan_error *error)
{
    sp_source *source = planning->source;
    sp_key *key = &planning->order.key;
    const size_t first = key->count;
    for (int grade = 0; grade < 3; grade++) {
        for (size_t i = 0; i < source->info.column_count; i++) {
            const splitplan_column *column = &source->info.columns[i];
            if (key->count == first + MOST_STAND_INS || key->count == SP_MAX_KEY_PARTS)
                break;
            const char *operand =
                stand_in_grade(source, i) == grade ? sp_column_operand(source, i) : NULL;
            if (operand)
                SP_TRY(sp_order_add(source, &planning->order, operand, column->name, error));
        }
    }
    bool is_too_long = false;
    SP_TRY(sp_shorten_key(planning, first, &is_too_long, error));
    if (is_too_long)
        key->count = first;
    mark_tie_breakers(key, first);
    planning->own_parts = key->count;
    return SPLITPLAN_OK;
}

static void stream(sp_planning *planning, const char *reason)
{
    planning->plan->info.strategy = SPLITPLAN_STRATEGY_STREAM;
    planning->source->stream_reason = reason;
}

static splitplan_status choose_physical(sp_planning *planning, splitplan_error *error)
{
    sp_source *source = planning->source;
    const sp_index *clustered = sp_clustered_index(source);
    planning->plan->info.strategy = SPLITPLAN_STRATEGY_PHYSICAL;
    planning->order.key.count = 0;
    if (clustered)
        return sp_order_add_index(source, &planning->order, clustered, error);
    if (addressable_table(planning))
        return sp_order_add_address(source, &planning->order, 1, error);
    sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                    "cannot split %s by storage: it has no row addresses and no clustered key",
                    source->description);
    return sp_hint(error, "leave out --strategy, or name a key with --split-by");
}

/* The key that the user would have named: a unique one, or failing that any that is indexed. */
static splitplan_status choose_default_key(sp_planning *planning, splitplan_error *error)
{
    sp_source *source = planning->source;
    const sp_table *table = sp_base_table(source);
    const sp_index *index = sp_unique_index(source);
    if (!index && table && table->index_count > 0)
        index = &table->indexes[0];
    return index ? sp_order_add_index(source, &planning->order, index, error) : SPLITPLAN_OK;
}

static splitplan_status choose_cheapest(sp_planning *planning, splitplan_error *error)
{
    sp_source *source = planning->source;
    const bool has_bounds = source->named.key_min || source->named.key_max;
    const bool has_address = addressable_table(planning) != NULL;
    if (!has_bounds && (sp_clustered_index(source) || (has_address && !prefers_values(planning))))
        return choose_physical(planning, error);

    planning->plan->info.strategy = SPLITPLAN_STRATEGY_QUANTILE;
    if (has_bounds || sp_unique_index(source))
        return choose_default_key(planning, error);
    if (has_address && !source->config->plan.portable)
        return choose_physical(planning, error);
    /* One stream is the cheapest, but it gives others no predicates and may not fit in a driver. */
    if (source->config->plan.portable || source->connection->server.buffers_results)
        return sp_add_stand_ins(planning, error);
    return SPLITPLAN_OK;
}

/* With no order asked for, storage is the quickest to count and to read, unless it must be sorted.
 */
static bool counts_by_storage(const sp_planning *planning)
{
    const sp_source *source = planning->source;
    return addressable_table(planning) && !sp_clustered_index(source) &&
           !prefers_values(planning) && !source->info.numbers_rows;
}

static splitplan_status choose_key(sp_planning *planning, splitplan_error *error)
{
    splitplan_plan_info *info = &planning->plan->info;
    const sp_key *key = &planning->order.key;
    if (info->strategy == SPLITPLAN_STRATEGY_PHYSICAL)
        return choose_physical(planning, error);
    if (key->count == 0 && info->strategy == SPLITPLAN_STRATEGY_ROWNUM &&
        counts_by_storage(planning))
        return sp_order_add_address(planning->source, &planning->order, 1, error);
    if (key->count > 0 || info->strategy == SPLITPLAN_STRATEGY_ROWNUM) {
        if (info->strategy == SPLITPLAN_STRATEGY_AUTO)
            info->strategy = SPLITPLAN_STRATEGY_QUANTILE;
        return SPLITPLAN_OK;
    }
    if (info->strategy == SPLITPLAN_STRATEGY_AUTO)
        return choose_cheapest(planning, error);

    SP_TRY(choose_default_key(planning, error));
    if (key->count == 0)
        SP_TRY(sp_add_stand_ins(planning, error));
    return SPLITPLAN_OK;
}

splitplan_status sp_choose_strategy(sp_planning *planning, splitplan_error *error)
{
    sp_source *source = planning->source;
    splitplan_plan_info *info = &planning->plan->info;
    sp_key *key = &planning->order.key;
    planning->order = source->asked;
    if (source->volatility || source->stream_reason ||
        info->strategy == SPLITPLAN_STRATEGY_STREAM) {
        stream(planning, source->stream_reason);
        return SPLITPLAN_OK;
    }
    if (source->numbered || source->asked_for_rownum)
        info->strategy = SPLITPLAN_STRATEGY_ROWNUM;

    SP_TRY(choose_key(planning, error));
    bool is_too_long = false;
    if (!source->numbered && (info->requested_splits > 1 || planning->request->preview))
        SP_TRY(sp_shorten_key(planning, 0, &is_too_long, error));
    planning->own_parts = key->count;
    if (is_too_long) {
        stream(planning, "its key has values that are too long to cut at");
    } else if (info->strategy == SPLITPLAN_STRATEGY_ROWNUM) {
        SP_TRY(break_ties(planning, true, error));
        if (!sp_is_total(source, key) && source->numbered)
            return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                           "cannot number the rows of %s: no key of it tells them all apart",
                           source->description);
        if (!sp_is_total(source, key))
            stream(planning, "it has no unique key or row address to put its rows in one order");
    } else if (key->count == 0) {
        stream(planning, "it has no key or row address, and no --split-by was given");
    } else if (info->strategy != SPLITPLAN_STRATEGY_UNIFORM &&
               !key->parts[key->count - 1].is_tie_breaker) {
        /* Others may run a previewed plan's predicates, so its addresses are a last resort. */
        SP_TRY(break_ties(planning, !source->config->plan.portable && !planning->request->preview,
                          error));
    }
    return SPLITPLAN_OK;
}

#include "planner/access.h"

#include "source/order.h"

#include <string.h>

/* A source with no helpful index and no storage to divide costs a full scan for each connection. */
enum {
    DEFAULT_SCANS = 4
};

/* Whether each row of the result depends on one row of one table, and on nothing else. */
static bool reads_rows_singly(const sp_source *source)
{
    const sp_snapshot *snapshot = &source->info.snapshot;
    return snapshot->takes_as_of && snapshot->all_tables_known && snapshot->table_count == 1;
}

/* Whether the cuts are on the primary key, which an unchanged row cannot leave. */
static bool is_on_primary_key(sp_source *source, const sp_key *key)
{
    const sp_table *table = sp_base_table(source);
    return table && table->index_count > 0 && table->indexes[0].is_primary && key->count > 0 &&
           sp_parts_in_index(source, key, &table->indexes[0]) == key->count;
}

bool sp_ranges_are_stable(sp_source *source, const splitplan_plan *plan)
{
    return reads_rows_singly(source) && is_on_primary_key(source, &plan->key);
}

static splitplan_consistency consistency_of(const sp_planning *planning)
{
    sp_source *source = planning->source;
    const sp_snapshot *snapshot = planning->request->snapshot;
    const splitplan_consistency alone = snapshot->lacks_isolation
                                            ? SPLITPLAN_CONSISTENCY_STATEMENT
                                            : SPLITPLAN_CONSISTENCY_TRANSACTION;
    if (planning->plan->info.strategy == SPLITPLAN_STRATEGY_STREAM)
        return alone;
    if (sp_snapshot_is_shared(snapshot))
        return SPLITPLAN_CONSISTENCY_SNAPSHOT;
    if (source->info.numbers_rows)
        return alone;
    if (snapshot->waived)
        return SPLITPLAN_CONSISTENCY_WAIVED;
    return sp_ranges_are_stable(source, planning->plan) ? SPLITPLAN_CONSISTENCY_KEY_RANGES : alone;
}

static void withdraw_warning(splitplan_plan *plan)
{
    const splitplan_warning *warnings = plan->info.warnings;
    const size_t count = plan->info.warning_count;
    plan->info.warning_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(warnings[i].code, SPLITPLAN_WARNING_NO_SNAPSHOT) != 0)
            sp_plan_warn(plan, warnings[i].code, warnings[i].message, warnings[i].remedy);
    }
}

void sp_state_consistency(splitplan_plan *plan, splitplan_consistency consistency, const char *note)
{
    plan->info.consistency = consistency;
    plan->info.consistency_note = sp_arena_text(&plan->arena, note);
    withdraw_warning(plan);
    const char *effect = NULL;
    if (consistency == SPLITPLAN_CONSISTENCY_KEY_RANGES)
        effect = "The rows come from several points in time, and one whose key changes meanwhile "
                 "may be missed or doubled";
    else if (consistency == SPLITPLAN_CONSISTENCY_STATEMENT)
        effect = "The rows come from one query, but are not shown to be from one point in time";
    if (effect)
        sp_plan_warn(plan, SPLITPLAN_WARNING_NO_SNAPSHOT,
                     sp_arena_printf(&plan->arena, "%s: %s.", effect,
                                     *note ? note : "the connections share no snapshot"),
                     "");
}

static bool any_needs_lock(const sp_table *const *tables, size_t count)
{
    bool needs = false;
    for (size_t i = 0; i < count; i++)
        needs |= tables[i]->needs_lock;
    return needs;
}

/* Several queries are safe in a shared snapshot, on ranges that allow them, or in a transaction. */
static bool needs_one_query(const sp_planning *planning)
{
    const sp_snapshot *snapshot = planning->request->snapshot;
    const splitplan_consistency consistency = planning->plan->info.consistency;
    if (consistency != SPLITPLAN_CONSISTENCY_TRANSACTION)
        return consistency == SPLITPLAN_CONSISTENCY_STATEMENT;
    return any_needs_lock(snapshot->tables, snapshot->table_count) ||
           any_needs_lock(snapshot->beneath, snapshot->beneath_count) ||
           planning->plan->info.strategy == SPLITPLAN_STRATEGY_STREAM;
}

/* One connection is fastest with one query, unless its results have to be small. */
static bool prefers_one_query(const sp_planning *planning)
{
    return planning->plan->info.consistency == SPLITPLAN_CONSISTENCY_TRANSACTION &&
           planning->request->least_queries == 0 &&
           !planning->source->connection->server.buffers_results;
}

static bool has_storage_order(const sp_source *source)
{
    const sp_table *table = sp_base_table(source);
    return sp_clustered_index(source) ||
           (table && table->address_count > 0 && source->dialect->divide_storage);
}

/* Whether an index that jumps about the table is still the better way. */
static bool wants_any_index(const sp_planning *planning, const sp_access *access)
{
    const splitplan_plan *plan = planning->plan;
    const sp_planner_request *request = planning->request;
    const bool has_no_snapshot = plan->info.consistency == SPLITPLAN_CONSISTENCY_KEY_RANGES ||
                                 plan->info.consistency == SPLITPLAN_CONSISTENCY_WAIVED;
    const bool reads_little = request->splits && request->split_count * 4 <= plan->info.split_count;
    /* A routed read finishes no part until its end, which leaves nothing to resume from. */
    return has_no_snapshot || reads_little || access->whole_splits ||
           planning->source->config->read.resume || !has_storage_order(planning->source);
}

static splitplan_status server_would_seek(sp_source *source, const splitplan_plan *plan,
                                          bool *seeks, splitplan_error *error)
{
    *seeks = false;
    if (!source->dialect->seeks || plan->info.split_count == 1)
        return SPLITPLAN_OK;
    sp_buffer sql = {0};
    sp_source_write_rows(source, plan->splits[plan->info.split_count / 2].predicate, &sql);
    const char *text = sp_arena_take(&source->arena, &sql);
    SP_TRY(sp_arena_check(&source->arena, error));
    return source->dialect->seeks(source->connection, text, seeks, error);
}

static splitplan_status find_access(sp_planning *planning, const sp_access *access,
                                    splitplan_access *found, splitplan_error *error)
{
    sp_source *source = planning->source;
    const splitplan_plan *plan = planning->plan;
    const sp_key *key = &plan->key;
    const sp_index *index = sp_index_for(source, key);
    const bool is_covered = index && sp_parts_in_index(source, key, index) == key->count;
    const bool can_route = has_storage_order(source) && !access->whole_splits;

    *found = SPLITPLAN_ACCESS_INDEX_RANGE;
    if (key->parts[0].is_address || (is_covered && index->is_clustered))
        *found = SPLITPLAN_ACCESS_STORAGE_RANGE;
    else if ((is_covered && index->follows_storage) || (index && wants_any_index(planning, access)))
        return SPLITPLAN_OK;
    else if (can_route)
        *found = SPLITPLAN_ACCESS_ROUTED;
    else {
        bool seeks = false;
        SP_TRY(server_would_seek(source, plan, &seeks, error));
        *found = seeks ? SPLITPLAN_ACCESS_INDEX_RANGE : SPLITPLAN_ACCESS_FULL_SCAN;
    }
    return SPLITPLAN_OK;
}

static size_t scans_for(const sp_planning *planning, const sp_access *access)
{
    const size_t jobs = planning->source->config->read.jobs;
    size_t scans = jobs > 0 ? jobs : DEFAULT_SCANS;
    if (scans > planning->request->connections)
        scans = planning->request->connections;
    if (scans > planning->plan->info.split_count)
        scans = planning->plan->info.split_count;
    return access->one_connection ? 1 : scans;
}

splitplan_status sp_choose_access(sp_planning *planning, sp_access *access, splitplan_error *error)
{
    const sp_source *source = planning->source;
    const sp_snapshot *snapshot = planning->request->snapshot;
    splitplan_plan_info *info = &planning->plan->info;
    const bool has_note = !snapshot->shared && !snapshot->waived && snapshot->note;
    sp_state_consistency(planning->plan, consistency_of(planning), has_note ? snapshot->note : "");

    *access =
        (sp_access){.method = SP_READ_SCANS,
                    .whole_splits = source->is_ordered || source->info.numbers_rows,
                    .one_connection = info->consistency == SPLITPLAN_CONSISTENCY_TRANSACTION ||
                                      info->consistency == SPLITPLAN_CONSISTENCY_STATEMENT};
    info->access = SPLITPLAN_ACCESS_FULL_SCAN;
    access->is_divisible = !access->whole_splits && !needs_one_query(planning);
    if (needs_one_query(planning) || prefers_one_query(planning))
        access->whole_splits = true;
    else
        SP_TRY(find_access(planning, access, &info->access, error));

    if (info->access == SPLITPLAN_ACCESS_ROUTED)
        access->method = SP_READ_STORAGE;
    else if (info->access != SPLITPLAN_ACCESS_FULL_SCAN)
        access->method = SP_READ_KEY_RANGES;
    access->scans = scans_for(planning, access);
    info->passes = access->method == SP_READ_SCANS ? access->scans : 1;
    return SPLITPLAN_OK;
}

/* TEMPORARY: the new interface over the old source. */
#include "planner/access.h"
#include "source/inspect.h"
#include "source/resolve.h"
#include "source/shape.h"

#include <stdlib.h>

splitplan_status sp_source_resolve(const sp_source_request *request, sp_connection *connection,
                                   const sp_source **source, splitplan_error *error)
{
    return sp_source_open(request->config, request->saved, connection, (sp_source **)source, error);
}

sp_rowset sp_rowset_of(const sp_source *source, sp_connection *connection, sp_arena *arena)
{
    ((sp_source *)source)->connection = connection;
    return (sp_rowset){source, connection, connection->dialect, arena};
}

const char *sp_quote_name(const sp_dialect *dialect, sp_arena *arena, const char *name)
{
    sp_buffer quoted = {0};
    dialect->write_name(&quoted, name);
    return sp_arena_take(arena, &quoted);
}

const char *sp_join_conditions(sp_arena *arena, const char *users, const char *added)
{
    if (users && added)
        return sp_arena_printf(arena, "(%s\n) AND %s", users, added);
    return users ? users : added;
}

splitplan_status sp_inspect_column(sp_rowset *set, const char *typed, sp_key_part *part,
                                   splitplan_error *error)
{
    return sp_source_find_column((sp_source *)set->source, typed, part, error);
}

splitplan_status sp_plan_source_read(const sp_source *source, sp_connection *connection,
                                     const sp_planner_request *request, splitplan_plan **plan,
                                     sp_read_plan **read_plan, splitplan_error *error)
{
    sp_source *copy = malloc(sizeof *copy);
    const sp_read_plan *made = NULL;
    *read_plan = NULL;
    if (!copy)
        return sp_out_of_memory(error);
    *copy = *source;
    copy->arena = (sp_arena){0};
    copy->connection = connection;
    copy->config = request->config;
    if (request->filter) {
        sp_narrow(copy, &copy->shape, sp_arena_printf(&copy->arena, "(%s)", request->filter));
        copy->named.where = sp_join_conditions(&copy->arena, copy->named.where, request->filter);
    }
    if (sp_plan_read(copy, request, plan, &made, error) != SPLITPLAN_OK) {
        sp_source_free(copy);
        return error->status;
    }
    for (size_t i = 0; request->preview && i < (*plan)->info.split_count; i++) {
        sp_buffer sql = {0};
        sp_source_write_split(copy, i, &sql);
        (*plan)->splits[i].query = sp_arena_take(&(*plan)->arena, &sql);
    }
    copy->read_plan.source = copy;
    copy->read_plan.plan = *plan;
    copy->read_plan.has_stable_ranges = sp_ranges_are_stable(copy, *plan);
    *read_plan = &copy->read_plan;
    return SPLITPLAN_OK;
}

void sp_read_plan_write_ranges(const sp_read_plan *read_plan, size_t first, size_t end,
                               sp_buffer *sql)
{
    sp_source_write_ranges(read_plan->source, first, end, sql);
}

sp_routing sp_read_plan_write_unsplit(const sp_read_plan *read_plan, const bool *wanted,
                                      sp_buffer *sql)
{
    return sp_source_write_unsplit(read_plan->source, wanted, sql);
}

void sp_read_plan_free(sp_read_plan *read_plan)
{
    if (read_plan)
        sp_source_free(read_plan->source);
}

/* Planning a source without reading it. */
#include "db/connect.h"
#include "source/source.h"

static size_t connections_of_a_run(const sp_source *source)
{
    const size_t connections = sp_connections_for(source->config, source->config->plan.num_mappers);
    const size_t useful = source->info.useful_connections;
    return connections < useful ? connections : useful;
}

static splitplan_status add_queries(const sp_source *source, splitplan_plan *plan,
                                    splitplan_error *error)
{
    for (size_t i = 0; i < plan->info.split_count; i++) {
        sp_buffer sql = {0};
        sp_source_write_split(source, i, &sql);
        plan->splits[i].query = sp_arena_take(&plan->arena, &sql);
    }
    return sp_arena_check(&plan->arena, error);
}

/* The survey has a snapshot to itself, and is told what a run's connections would share. */
static splitplan_status preview(sp_source *source, splitplan_plan **plan, splitplan_error *error)
{
    sp_connection *connection = source->connection;
    sp_snapshot own = source->info.snapshot;
    sp_snapshot foreseen = source->info.snapshot;
    SP_TRY(source->dialect->begin(&connection, 1, &own, error));
    SP_TRY(source->dialect->predict_snapshot(connection, &foreseen, error));

    const sp_read_plan *read_plan = NULL;
    const sp_planner_request request = {
        .snapshot = &own, .connections = connections_of_a_run(source), .preview = true};
    if (request.connections > 1) {
        own.shared = foreseen.shared;
        own.note = foreseen.note;
    }
    SP_TRY(sp_plan_read(source, &request, plan, &read_plan, error));
    return add_queries(source, *plan, error);
}

splitplan_status splitplan_plan_source(const sp_config *config, splitplan_plan **plan,
                                       splitplan_error *error)
{
    sp_connection *connection = NULL;
    sp_source *source = NULL;
    *plan = NULL;
    SP_TRY(sp_connect(config, config->hooks.cancel, &connection, error));

    splitplan_status status = sp_connection_prepare(connection, error);
    if (status == SPLITPLAN_OK)
        status = sp_source_open(config, NULL, connection, &source, error);
    if (status == SPLITPLAN_OK)
        status = preview(source, plan, error);
    if (status != SPLITPLAN_OK) {
        if (connection->dialect && connection->dialect->add_hint)
            connection->dialect->add_hint(error);
        splitplan_plan_free(*plan);
        *plan = NULL;
    }
    sp_connection_close(connection);
    sp_source_free(source);
    return status;
}

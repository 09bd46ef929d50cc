/* Planning a source without reading it. */
#include "db/connect.h"
#include "planner/planner.h"
#include "source/resolve.h"

/* The planner has a snapshot to itself, and is told what an extraction's connections would share.
 */
static splitplan_status preview(const sp_config *config, const sp_source *source,
                                sp_connection *connection, splitplan_plan **plan,
                                splitplan_error *error)
{
    sp_snapshot own = source->snapshot;
    sp_snapshot predicted = source->snapshot;
    SP_TRY(source->dialect->begin(&connection, 1, &own, error));
    SP_TRY(source->dialect->predict_snapshot(connection, &predicted, error));

    sp_planner_request request = {.config = config, .snapshot = &own, .preview = true};
    request.connections = sp_connections_for(config, config->plan.num_mappers);
    if (request.connections > source->useful_connections)
        request.connections = source->useful_connections;
    if (request.connections > 1) {
        own.shared = predicted.shared;
        own.note = predicted.note;
    }
    sp_read_plan *read_plan = NULL;
    SP_TRY(sp_plan_source_read(source, connection, &request, plan, &read_plan, error));
    sp_read_plan_free(read_plan);
    return SPLITPLAN_OK;
}

splitplan_status splitplan_plan_source(const sp_config *config, splitplan_plan **plan,
                                       splitplan_error *error)
{
    sp_connection *connection = NULL;
    const sp_source *source = NULL;
    *plan = NULL;
    SP_TRY(sp_connect(config, config->hooks.cancel, &connection, error));

    splitplan_status status = sp_connection_prepare(connection, error);
    if (status == SPLITPLAN_OK)
        status =
            sp_source_resolve(&(sp_source_request){.config = config}, connection, &source, error);
    if (status == SPLITPLAN_OK)
        status = preview(config, source, connection, plan, error);
    if (status != SPLITPLAN_OK && connection->dialect && connection->dialect->add_hint)
        connection->dialect->add_hint(error);
    sp_connection_close(connection);
    sp_source_free(source);
    return status;
}

/* Planning a source without reading it. */
#include "extract/increment/increment.h"
#include "extract/run.h"

/* The planner has a snapshot to itself, and is told what a run's connections would share. */
static splitplan_status preview(const sp_run_request *request, sp_reader *reader,
                                sp_increment *increment, splitplan_plan **plan,
                                splitplan_error *error)
{
    const sp_config *config = request->config;
    SP_TRY(sp_increment_open(increment, NULL, error));
    SP_TRY(sp_reader_open(reader, config, NULL, 0, error));
    SP_TRY(sp_increment_find(increment, reader, error));

    sp_connection *connection = sp_session_connection(reader->session);
    sp_snapshot own = reader->source->snapshot;
    sp_snapshot predicted = own;
    SP_TRY(connection->dialect->begin(&connection, 1, &own, error));
    SP_TRY(connection->dialect->predict_snapshot(connection, &predicted, error));
    if (reader->connections > 1) {
        own.shared = predicted.shared;
        own.note = predicted.note;
    }
    const sp_planner_request planning = {.config = config,
                                         .filter = increment->condition,
                                         .snapshot = &own,
                                         .connections = reader->connections,
                                         .preview = true};
    return sp_plan_source_read(reader->source, connection, &planning, plan, &reader->read_plan,
                               error);
}

splitplan_status sp_preview(const sp_run_request *request, splitplan_plan **plan,
                            splitplan_error *error)
{
    sp_reader own = {0};
    sp_reader *reader = request->reader ? request->reader : &own;
    sp_increment increment = {.config = request->config, .is_preview = true};
    const splitplan_status status = preview(request, reader, &increment, plan, error);
    sp_reader_close(reader);
    sp_increment_close(&increment);
    return status;
}

splitplan_status splitplan_plan_source(const splitplan_options *options, splitplan_plan **plan,
                                       splitplan_error *error)
{
    SP_ALLOW_NULL(error);
    *plan = NULL;
    sp_config config;
    SP_TRY(sp_config_make(options, SP_CALL_PLAN, NULL, &config, error));
    return sp_preview(&(sp_run_request){.config = &config}, plan, error);
}

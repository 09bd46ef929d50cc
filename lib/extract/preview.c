/* Planning a source without reading it. */
#include "extract/run.h"

static splitplan_status preview(sp_reader *reader, sp_increment *increment, splitplan_plan **plan,
                                splitplan_error *error)
{
    SP_TRY(sp_increment_open(increment, NULL, error));
    SP_TRY(sp_reader_open(reader, increment->config, NULL, 0, error));
    SP_TRY(sp_increment_prepare(increment, reader, error));
    SP_TRY(sp_session_preview(reader->session, error));
    SP_TRY(sp_increment_find(increment, reader, error));
    return sp_reader_preview(reader, increment->condition, plan, error);
}

splitplan_status sp_preview(const sp_run_request *request, splitplan_plan **plan,
                            splitplan_error *error)
{
    sp_reader own = {0};
    sp_reader *reader = request->reader ? request->reader : &own;
    sp_increment increment = {.config = request->config, .is_preview = true};
    const splitplan_status status = preview(reader, &increment, plan, error);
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

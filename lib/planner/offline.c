/* The public calls that give a plan with no database. */
#include "plan/offline.h"
#include "base/text_file.h"
#include "db/dialects/dialect.h"

#include <string.h>

/* Makes a plan with no splits yet, and finds the style of the dialect that the options name. */
static splitplan_status begin(const splitplan_options *options, splitplan_key_kind kind,
                              splitplan_strategy strategy, splitplan_plan **plan,
                              const sp_sql_style **style, splitplan_error *error)
{
    sp_config config;
    const sp_dialect *dialect = NULL;
    *plan = NULL;
    SP_TRY(sp_config_make(options, SP_CALL_PLAN_OFFLINE, NULL, &config, error));
    if (config.connection.dialect)
        SP_TRY(sp_dialect_named(config.connection.dialect, &dialect, error));
    *style = dialect ? &dialect->style : &sp_standard_style;
    return sp_offline_plan_new(&config.plan, kind, strategy, plan, error);
}

splitplan_status splitplan_plan_bounds(const splitplan_options *options, splitplan_key_kind kind,
                                       const char *min, const char *max, splitplan_plan **plan,
                                       splitplan_error *error)
{
    SP_ALLOW_NULL(error);
    const sp_sql_style *style = NULL;
    const splitplan_strategy strategy =
        kind == SPLITPLAN_KEY_ROWNUM ? SPLITPLAN_STRATEGY_ROWNUM : SPLITPLAN_STRATEGY_UNIFORM;
    SP_TRY(begin(options, kind, strategy, plan, &style, error));
    return sp_plan_finish(sp_plan_bounds(*plan, style, kind, min, max, error), plan, error);
}

splitplan_status splitplan_plan_sample(const splitplan_options *options, splitplan_key_kind kind,
                                       const char *const *keys, size_t count, uint64_t total_rows,
                                       splitplan_plan **plan, splitplan_error *error)
{
    SP_ALLOW_NULL(error);
    const sp_sql_style *style = NULL;
    SP_TRY(begin(options, kind, SPLITPLAN_STRATEGY_QUANTILE, plan, &style, error));
    const splitplan_status status =
        sp_plan_sample(*plan, style, kind, keys, count, total_rows, error);
    return sp_plan_finish(status, plan, error);
}

splitplan_status splitplan_plan_load(const char *path, splitplan_plan **plan,
                                     splitplan_error *error)
{
    SP_ALLOW_NULL(error);
    sp_buffer text = {0};
    *plan = NULL;
    const int failure = sp_read_file(path, SP_MAX_PLAN_BYTES, &text);
    splitplan_status status =
        failure ? sp_refuse(error, "%s", strerror(failure)) : sp_buffer_check(&text, error);
    if (status == SPLITPLAN_OK)
        status = splitplan_plan_from_json(text.data, text.size, plan, error);
    sp_buffer_free(&text);
    return status == SPLITPLAN_OK ? status
                                  : sp_error_prefix(error, "cannot load the plan \"%s\"", path);
}

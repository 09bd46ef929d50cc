/* The public calls that give a plan with no database. */
#include "plan/offline.h"
#include "base/text_file.h"
#include "db/dialects/dialect.h"
#include "db/dialects/registry.h"

#include <string.h>

static splitplan_status find_style(const sp_config *config, const sp_sql_style **style,
                                   splitplan_error *error)
{
    const sp_dialect *dialect = NULL;
    if (config->connection.dialect)
        SP_TRY(sp_dialect_named(config->connection.dialect, &dialect, error));
    *style = dialect ? &dialect->style : &sp_standard_style;
    return SPLITPLAN_OK;
}

splitplan_status splitplan_plan_bounds(const sp_config *config, splitplan_key_kind kind,
                                       const char *min, const char *max, splitplan_plan **plan,
                                       splitplan_error *error)
{
    const sp_sql_style *style = NULL;
    *plan = NULL;
    SP_TRY(find_style(config, &style, error));
    return sp_plan_bounds(config, style, kind, min, max, plan, error);
}

splitplan_status splitplan_plan_sample(const sp_config *config, splitplan_key_kind kind,
                                       const char *const *keys, size_t count, uint64_t total_rows,
                                       splitplan_plan **plan, splitplan_error *error)
{
    const sp_sql_style *style = NULL;
    *plan = NULL;
    SP_TRY(find_style(config, &style, error));
    return sp_plan_sample(config, style, kind, keys, count, total_rows, plan, error);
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

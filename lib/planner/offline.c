/* The planners that need no database, in the SQL of the dialect that the options name. */
#include "plan/offline.h"
#include "db/dialects/dialect.h"
#include "db/dialects/registry.h"

#include <string.h>

/* What goes around a literal to have a column compared with it by code point. */
static const struct {
    const char *dialect;
    sp_wrapping wrapping;
} binary_comparisons[] = {
    {"postgres", {"", " COLLATE \"C\""}},
    {"mysql", {"CAST(", " AS BINARY)"}},
    {"sqlite", {"", " COLLATE BINARY"}},
    {"sqlserver", {"", " COLLATE Latin1_General_100_BIN2"}},
};

static splitplan_status find_sql(const sp_config *config, sp_offline_sql *sql,
                                 splitplan_error *error)
{
    *sql = (sp_offline_sql){.style = &sp_standard_style};
    if (!config->connection.dialect)
        return SPLITPLAN_OK;
    const sp_dialect *dialect = NULL;
    SP_TRY(sp_dialect_named(config->connection.dialect, &dialect, error));
    sql->style = &dialect->style;
    for (size_t i = 0; i < SP_COUNT(binary_comparisons); i++) {
        if (strcmp(binary_comparisons[i].dialect, dialect->name) == 0)
            sql->by_code_point = &binary_comparisons[i].wrapping;
    }
    return SPLITPLAN_OK;
}

splitplan_status splitplan_plan_bounds(const sp_config *config, splitplan_key_kind kind,
                                       const char *min, const char *max, splitplan_plan **plan,
                                       splitplan_error *error)
{
    sp_offline_sql sql;
    *plan = NULL;
    SP_TRY(find_sql(config, &sql, error));
    return sp_plan_bounds(config, sql, kind, min, max, plan, error);
}

splitplan_status splitplan_plan_sample(const sp_config *config, splitplan_key_kind kind,
                                       const char *const *keys, size_t count, uint64_t total_rows,
                                       splitplan_plan **plan, splitplan_error *error)
{
    sp_offline_sql sql;
    *plan = NULL;
    SP_TRY(find_sql(config, &sql, error));
    return sp_plan_sample(config, sql, kind, keys, count, total_rows, plan, error);
}

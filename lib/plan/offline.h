/* What the two planners that need no database share. */
#ifndef SP_PLAN_OFFLINE_H
#define SP_PLAN_OFFLINE_H

#include "config/config.h"
#include "plan/plan.h"

/* How to write predicates for the database that will run them. */
typedef struct sp_offline_sql {
    const sp_sql_style *style;
    const sp_wrapping *by_code_point; /* NULL if it is not known how to ask for that order */
} sp_offline_sql;

/* splitplan_plan_bounds and splitplan_plan_sample, once the dialect is known. */
splitplan_status sp_plan_bounds(const sp_config *config, sp_offline_sql sql,
                                splitplan_key_kind kind, const char *min, const char *max,
                                splitplan_plan **plan, splitplan_error *error);
splitplan_status sp_plan_sample(const sp_config *config, sp_offline_sql sql,
                                splitplan_key_kind kind, const char *const *keys, size_t count,
                                uint64_t total_rows, splitplan_plan **plan, splitplan_error *error);

/* A plan with a key of this kind, and no splits yet. */
splitplan_status sp_offline_plan_new(const sp_config *config, splitplan_key_kind kind,
                                     splitplan_strategy strategy, splitplan_plan **plan,
                                     splitplan_error *error);

/* Checks that `text` is a key of this kind. The value is a slice of it. */
splitplan_status sp_offline_key(splitplan_key_kind kind, const char *text, splitplan_value *value,
                                splitplan_error *error);

/* Orders two such keys: numbers by value, text by code point. */
int sp_offline_compare(const splitplan_value *a, const splitplan_value *b);

/* Returns `status`, or a failure to allocate, and frees the plan after either. */
splitplan_status sp_offline_finish(splitplan_status status, splitplan_plan **plan,
                                   splitplan_error *error);

#endif

/* What the two planners that need no database share. */
#ifndef SP_PLAN_OFFLINE_H
#define SP_PLAN_OFFLINE_H

#include "config/config.h"
#include "plan/plan.h"

/* A plan with a key of this kind, and no splits yet. */
splitplan_status sp_offline_plan_new(const sp_plan_config *config, splitplan_key_kind kind,
                                     splitplan_strategy strategy, splitplan_plan **plan,
                                     splitplan_error *error);

/* These give it its splits, as splitplan_plan_bounds and splitplan_plan_sample describe. */
splitplan_status sp_plan_bounds(splitplan_plan *plan, const sp_sql_style *style,
                                splitplan_key_kind kind, const char *min, const char *max,
                                splitplan_error *error);
splitplan_status sp_plan_sample(splitplan_plan *plan, const sp_sql_style *style,
                                splitplan_key_kind kind, const char *const *keys, size_t count,
                                uint64_t total_rows, splitplan_error *error);

/* Checks that `text` is a key of this kind. The value is a slice of it. */
splitplan_status sp_offline_key(splitplan_key_kind kind, const char *text, splitplan_value *value,
                                splitplan_error *error);

/* Orders two such keys: numbers by value, text by code point. */
int sp_offline_compare(const splitplan_value *a, const splitplan_value *b);

typedef enum sp_text_trend {
    SP_TEXT_RISES,
    SP_TEXT_FALLS,
    SP_TEXT_UNDECIDED /* they are the same word, or first differ where collations disagree */
} sp_text_trend;

/* From `a` to `b`, in dictionary order: by letters and digits, whatever their case and accents. */
sp_text_trend sp_dictionary_trend(const splitplan_value *a, const splitplan_value *b);

#endif

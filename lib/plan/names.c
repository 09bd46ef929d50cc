#include "plan/names.h"

#include "base/error.h"

#include <splitplan/plan.h>

const char *const sp_strategy_names[] = {"auto",     "quantile", "uniform", "rownum",
                                         "physical", "stream",   NULL};
const char *const sp_access_names[] = {"unknown", "index_range", "storage_range",
                                       "routed",  "full_scan",   NULL};
const char *const sp_consistency_names[] = {"unknown", "snapshot",  "transaction", "key_ranges",
                                            "waived",  "statement", NULL};

#define NAME(names, value) (names)[(size_t)(value) < SP_COUNT(names) - 1 ? (value) : 0]

const char *splitplan_strategy_name(splitplan_strategy strategy)
{
    return NAME(sp_strategy_names, strategy);
}

const char *splitplan_access_name(splitplan_access access)
{
    return NAME(sp_access_names, access);
}

const char *splitplan_consistency_name(splitplan_consistency consistency)
{
    return NAME(sp_consistency_names, consistency);
}

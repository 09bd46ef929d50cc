/* The options of the whole library. */
#include "config/options.h"

static const sp_option *option_at(size_t index)
{
    return sp_option_at(index);
}

const splitplan_option_info *splitplan_option_at(size_t index)
{
    const sp_option *option = option_at(index);
    return option ? &option->info : NULL;
}

splitplan_status splitplan_options_new(splitplan_options **options, splitplan_error *error)
{
    SP_ALLOW_NULL(error);
    return sp_options_new(option_at, options, error);
}

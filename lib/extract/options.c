/* The options of the whole library. */
#include "config/options.h"
#include "formats/registry.h"

/* The choice of format is listed right after "target-dir", and each format's own options last. */
static const sp_option *option_at(size_t index)
{
    const sp_option_table *config = &sp_config_options;
    const sp_option_table *common = &sp_common_format_options;
    size_t first_common = 1;
    while (strcmp(config->options[first_common - 1].info.name, "target-dir") != 0)
        first_common++;
    if (index < first_common)
        return &config->options[index];
    if (index < first_common + common->count)
        return &common->options[index - first_common];
    index -= common->count;
    return index < config->count ? &config->options[index]
                                 : sp_format_option_at(index - config->count);
}

static void complete(sp_config *config)
{
    config->connection.needs_only_wall_times = sp_format_shows_only_wall_times(config->options);
}

const splitplan_option_info *splitplan_option_at(size_t index)
{
    const sp_option *option = option_at(index);
    return option ? &option->info : NULL;
}

splitplan_status splitplan_options_new(splitplan_options **options, splitplan_error *error)
{
    SP_ALLOW_NULL(error);
    static const sp_option_catalog catalog = {option_at, complete};
    return sp_options_new(&catalog, options, error);
}

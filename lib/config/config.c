#include "config/config.h"

#include "base/limits.h"
#include "config/options.h"

#include <string.h>

void sp_config_read(const splitplan_options *options, sp_config *config)
{
    *config = (sp_config){options->hooks, options->connection, .options = options};
    sp_options_read(options, &sp_config_options, config);
    options->catalog->complete(config);

    /* A resumed run reads in a new snapshot, where row addresses would mean other rows. */
    config->plan.portable |= config->read.resume;
    config->target.append |= config->increment.kind == SP_INCREMENT_APPEND;
    if (config->read.snapshot && !config->read.snapshot[0])
        config->read.snapshot = NULL;
}

bool sp_is_standard_output(const sp_target_config *target)
{
    return target->directory && strcmp(target->directory, "-") == 0;
}

size_t sp_connections_for(const sp_config *config, size_t splits)
{
    if (config->read.jobs > 0)
        return config->read.jobs;
    return splits < SP_DEFAULT_MAX_CONNECTIONS ? splits : SP_DEFAULT_MAX_CONNECTIONS;
}

#include "config/config.h"

#include "base/limits.h"

#include <string.h>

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

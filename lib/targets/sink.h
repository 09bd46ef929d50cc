/* The target that hands rows to a splitplan_sink: a host's, or that of an Arrow stream. */
#ifndef SP_TARGETS_SINK_H
#define SP_TARGETS_SINK_H

#include "targets/target.h"

splitplan_status sp_sink_open(const sp_target_request *request, sp_target **target,
                              splitplan_error *error);

#endif

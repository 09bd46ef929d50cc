/* The kinds of target, and the choice among them. */
#ifndef SP_TARGETS_KINDS_H
#define SP_TARGETS_KINDS_H

#include "targets/target.h"

/*
 * Opens the kind that the request names. It checks the format and the destination, and takes any
 * lock, so call it before the database is touched. Close the target even if this fails.
 */
splitplan_status sp_target_open(const sp_target_request *request, sp_target **target,
                                splitplan_error *error);

#endif

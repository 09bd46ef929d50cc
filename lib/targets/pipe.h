/* Writing to a descriptor that is the host's, and that may be a pipe, a socket or a terminal. */
#ifndef SP_TARGETS_PIPE_H
#define SP_TARGETS_PIPE_H

#include "base/cancel.h"

/* A reader that has gone is an error, not a SIGPIPE; one that has stalled does not block a cancel.
 */
splitplan_status sp_pipe_write(int file, const char *bytes, size_t size,
                               const splitplan_cancel *cancel, splitplan_error *error);

#endif

/* The target that encodes rows, counts and sums them by split, and writes nothing. */
#ifndef SP_TARGETS_DIGESTS_H
#define SP_TARGETS_DIGESTS_H

#include "targets/target.h"

/*
 * Its parts have the rows and digests of files that are written in `format`. Both arguments outlive
 * it. It needs no origin and no commit. Close the target even if this fails.
 */
splitplan_status sp_digests_open(const sp_config *config, const sp_format_spec *format,
                                 sp_target **target, splitplan_error *error);

#endif

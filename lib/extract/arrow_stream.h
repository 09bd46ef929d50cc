/* A run whose rows are pulled through an Arrow stream. */
#ifndef SP_EXTRACT_ARROW_STREAM_H
#define SP_EXTRACT_ARROW_STREAM_H

#include "extract/reader.h"

#include <splitplan/arrow.h>

/* As splitplan_arrow_stream. `reader` is as in sp_run_request, and can only be closed afterwards.
 */
splitplan_status sp_arrow_stream_open(const splitplan_options *options, const splitplan_plan *plan,
                                      size_t split, sp_reader *reader,
                                      struct ArrowArrayStream *stream, splitplan_error *error);

#endif

/* One worker's side of an encoded target. */
#ifndef SP_TARGETS_ENCODING_WRITER_H
#define SP_TARGETS_ENCODING_WRITER_H

#include "targets/encoding/state.h"

/* A sink with the calls that concern writers. */
splitplan_sink sp_writer_sink(sp_encoded_target *target);

/* Writes the rows that wait with the split, once its last chunk has been kept. */
splitplan_status sp_writer_end_split(sp_encoded_target *target, size_t split,
                                     splitplan_error *error);

#endif

/* One worker's side of an encoded target. Most of these are the sink's calls of the same names. */
#ifndef SP_TARGETS_ENCODING_WRITER_H
#define SP_TARGETS_ENCODING_WRITER_H

#include "targets/encoding/state.h"

splitplan_status sp_writer_open(void *target, void **writer, splitplan_error *error);
splitplan_status sp_writer_write(void *writer, size_t split, const splitplan_batch *batch,
                                 splitplan_error *error);
splitplan_status sp_writer_keep_chunk(void *writer, splitplan_error *error);
splitplan_status sp_writer_drop_chunk(void *writer, splitplan_error *error);
void sp_writer_close(void *writer);

/* Writes the rows that wait with the split, once its last chunk has been kept. */
splitplan_status sp_writer_end_split(sp_encoded_target *target, size_t split,
                                     splitplan_error *error);

#endif

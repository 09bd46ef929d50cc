/* Decompressing the start of a part, which is all that the library ever reads of one. */
#ifndef SP_TARGETS_PEEK_H
#define SP_TARGETS_PEEK_H

#include "base/buffer.h"

/*
 * Fills the empty `plain` with up to `most` bytes of what `stored`, the start of a file, holds. It
 * stays empty where the file is damaged.
 */
splitplan_status sp_decompress_start(const char *codec, const sp_buffer *stored, size_t most,
                                     sp_buffer *plain, splitplan_error *error);

#endif

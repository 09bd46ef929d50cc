/* One worker's finished blocks. They are compressed and appended at once, and count once kept. */
#ifndef SP_TARGETS_ENCODING_BLOCKS_H
#define SP_TARGETS_ENCODING_BLOCKS_H

#include "targets/encoding/encoded.h"

typedef struct sp_blocks {
    sp_encoded_target *target;
    sp_compressor compressor;
    sp_block block; /* empty between calls */
    sp_buffer compressed;
    sp_buffer extents;    /* those that are not yet kept */
    size_t *last_extents; /* for each split: 1 + an index into the extents, or 0 */
} sp_blocks;

void sp_blocks_free(sp_blocks *blocks);

/*
 * Makes a block of the encoder's pending rows. If it has none, `large_row` may be given instead:
 * that row is then a block of its own, which is never in memory as a whole.
 */
splitplan_status sp_blocks_add(sp_blocks *blocks, size_t split, void *encoder,
                               const splitplan_value *large_row, splitplan_error *error);

/* These keep or drop the blocks that were added since the last call of either. */
splitplan_status sp_blocks_keep(sp_blocks *blocks, splitplan_error *error);
void sp_blocks_drop(sp_blocks *blocks);

#endif

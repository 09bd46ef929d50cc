/*
 * A format turns batches into blocks. A part is a header, whole blocks in any order, and a footer,
 * so workers encode and compress on their own and only the append is shared.
 */
#ifndef SP_FORMATS_FORMAT_H
#define SP_FORMATS_FORMAT_H

#include "config/config.h"

#include <splitplan/batch.h>

#include <stdatomic.h>

typedef struct sp_block {
    sp_buffer bytes;    /* as they go into the part */
    sp_buffer metadata; /* whatever the footer needs of this block, wherever it ends up */
    uint64_t rows;
    uint64_t digest; /* the sum of a hash of each row, whatever the codec and the blocks */
} sp_block;

/* Takes a block's bytes piece by piece. `send` leaves the buffer empty. */
typedef struct sp_outlet {
    splitplan_status (*send)(void *context, sp_buffer *bytes, splitplan_error *error);
    void *context;
} sp_outlet;

/* A block in its part. */
typedef struct sp_placed_block {
    uint64_t offset;
    uint64_t size;
    uint64_t rows;
    const char *metadata;
    size_t metadata_size;
} sp_placed_block;

typedef struct sp_format {
    const char *name;
    const char *extension;  /* with its dot, or empty */
    bool compresses_inside; /* it applies "compress" itself; otherwise the store does */
    size_t block_size;      /* the pending bytes at which a block is worth finishing */
    size_t writer_memory;   /* the most that one worker's encoders should hold between them */

    /* Checks the options and the columns, both of which outlive it. Threads share a layout. */
    splitplan_status (*new_layout)(const sp_config *config, const splitplan_column *columns,
                                   size_t column_count, void **layout, splitplan_error *error);
    void (*free_layout)(void *layout);

    /* Optional: what one worker's encoders share, such as a compressor and scratch space. */
    splitplan_status (*new_workspace)(const void *layout, void **workspace, splitplan_error *error);
    void (*free_workspace)(void *workspace);

    /* One worker's rows for one part. It holds next to no memory until rows arrive. */
    splitplan_status (*new_encoder)(const void *layout, void *workspace, void **encoder,
                                    splitplan_error *error);
    void (*free_encoder)(void *encoder);

    /* Takes a padded batch, and sets `*pending` to the bytes that the encoder now holds. */
    splitplan_status (*encode)(void *encoder, const splitplan_batch *batch, size_t *pending,
                               splitplan_error *error);

    /* Moves the pending rows into `block`, whose buffers are empty and may be swapped for others.
     */
    splitplan_status (*finish_block)(void *encoder, sp_block *block, splitplan_error *error);

    /*
     * Makes a block of one padded row without holding all of it: its bytes go to the outlet, but
     * for the last ones, which may stay in `block`. The encoder has no rows, and can then only be
     * freed.
     */
    splitplan_status (*encode_large_row)(void *encoder, const splitplan_value *row,
                                         const sp_outlet *outlet, sp_block *block,
                                         splitplan_error *error);

    /* Optional, both or neither, where a column's type may not hold a value: see typed/misfits.h.
     */
    bool (*mark_misfits)(const void *layout, const splitplan_batch *batch, atomic_uchar *marks);
    void (*explain_misfits)(const void *layout, const atomic_uchar *marks, splitplan_error *error);

    /* Both optional; both append. The footer gets the blocks in file order. */
    splitplan_status (*write_header)(const void *layout, sp_buffer *bytes, splitplan_error *error);
    splitplan_status (*write_footer)(const void *layout, const sp_placed_block *blocks,
                                     size_t block_count, sp_buffer *bytes, splitplan_error *error);
} sp_format;

/* The format that the options name. */
splitplan_status sp_format_find(const sp_config *config, const sp_format **format,
                                splitplan_error *error);

#endif

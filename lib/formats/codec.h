/*
 * Compression. A compressed part is a prologue, pieces that were compressed on their own and may
 * stand in any order, and an epilogue; together they are one file to the codec's usual readers.
 */
#ifndef SP_FORMATS_CODEC_H
#define SP_FORMATS_CODEC_H

#include "base/buffer.h"

#include <stdint.h>

/* Of the bytes that went into some pieces, for a codec whose file ends with a checksum. */
typedef struct sp_codec_sum {
    uint64_t size;
    uint32_t check;
} sp_codec_sum;

/* Appends. `*context` starts as NULL, and is the codec's to keep between calls. */
typedef splitplan_status (*sp_compress_fn)(void **context, const char *bytes, size_t size,
                                           sp_buffer *out, splitplan_error *error);

/* How far an input that comes in slices has got. */
typedef struct sp_codec_progress {
    size_t done;
    size_t total;
} sp_codec_progress;

typedef struct sp_codec {
    const char *name;
    const char *extension;
    bool is_general_purpose; /* so a target with its extension is probably meant for it */
    sp_compress_fn compress; /* one gzip member, one zstd frame, one bare Snappy or LZ4 block */
    void (*free_context)(void *context); /* optional */
    bool has_hadoop_frames;              /* a part holds bare blocks behind their lengths */

    /* Decompresses up to `most` bytes from the start of a file. Returns their number; 0 if damaged.
     */
    size_t (*read_start)(const sp_buffer *stored, char *out, size_t most);

    /* Optional, where the outputs of `compress` for each slice would not make one output. */
    splitplan_status (*compress_slice)(void **context, sp_codec_progress progress,
                                       const char *bytes, size_t size, sp_buffer *out,
                                       splitplan_error *error);

    /* Only where the whole part is one stream. Elsewhere an empty part is one empty piece. */
    const char *prologue;
    uint32_t (*check)(const char *bytes, size_t size);
    uint32_t (*join_checks)(uint32_t first, sp_codec_sum second);
    void (*write_epilogue)(sp_codec_sum sum, sp_buffer *out);
} sp_codec;

/* One thread's. Set `codec` and zero the rest; it holds no memory until it is used. */
typedef struct sp_compressor {
    const sp_codec *codec;
    void *context;
} sp_compressor;

/* Appends the codec's bare output, as a container such as Parquet wants it. */
splitplan_status sp_compress_raw(sp_compressor *compressor, const char *bytes, size_t size,
                                 sp_buffer *out, splitplan_error *error);

/* The same for the next slice of an input. The compressor does nothing else until the last one. */
splitplan_status sp_compress_slice(sp_compressor *compressor, sp_codec_progress *progress,
                                   const char *bytes, size_t size, sp_buffer *out,
                                   splitplan_error *error);

/* Appends a piece of a part. */
splitplan_status sp_compress_piece(sp_compressor *compressor, const char *bytes, size_t size,
                                   sp_buffer *out, sp_codec_sum *sum, splitplan_error *error);

/* The sum of two neighbouring pieces. The codec may be NULL. */
sp_codec_sum sp_codec_join(const sp_codec *codec, sp_codec_sum first, sp_codec_sum second);

void sp_compressor_free(sp_compressor *compressor);

static inline void sp_put_big_endian_32(char *at, size_t number)
{
    for (int i = 0; i < 4; i++)
        at[i] = (char)(number >> (24 - 8 * i));
}

/* Hadoop puts two big-endian sizes before a block: that of its plain bytes, and its own. */
static inline const char *sp_first_hadoop_block(const sp_buffer *stored, size_t *size)
{
    const size_t sizes = 2 * sizeof(uint32_t);
    *size = 0;
    if (stored->size < sizes)
        return NULL;
    for (size_t i = sizeof(uint32_t); i < sizes; i++)
        *size = *size << 8 | (unsigned char)stored->data[i];
    return *size <= stored->size - sizes ? stored->data + sizes : NULL;
}

#endif

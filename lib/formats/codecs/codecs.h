/* Each of these is defined only if its library was built in. */
#ifndef SP_FORMATS_CODECS_CODECS_H
#define SP_FORMATS_CODECS_CODECS_H

#include "formats/codec.h"

extern const sp_codec sp_gzip_codec;
extern const sp_codec sp_deflate_codec;
extern const sp_codec sp_zstd_codec;
extern const sp_codec sp_bzip2_codec;
extern const sp_codec sp_snappy_codec;
extern const sp_codec sp_lz4_codec;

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

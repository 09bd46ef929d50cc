#include "targets/peek.h"

#include <stdint.h>
#include <string.h>

/* Each of these returns the bytes that it wrote to `out`, which has room for `most`. */
typedef size_t (*peek_fn)(const sp_buffer *stored, char *out, size_t most);

#ifdef SP_WITH_ZLIB
#include <zlib.h>

/* A gzip file may be many members, of which the first holds only the header. */
static size_t peek_zlib(const sp_buffer *stored, char *out, size_t most)
{
    enum {
        GZIP_OR_ZLIB = MAX_WBITS + 32
    };
    z_stream stream = {.next_in = (Bytef *)stored->data, .avail_in = (uInt)stored->size};
    stream.next_out = (Bytef *)out;
    stream.avail_out = (uInt)most;
    if (inflateInit2(&stream, GZIP_OR_ZLIB) != Z_OK)
        return 0;
    while (inflate(&stream, Z_SYNC_FLUSH) == Z_STREAM_END)
        (void)inflateReset(&stream);
    (void)inflateEnd(&stream);
    return most - stream.avail_out;
}
#endif

#ifdef SP_WITH_ZSTD
#include <zstd.h>

static size_t peek_zstd(const sp_buffer *stored, char *out, size_t most)
{
    ZSTD_DStream *stream = ZSTD_createDStream();
    ZSTD_inBuffer input = {stored->data, stored->size, 0};
    ZSTD_outBuffer output = {.size = most};
    output.dst = out;
    while (stream && input.pos < input.size && output.pos < most &&
           !ZSTD_isError(ZSTD_decompressStream(stream, &output, &input))) {
    }
    (void)ZSTD_freeDStream(stream);
    return output.pos;
}
#endif

#ifdef SP_WITH_BZIP2
#include <bzlib.h>

static size_t peek_bzip2(const sp_buffer *stored, char *out, size_t most)
{
    bz_stream stream = {.next_in = stored->data, .avail_in = (unsigned)stored->size};
    stream.next_out = out;
    stream.avail_out = (unsigned)most;
    if (BZ2_bzDecompressInit(&stream, 0, 0) != BZ_OK)
        return 0;
    (void)BZ2_bzDecompress(&stream);
    (void)BZ2_bzDecompressEnd(&stream);
    return most - stream.avail_out;
}
#endif

#if defined(SP_WITH_SNAPPY) || defined(SP_WITH_LZ4)
/* Hadoop puts two big-endian sizes before a block: that of its plain bytes, and its own. */
static const char *first_block(const sp_buffer *stored, size_t *size)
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

#ifdef SP_WITH_SNAPPY
#include <snappy-c.h>

static size_t peek_snappy(const sp_buffer *stored, char *out, size_t most)
{
    size_t size = 0;
    const char *block = first_block(stored, &size);
    return block && snappy_uncompress(block, size, out, &most) == SNAPPY_OK ? most : 0;
}
#endif

#ifdef SP_WITH_LZ4
#include <lz4.h>

static size_t peek_lz4(const sp_buffer *stored, char *out, size_t most)
{
    size_t size = 0;
    const char *block = first_block(stored, &size);
    const int written = block ? LZ4_decompress_safe(block, out, (int)size, (int)most) : 0;
    return written > 0 ? (size_t)written : 0;
}
#endif

static const struct {
    const char *codec;
    peek_fn peek;
} readers[] = {
#ifdef SP_WITH_ZLIB
    {"gzip", peek_zlib},
    {"deflate", peek_zlib},
#endif
#ifdef SP_WITH_ZSTD
    {"zstd", peek_zstd},
#endif
#ifdef SP_WITH_BZIP2
    {"bzip2", peek_bzip2},
#endif
#ifdef SP_WITH_SNAPPY
    {"snappy", peek_snappy},
#endif
#ifdef SP_WITH_LZ4
    {"lz4", peek_lz4},
#endif
    {NULL, NULL},
};

splitplan_status sp_decompress_start(const char *codec, const sp_buffer *stored, size_t most,
                                     sp_buffer *plain, splitplan_error *error)
{
    char *out = sp_buffer_reserve(plain, most);
    for (size_t i = 0; out && readers[i].codec; i++) {
        if (strcmp(readers[i].codec, codec) == 0)
            plain->size = readers[i].peek(stored, out, most);
    }
    return sp_buffer_check(plain, error);
}

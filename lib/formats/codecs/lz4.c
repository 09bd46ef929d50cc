#include "formats/codec.h"

#include <lz4.h>

static splitplan_status compress_block(void **context, const char *bytes, size_t size,
                                       sp_buffer *out, splitplan_error *error)
{
    (void)context;
    const int room = LZ4_compressBound((int)size);
    char *end = sp_buffer_reserve(out, (size_t)room);
    if (!end)
        return sp_out_of_memory(error);
    const int written = LZ4_compress_default(bytes, end, (int)size, room);
    if (written <= 0)
        return sp_fail(error, SPLITPLAN_ERROR_OUTPUT, "lz4 failed");
    out->size += (size_t)written;
    return SPLITPLAN_OK;
}

static size_t read_start(const sp_buffer *stored, char *out, size_t most)
{
    size_t size = 0;
    const char *block = sp_first_hadoop_block(stored, &size);
    const int written = block ? LZ4_decompress_safe(block, out, (int)size, (int)most) : 0;
    return written > 0 ? (size_t)written : 0;
}

const sp_codec sp_lz4_codec = {
    .name = "lz4",
    .extension = ".lz4",
    .compress = compress_block,
    .read_start = read_start,
    .has_hadoop_frames = true,
};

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

static splitplan_status decompress(sp_decompression *step)
{
    const int written =
        LZ4_decompress_safe(step->in.data, step->out, (int)step->in.size, (int)step->room);
    if (written < 0)
        return SPLITPLAN_ERROR_VALUE;
    step->room -= (size_t)written;
    return SPLITPLAN_OK;
}

const sp_codec sp_lz4_codec = {
    .name = "lz4",
    .extension = ".lz4",
    .compress = compress_block,
    .decompress = decompress,
    .has_hadoop_frames = true,
};

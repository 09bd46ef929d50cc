#include "formats/codec.h"

#include <snappy-c.h>
#include <string.h>

static splitplan_status compress_block(void **context, const char *bytes, size_t size,
                                       sp_buffer *out, splitplan_error *error)
{
    (void)context;
    size_t room = snappy_max_compressed_length(size);
    char *end = sp_buffer_reserve(out, room);
    if (!end)
        return sp_out_of_memory(error);
    if (snappy_compress(bytes, size, end, &room) != SNAPPY_OK)
        return sp_fail(error, SPLITPLAN_ERROR_OUTPUT, "snappy failed");
    out->size += room;
    return SPLITPLAN_OK;
}

/* A block is its size and then its elements, so slices join once their own sizes are taken off. */
static splitplan_status compress_slice(void **context, sp_codec_progress progress,
                                       const char *bytes, size_t size, sp_buffer *out,
                                       splitplan_error *error)
{
    if (progress.done == 0)
        sp_buffer_add_varint(out, progress.total);
    const size_t start = out->size;
    SP_TRY(compress_block(context, bytes, size, out, error));
    size_t own_size = 1;
    for (size_t rest = size; rest >= 0x80; rest >>= 7)
        own_size++;
    out->size -= own_size;
    memmove(out->data + start, out->data + start + own_size, out->size - start);
    return SPLITPLAN_OK;
}

static splitplan_status decompress(sp_decompression *step)
{
    size_t written = step->room;
    if (snappy_uncompress(step->in.data, step->in.size, step->out, &written) != SNAPPY_OK)
        return SPLITPLAN_ERROR_VALUE;
    step->room -= written;
    return SPLITPLAN_OK;
}

const sp_codec sp_snappy_codec = {
    .name = "snappy",
    .extension = ".snappy",
    .compress = compress_block,
    .decompress = decompress,
    .compress_slice = compress_slice,
    .has_hadoop_frames = true,
};

#include "formats/codec.h"

#include <bzlib.h>
#include <stdlib.h>

enum {
    /* In units of 100,000 bytes. It holds a whole piece, in a third of the default's memory. */
    BLOCK_SIZE = 3
};

static splitplan_status compress_stream(void **context, const char *bytes, size_t size,
                                        sp_buffer *out, splitplan_error *error)
{
    (void)context;
    unsigned room = (unsigned)(size + size / 100 + 601);
    char *end = sp_buffer_reserve(out, room);
    const int result =
        end ? BZ2_bzBuffToBuffCompress(end, &room, (char *)bytes, (unsigned)size, BLOCK_SIZE, 0, 0)
            : BZ_MEM_ERROR;
    if (result == BZ_MEM_ERROR)
        return sp_out_of_memory(error);
    if (result != BZ_OK)
        return sp_fail(error, SPLITPLAN_ERROR_OUTPUT, "bzip2 failed with code %d", result);
    out->size += room;
    return SPLITPLAN_OK;
}

static splitplan_status decompress(sp_decompression *step)
{
    if (!step->context)
        step->context = calloc(1, sizeof(bz_stream));
    bz_stream *stream = step->context;
    if (!stream || (!step->is_inside && BZ2_bzDecompressInit(stream, 0, 0) != BZ_OK))
        return SPLITPLAN_ERROR_MEMORY;
    stream->next_in = (char *)step->in.data;
    stream->avail_in = (unsigned)step->in.size;
    stream->next_out = step->out;
    stream->avail_out = (unsigned)step->room;
    const int result = BZ2_bzDecompress(stream);
    step->in = (sp_slice){stream->next_in, stream->avail_in};
    step->room = stream->avail_out;
    step->is_inside = result != BZ_STREAM_END;
    if (!step->is_inside)
        (void)BZ2_bzDecompressEnd(stream);
    if (result == BZ_OK || result == BZ_STREAM_END)
        return SPLITPLAN_OK;
    return result == BZ_MEM_ERROR ? SPLITPLAN_ERROR_MEMORY : SPLITPLAN_ERROR_VALUE;
}

static void free_decompression(void *stream)
{
    (void)BZ2_bzDecompressEnd(stream);
    free(stream);
}

const sp_codec sp_bzip2_codec = {
    .name = "bzip2",
    .extension = ".bz2",
    .is_general_purpose = true,
    .compress = compress_stream,
    .decompress = decompress,
    .free_decompression = free_decompression,
};

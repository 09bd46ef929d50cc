#include "formats/codec.h"

#include <bzlib.h>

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

static size_t read_start(const sp_buffer *stored, char *out, size_t most)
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

const sp_codec sp_bzip2_codec = {
    .name = "bzip2",
    .extension = ".bz2",
    .is_general_purpose = true,
    .compress = compress_stream,
    .read_start = read_start,
};

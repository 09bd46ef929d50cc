#include "formats/codec.h"

#include <zstd.h>
#include <zstd_errors.h>

enum {
    LEVEL = 1
};

static splitplan_status compress_frame(void **context, const char *bytes, size_t size,
                                       sp_buffer *out, splitplan_error *error)
{
    if (!*context)
        *context = ZSTD_createCCtx();
    const size_t room = ZSTD_compressBound(size);
    char *end = sp_buffer_reserve(out, room);
    if (!*context || !end)
        return sp_out_of_memory(error);

    const size_t result = ZSTD_compressCCtx(*context, end, room, bytes, size, LEVEL);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return sp_out_of_memory(error);
    if (ZSTD_isError(result))
        return sp_fail(error, SPLITPLAN_ERROR_OUTPUT, "zstd failed: %s", ZSTD_getErrorName(result));
    out->size += result;
    return SPLITPLAN_OK;
}

static void free_context(void *context)
{
    (void)ZSTD_freeCCtx(context);
}

static size_t read_start(const sp_buffer *stored, char *out, size_t most)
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

const sp_codec sp_zstd_codec = {
    .name = "zstd",
    .extension = ".zst",
    .is_general_purpose = true,
    .compress = compress_frame,
    .read_start = read_start,
    .free_context = free_context,
};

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

static splitplan_status decompress(sp_decompression *step)
{
    if (!step->context)
        step->context = ZSTD_createDStream();
    if (!step->context)
        return SPLITPLAN_ERROR_MEMORY;
    ZSTD_inBuffer input = {step->in.data, step->in.size, 0};
    ZSTD_outBuffer output = {step->out, step->room, 0};
    const size_t result = ZSTD_decompressStream(step->context, &output, &input);
    step->in = (sp_slice){step->in.data + input.pos, input.size - input.pos};
    step->room -= output.pos;
    step->is_inside = result != 0;
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return SPLITPLAN_ERROR_MEMORY;
    return ZSTD_isError(result) ? SPLITPLAN_ERROR_VALUE : SPLITPLAN_OK;
}

static void free_decompression(void *stream)
{
    (void)ZSTD_freeDStream(stream);
}

const sp_codec sp_zstd_codec = {
    .name = "zstd",
    .extension = ".zst",
    .is_general_purpose = true,
    .compress = compress_frame,
    .decompress = decompress,
    .free_decompression = free_decompression,
    .free_context = free_context,
};

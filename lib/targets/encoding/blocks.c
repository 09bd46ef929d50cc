#include "targets/encoding/blocks.h"

#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_KEPT_BUFFER = 2 * 1024 * 1024
};

/* A block on its way out, in one piece or in several. */
typedef struct transfer {
    sp_blocks *blocks;
    sp_output *output; /* the split's, if it has one */
    sp_extent extent;
    bool has_lock; /* the output's, from the first piece on, so that nothing comes in between */
} transfer;

static sp_extent *extent_at(const sp_blocks *blocks, size_t index)
{
    return (sp_extent *)(void *)blocks->extents.data + index;
}

static size_t extent_count(const sp_blocks *blocks)
{
    return blocks->extents.size / sizeof(sp_extent);
}

static void recycle(sp_buffer *buffer)
{
    buffer->size = 0;
    if (buffer->capacity > LARGEST_KEPT_BUFFER)
        sp_buffer_free(buffer);
}

static splitplan_status keep_extent(sp_encoded_target *target, sp_extent *extent,
                                    splitplan_error *error)
{
    sp_split_state *state = &target->splits[extent->split];
    sp_part *part = &target->parts[extent->split];
    (void)pthread_mutex_lock(&state->lock);
    part->rows += extent->rows;
    part->digest += extent->digest;
    part->bytes += extent->size;
    (void)pthread_mutex_unlock(&state->lock);
    return state->output ? sp_output_keep(&target->encoding, state->output, extent, error)
                         : SPLITPLAN_OK;
}

/* Notes the extent until its chunk ends. It takes over the metadata if it succeeds. */
static splitplan_status remember_extent(sp_blocks *blocks, sp_extent *extent,
                                        splitplan_error *error)
{
    sp_encoded_target *target = blocks->target;
    const size_t last = blocks->last_extents[extent->split];
    if (!target->base.is_staged)
        return keep_extent(target, extent, error);
    if (last > 0 && sp_extent_join(&target->encoding, extent_at(blocks, last - 1), extent))
        return SPLITPLAN_OK;
    sp_buffer_append(&blocks->extents, extent, sizeof *extent);
    SP_TRY(sp_buffer_check(&blocks->extents, error));
    blocks->last_extents[extent->split] = extent_count(blocks);
    extent->metadata = NULL;
    return SPLITPLAN_OK;
}

static splitplan_status append_piece(transfer *t, const sp_buffer *bytes, splitplan_error *error)
{
    sp_output *output = t->output;
    if (!t->has_lock)
        (void)pthread_mutex_lock(&output->lock);
    t->has_lock = true;
    SP_TRY(sp_output_append(&t->blocks->target->encoding, output, bytes, error));
    t->extent.size += bytes->size;
    t->extent.offset = output->size - t->extent.size;
    return SPLITPLAN_OK;
}

static splitplan_status send_piece(void *context, sp_buffer *bytes, splitplan_error *error)
{
    transfer *t = context;
    sp_blocks *blocks = t->blocks;
    const sp_buffer piece = *bytes;
    bytes->size = 0;
    SP_TRY(sp_buffer_check(&piece, error));
    if (piece.size == 0 || !t->output)
        return SPLITPLAN_OK;
    if (!blocks->compressor.codec)
        return append_piece(t, &piece, error);

    sp_codec_sum sum;
    blocks->compressed.size = 0;
    SP_TRY(sp_compress_piece(&blocks->compressor, piece.data, piece.size, &blocks->compressed, &sum,
                             error));
    t->extent.sum = sp_codec_join(blocks->compressor.codec, t->extent.sum, sum);
    return append_piece(t, &blocks->compressed, error);
}

static splitplan_status record_block(transfer *t, splitplan_error *error)
{
    const sp_block *block = &t->blocks->block;
    sp_extent *extent = &t->extent;
    extent->rows = block->rows;
    extent->digest = block->digest;
    SP_TRY(sp_buffer_check(&block->metadata, error));
    if (block->metadata.size > 0 && t->output) {
        extent->metadata_size = block->metadata.size;
        extent->metadata = malloc(extent->metadata_size);
        if (!extent->metadata)
            return sp_out_of_memory(error);
        memcpy(extent->metadata, block->metadata.data, extent->metadata_size);
    }
    return remember_extent(t->blocks, extent, error);
}

splitplan_status sp_blocks_add(sp_blocks *blocks, size_t split, void *encoder,
                               const splitplan_value *large_row, splitplan_error *error)
{
    const sp_format *format = blocks->target->encoding.format;
    transfer t = {blocks, blocks->target->splits[split].output, {.split = split}, false};
    const sp_block_stream stream = {send_piece, &t};
    splitplan_status status =
        large_row ? format->encode_large_row(encoder, large_row, &stream, &blocks->block, error)
                  : format->finish_block(encoder, &blocks->block, error);
    if (status == SPLITPLAN_OK)
        status = send_piece(&t, &blocks->block.bytes, error);
    if (t.has_lock)
        (void)pthread_mutex_unlock(&t.output->lock);
    if (status == SPLITPLAN_OK)
        status = record_block(&t, error);
    free(t.extent.metadata);
    recycle(&blocks->block.bytes);
    recycle(&blocks->block.metadata);
    recycle(&blocks->compressed);
    blocks->block.rows = 0;
    blocks->block.digest = 0;
    return status;
}

splitplan_status sp_blocks_keep(sp_blocks *blocks, splitplan_error *error)
{
    splitplan_status status = SPLITPLAN_OK;
    for (size_t i = 0; i < extent_count(blocks) && status == SPLITPLAN_OK; i++)
        status = keep_extent(blocks->target, extent_at(blocks, i), error);
    sp_blocks_drop(blocks);
    return status;
}

void sp_blocks_drop(sp_blocks *blocks)
{
    for (size_t i = 0; i < extent_count(blocks); i++) {
        blocks->last_extents[extent_at(blocks, i)->split] = 0;
        free(extent_at(blocks, i)->metadata);
    }
    recycle(&blocks->extents);
}

void sp_blocks_free(sp_blocks *blocks)
{
    sp_blocks_drop(blocks);
    sp_compressor_free(&blocks->compressor);
    sp_buffer_free(&blocks->block.bytes);
    sp_buffer_free(&blocks->block.metadata);
    sp_buffer_free(&blocks->compressed);
    sp_buffer_free(&blocks->extents);
    free(blocks->last_extents);
}

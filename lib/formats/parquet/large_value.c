/* A page's header has its stored size, so the value is compressed twice: to measure and to send. */
#include "formats/parquet/large_value.h"

#include "base/hash.h"
#include "formats/parquet/rle.h"
#include "formats/typed/bad_values.h"

enum {
    SLICE_SIZE = 512 * 1024
};

typedef struct large_page {
    sp_slice value;
    bool is_hex;
    size_t text_size; /* of the value as it is stored */
    sp_page_scratch *scratch;
    sp_codec_progress progress;
    XXH3_state_t *hash;
} large_page;

/* The definition levels behind their size, and the size of the value. */
static void add_preamble(sp_buffer *body, size_t text_size)
{
    sp_buffer_append(body, &(uint32_t){0}, sizeof(uint32_t));
    sp_rle_add_repeat(body, 1, 1, 1);
    if (!body->failed)
        body->data[0] = (char)(body->size - sizeof(uint32_t));
    sp_buffer_append(body, &(uint32_t){(uint32_t)text_size}, sizeof(uint32_t));
}

/* Makes the scratch's body the slice of the page that holds the value from `offset` on. */
static splitplan_status fill_body(large_page *page, size_t offset, splitplan_error *error)
{
    sp_buffer *body = &page->scratch->body;
    const size_t rest = page->value.size - offset;
    const size_t size = rest < SLICE_SIZE ? rest : SLICE_SIZE;
    body->size = 0;
    if (offset == 0) {
        add_preamble(body, page->text_size);
        page->progress = (sp_codec_progress){.total = body->size + page->text_size};
        (void)XXH3_64bits_reset(page->hash);
    }
    const size_t start = body->size;
    if (page->is_hex && offset == 0)
        sp_buffer_add(body, "\\x");
    if (page->is_hex)
        sp_buffer_add_hex(body, page->value.data + offset, size);
    else
        sp_buffer_append(body, page->value.data + offset, size);
    SP_TRY(sp_buffer_check(body, error));
    (void)XXH3_64bits_update(page->hash, body->data + start, body->size - start);
    return SPLITPLAN_OK;
}

static splitplan_status send_body(large_page *page, const sp_block_stream *stream,
                                  splitplan_error *error)
{
    sp_page_scratch *scratch = page->scratch;
    sp_buffer *stored = scratch->compressor.codec ? &scratch->compressed : &scratch->body;
    for (size_t offset = 0; offset < page->value.size; offset += SLICE_SIZE) {
        SP_TRY(fill_body(page, offset, error));
        scratch->compressed.size = 0;
        if (scratch->compressor.codec)
            SP_TRY(sp_compress_slice(&scratch->compressor, &page->progress, scratch->body.data,
                                     scratch->body.size, stored, error));
        SP_TRY(stream->send(stream->context, stored, error));
    }
    return SPLITPLAN_OK;
}

static splitplan_status count_bytes(void *total, sp_buffer *bytes, splitplan_error *error)
{
    *(size_t *)total += bytes->size;
    bytes->size = 0;
    return sp_buffer_check(bytes, error);
}

splitplan_status sp_large_value_send(const sp_field *field, const splitplan_value *value,
                                     sp_page_scratch *scratch, const sp_block_stream *stream,
                                     sp_block *block, splitplan_error *error)
{
    XXH3_state_t hash = {0};
    large_page page = {.value = {value->data, value->size},
                       .is_hex = sp_field_needs_hex(field, value),
                       .scratch = scratch,
                       .hash = &hash};
    page.text_size = page.is_hex ? 2 + 2 * page.value.size : page.value.size;
    SP_TRY(sp_field_check_size(field, page.text_size, error));
    if (!sp_field_holds(field, value))
        return sp_field_refuse(field, value, error);

    size_t stored_size = 0;
    SP_TRY(send_body(&page, &(sp_block_stream){count_bytes, &stored_size}, error));
    const size_t start = block->bytes.size;
    const sp_page_header header = {SP_PARQUET_DATA_PAGE, SP_PARQUET_PLAIN, 1, page.progress.total};
    sp_add_page_header(&block->bytes, header, stored_size);
    const size_t header_size = block->bytes.size - start;
    SP_TRY(stream->send(stream->context, &block->bytes, error));
    SP_TRY(send_body(&page, stream, error));

    uint64_t *row_hash = (void *)scratch->row_hashes.data;
    *row_hash = sp_fold_hash(*row_hash, XXH3_64bits_digest(&hash));
    const sp_chunk_summary summary = {.stored_size = header_size + stored_size,
                                      .raw_size = header_size + header.size,
                                      .plain_pages = 1};
    sp_buffer_append(&block->metadata, &summary, sizeof summary);
    return sp_buffer_check(&block->metadata, error);
}

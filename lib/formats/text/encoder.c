/*
 * The byte path of every text format.
 *
 * Nearly every value is short and needs no escape. It is copied in whole vectors while it is
 * scanned, and its terminator is stored over whatever was copied from past its end. Only when the
 * scan finds a candidate, or the buffer is full, is the value written again, slowly.
 */
#include "formats/text/encoder.h"

#include "base/hash.h"
#include "base/utf8.h"

#include <stdlib.h>

enum {
    LARGEST_KEPT_SCRATCH = 256 * 1024
};

static splitplan_status refuse_text(const char *column, const sp_escapes *escapes, unsigned effects,
                                    sp_slice bad_char, splitplan_error *error)
{
    static const char message[] = "column \"%s\" holds %s, which would break its row";
    if (effects & SP_NOT_UTF8)
        sp_error_format(error, SPLITPLAN_ERROR_VALUE, "column \"%s\" holds text that is not UTF-8",
                        column);
    else if (bad_char.data[0] == '\n' || bad_char.data[0] == '\r')
        sp_error_format(error, SPLITPLAN_ERROR_VALUE, message, column, "a line break");
    else if (bad_char.data[0] == '\t')
        sp_error_format(error, SPLITPLAN_ERROR_VALUE, message, column, "a tab");
    else if ((uint8_t)bad_char.data[0] < ' ')
        sp_error_format(error, SPLITPLAN_ERROR_VALUE,
                        "column \"%s\" holds the delimiter 0x%02x, which would break its row",
                        column, (unsigned)bad_char.data[0]);
    else
        sp_error_format(error, SPLITPLAN_ERROR_VALUE,
                        "column \"%s\" holds the delimiter '%s', which would break its row", column,
                        bad_char.data);
    return sp_hint(error, "%s", escapes->remedy);
}

splitplan_status sp_text_check_effects(const sp_text_encoder *encoder, size_t column,
                                       const sp_text_field *field, unsigned effects,
                                       sp_slice bad_char, splitplan_error *error)
{
    const bool is_enclosed = field->is_quoted || (effects & SP_ENCLOSES);
    const unsigned fatal =
        SP_BREAKS | SP_BREAKS_AT_START | SP_NOT_UTF8 | (is_enclosed ? SP_BREAKS_ENCLOSED : 0);
    if (!(effects & fatal))
        return SPLITPLAN_OK;
    return refuse_text(encoder->schema->parts.columns[column].name, field->escapes, effects,
                       bad_char, error);
}

static void enclose_from(sp_buffer *out, size_t start, sp_slice enclosure)
{
    if (!sp_buffer_reserve(out, 2 * enclosure.size))
        return;
    memmove(out->data + start + enclosure.size, out->data + start, out->size - start);
    memcpy(out->data + start, enclosure.data, enclosure.size);
    memcpy(out->data + out->size + enclosure.size, enclosure.data, enclosure.size);
    out->size += 2 * enclosure.size;
}

/* Inlining this would crowd the quick path. */
__attribute__((noinline)) splitplan_status
sp_text_put_slowly(sp_text_encoder *encoder, size_t column, const sp_text_field *field,
                   sp_slice value, splitplan_error *error)
{
    const sp_text_schema *schema = encoder->schema;
    sp_buffer *out = &encoder->bytes;
    if (value.size == 0) {
        const sp_slice text = value.data ? field->empty : field->null;
        sp_buffer_append(out, text.data, text.size);
    } else {
        if (field->before.size > 0)
            sp_buffer_append(out, field->before.data, field->before.size);
        const size_t start = out->size;
        sp_slice bad_char = {"", 0};
        const unsigned effects =
            sp_escape_text(field->escapes, &schema->scanner, value, out, &bad_char);
        SP_TRY(sp_text_check_effects(encoder, column, field, effects, bad_char, error));
        if (effects & SP_ENCLOSES)
            enclose_from(out, start, field->escapes->enclosure);
        sp_buffer_append(out, field->after, field->after_size);
    }
    return sp_buffer_reserve(out, schema->slack) ? SPLITPLAN_OK : sp_out_of_memory(error);
}

static splitplan_status convert(const sp_text_encoder *encoder, size_t column,
                                const sp_text_field *field, sp_slice *value, splitplan_error *error)
{
    const sp_slice original = *value;
    encoder->thread->scratch.size = 0;
    const char *expected = field->convert(value, encoder->thread);
    if (encoder->thread->scratch.failed)
        return sp_out_of_memory(error);
    if (!expected)
        return SPLITPLAN_OK;
    sp_error_format(error, SPLITPLAN_ERROR_VALUE, "column \"%s\" holds %s, which is not %s",
                    encoder->schema->parts.columns[column].name, sp_excerpt_of(original).text,
                    expected);
    return sp_hint(error, "cast the column to text, or map it to String with --map-column-java");
}

/* Writes a field and moves `*out` past it, unless it needs escapes or would end past `limit`. */
SP_INLINE bool put_quickly(const sp_scanner *scanner, const sp_text_field *field, bool has_before,
                           const char *data, size_t size, char **out, const char *limit)
{
    if (SP_UNLIKELY(!data || size == 0)) {
        const sp_slice *text = data ? &field->empty : &field->null;
        if (*out > limit)
            return false;
        *out = sp_copy_short(*out, text->data, text->size);
        return true;
    }
    if (SP_UNLIKELY((ptrdiff_t)size > limit - *out))
        return false;
    char *at = has_before ? sp_copy_short(*out, field->before.data, field->before.size) : *out;
    if (SP_UNLIKELY(!sp_copy_if_plain(scanner, at, data, size)))
        return false;
    memcpy(at + size, field->after, sizeof field->after);
    *out = at + size + field->after_size;
    return true;
}

static const char *limit_of(const sp_text_encoder *encoder)
{
    return encoder->bytes.data + encoder->bytes.capacity - encoder->schema->slack;
}

/* Writes fields from `column` on, and returns the first that cannot be copied as it is. */
SP_INLINE size_t put_plain_fields(sp_text_encoder *encoder, bool has_before,
                                  const splitplan_value *row, size_t column)
{
    /* Copies, which the compiler knows that the stores cannot change. */
    const sp_text_schema *schema = encoder->schema;
    const sp_scanner scanner = schema->scanner;
    const splitplan_value *const end = row + schema->parts.column_count;
    const char *const limit = limit_of(encoder);
    char *out = encoder->bytes.data + encoder->bytes.size;

    const splitplan_value *value = row + column;
    for (const sp_text_field *field = schema->fields + column; value < end; value++, field++) {
        if (SP_UNLIKELY(!field->is_plain) ||
            !put_quickly(&scanner, field, has_before, value->data, value->size, &out, limit))
            break;
    }
    encoder->bytes.size = (size_t)(out - encoder->bytes.data);
    return (size_t)(value - row);
}

/* These two call nothing, so the scanner stays in registers. */

SP_NOINLINE size_t put_bare_fields(sp_text_encoder *encoder, const splitplan_value *row,
                                   size_t column)
{
    return put_plain_fields(encoder, false, row, column);
}

SP_NOINLINE size_t put_prefixed_fields(sp_text_encoder *encoder, const splitplan_value *row,
                                       size_t column)
{
    return put_plain_fields(encoder, true, row, column);
}

SP_INLINE splitplan_status put_field(sp_text_encoder *encoder, size_t column,
                                     const splitplan_value *value, splitplan_error *error)
{
    const sp_text_field *field = &encoder->schema->fields[column];
    sp_slice text = {value->data, value->data ? value->size : 0};
    if (field->is_plain)
        return sp_text_put_slowly(encoder, column, field, text, error);
    field = sp_text_field_of(encoder->schema, column, value);
    if (text.data && field->convert)
        SP_TRY(convert(encoder, column, field, &text, error));

    sp_buffer *bytes = &encoder->bytes;
    const size_t start = bytes->size;
    char *out = bytes->data + start;
    if (put_quickly(&encoder->schema->scanner, field, true, text.data, text.size, &out,
                    limit_of(encoder)))
        bytes->size = (size_t)(out - bytes->data);
    else
        SP_TRY(sp_text_put_slowly(encoder, column, field, text, error));
    if (!text.data || !field->check.run)
        return SPLITPLAN_OK;
    const sp_slice written = {bytes->data + start, bytes->size - start - field->after_size};
    return field->check.run(field->check.context, written, error);
}

splitplan_status sp_text_put_field(sp_text_encoder *encoder, size_t column,
                                   const splitplan_value *value, splitplan_error *error)
{
    return put_field(encoder, column, value, error);
}

static splitplan_status put_row(sp_text_encoder *encoder, const splitplan_value *row,
                                splitplan_error *error)
{
    const sp_text_schema *schema = encoder->schema;
    for (size_t column = 0; column < schema->parts.column_count; column++) {
        if (schema->fields[column].is_plain)
            column = schema->has_prefixes ? put_prefixed_fields(encoder, row, column)
                                          : put_bare_fields(encoder, row, column);
        if (column < schema->parts.column_count)
            SP_TRY(put_field(encoder, column, &row[column], error));
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_text_encode(void *encoder, const splitplan_batch *batch, size_t *pending,
                                splitplan_error *error)
{
    sp_text_encoder *text = encoder;
    sp_buffer *bytes = &text->bytes;
    if (bytes->capacity < text->schema->slack && !sp_buffer_reserve(bytes, text->schema->slack))
        return sp_out_of_memory(error);

    for (size_t row = 0; row < batch->row_count; row++) {
        const size_t start = bytes->size;
        SP_TRY(put_row(text, batch->values + row * batch->stride, error));
        text->digest += XXH3_64bits(bytes->data + start, bytes->size - start);
    }
    text->rows += batch->row_count;
    *pending = bytes->size;
    return SPLITPLAN_OK;
}

splitplan_status sp_text_finish_block(void *encoder, sp_block *block, splitplan_error *error)
{
    (void)error;
    sp_text_encoder *text = encoder;
    const sp_buffer spare = block->bytes;
    block->bytes = text->bytes;
    block->rows = text->rows;
    block->digest = text->digest;
    text->bytes = spare;
    text->rows = 0;
    text->digest = 0;
    if (text->thread->scratch.capacity > LARGEST_KEPT_SCRATCH)
        sp_buffer_free(&text->thread->scratch);
    return SPLITPLAN_OK;
}

splitplan_status sp_text_write_header(const void *schema, sp_buffer *bytes, splitplan_error *error)
{
    const sp_text_schema *text = schema;
    if (!text->parts.spec->no_header)
        sp_buffer_append(bytes, text->header.data, text->header.size);
    return sp_buffer_check(bytes, error);
}

void *sp_text_new_encoder(const void *schema, void *thread)
{
    sp_text_encoder *encoder = malloc(sizeof *encoder);
    if (encoder)
        *encoder = (sp_text_encoder){.schema = schema, .thread = thread};
    return encoder;
}

void sp_text_free_encoder(void *encoder)
{
    sp_buffer_free(&((sp_text_encoder *)encoder)->bytes);
    free(encoder);
}

void *sp_text_new_thread_state(const void *schema)
{
    sp_text_thread *thread = malloc(sizeof *thread);
    if (thread)
        *thread = (sp_text_thread){.schema = schema};
    return thread;
}

void sp_text_free_thread_state(void *thread)
{
    sp_buffer_free(&((sp_text_thread *)thread)->scratch);
    free(thread);
}

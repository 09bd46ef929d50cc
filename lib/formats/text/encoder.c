/*
 * The byte path of every text format.
 *
 * Nearly every value is short and needs no escape. It is copied in whole vectors while it is
 * scanned, and its terminator is stored over whatever was copied from past its end. Only when the
 * scan finds a suspect, or the buffer is full, is the value written again with care.
 */
#include "formats/text/encoder.h"

#include "base/hash.h"

#include <stdlib.h>

enum {
    LARGEST_KEPT_SCRATCH = 256 * 1024,
    LONGEST_QUOTED_VALUE = 40
};

static splitplan_status refuse_value(const char *column, sp_slice value, const char *expected,
                                     splitplan_error *error)
{
    const size_t shown = value.size < LONGEST_QUOTED_VALUE ? value.size : LONGEST_QUOTED_VALUE;
    sp_error_format(error, SPLITPLAN_ERROR_VALUE, "column \"%s\" holds \"%.*s%s\", which is not %s",
                    column, (int)shown, value.data, shown < value.size ? "..." : "", expected);
    return sp_hint(error, "cast the column to text, or map it to String with --map-column-java");
}

static splitplan_status refuse_text(const char *column, const sp_escapes *escapes, unsigned effects,
                                    sp_slice culprit, splitplan_error *error)
{
    static const char message[] = "column \"%s\" holds %s, which would break its row";
    if (effects & SP_NOT_UTF8)
        sp_error_format(error, SPLITPLAN_ERROR_VALUE, "column \"%s\" holds text that is not UTF-8",
                        column);
    else if (culprit.data[0] == '\n' || culprit.data[0] == '\r')
        sp_error_format(error, SPLITPLAN_ERROR_VALUE, message, column, "a line break");
    else if (culprit.data[0] == '\t')
        sp_error_format(error, SPLITPLAN_ERROR_VALUE, message, column, "a tab");
    else if ((uint8_t)culprit.data[0] < ' ')
        sp_error_format(error, SPLITPLAN_ERROR_VALUE,
                        "column \"%s\" holds the delimiter 0x%02x, which would break its row",
                        column, (unsigned)culprit.data[0]);
    else
        sp_error_format(error, SPLITPLAN_ERROR_VALUE,
                        "column \"%s\" holds the delimiter '%s', which would break its row", column,
                        culprit.data);
    return sp_hint(error, "%s", escapes->remedy);
}

splitplan_status sp_text_check_effects(const sp_text_encoder *encoder, size_t column,
                                       const sp_field *field, unsigned effects, sp_slice culprit,
                                       splitplan_error *error)
{
    const bool is_enclosed = field->is_quoted || (effects & SP_ENCLOSES);
    const unsigned fatal =
        SP_BREAKS | SP_BREAKS_AT_START | SP_NOT_UTF8 | (is_enclosed ? SP_BREAKS_ENCLOSED : 0);
    if (!(effects & fatal))
        return SPLITPLAN_OK;
    return refuse_text(encoder->layout->columns[column].name, field->escapes, effects, culprit,
                       error);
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

/* Appends any field, and leaves the layout's slack free after it. */
SP_NOINLINE splitplan_status put_with_care(sp_text_encoder *encoder, size_t column,
                                           const sp_field *field, sp_slice value,
                                           splitplan_error *error)
{
    const sp_text_layout *layout = encoder->layout;
    sp_buffer *out = &encoder->bytes;
    if (value.size == 0) {
        const sp_slice text = value.data ? field->empty : field->null;
        sp_buffer_append(out, text.data, text.size);
    } else {
        if (field->before.size > 0)
            sp_buffer_append(out, field->before.data, field->before.size);
        const size_t start = out->size;
        sp_slice culprit = {"", 0};
        const unsigned effects =
            sp_escape_text(field->escapes, &layout->scanner, value, out, &culprit);
        SP_TRY(sp_text_check_effects(encoder, column, field, effects, culprit, error));
        if (effects & SP_ENCLOSES)
            enclose_from(out, start, field->escapes->enclosure);
        sp_buffer_append(out, field->after, field->after_size);
    }
    return sp_buffer_reserve(out, layout->slack) ? SPLITPLAN_OK : sp_out_of_memory(error);
}

static splitplan_status convert(const sp_text_encoder *encoder, size_t column,
                                const sp_field *field, sp_slice *value, splitplan_error *error)
{
    const sp_slice original = *value;
    encoder->workspace->scratch.size = 0;
    const char *expected = field->convert(value, encoder->workspace);
    if (encoder->workspace->scratch.failed)
        return sp_out_of_memory(error);
    if (expected)
        return refuse_value(encoder->layout->columns[column].name, original, expected, error);
    return SPLITPLAN_OK;
}

/* Moves `*out` past the field, unless it needs care. A value may end anywhere up to `limit`. */
SP_INLINE bool put_quickly(const sp_scanner *scanner, const sp_field *field, bool has_before,
                           const char *data, size_t size, char **out, const char *limit)
{
    if (SP_UNLIKELY(!data || size == 0)) {
        const sp_slice *text = data ? &field->empty : &field->null;
        if (*out > limit)
            return false;
        *out = sp_copy_padded(*out, text->data, text->size);
        return true;
    }
    if (SP_UNLIKELY((ptrdiff_t)size > limit - *out))
        return false;
    char *at = has_before ? sp_copy_padded(*out, field->before.data, field->before.size) : *out;
    if (SP_UNLIKELY(!sp_copy_if_plain(scanner, at, data, size)))
        return false;
    memcpy(at + size, field->after, sizeof field->after);
    *out = at + size + field->after_size;
    return true;
}

static const char *limit_of(const sp_text_encoder *encoder)
{
    return encoder->bytes.data + encoder->bytes.capacity - encoder->layout->slack;
}

/* Writes fields from `column` on, and returns the first that needs converting or care. */
SP_INLINE size_t put_run(sp_text_encoder *encoder, bool has_before, const splitplan_value *row,
                         size_t column)
{
    /* Copies, which the compiler knows that the stores cannot change. */
    const sp_text_layout *layout = encoder->layout;
    const sp_scanner scanner = layout->scanner;
    const splitplan_value *const end = row + layout->column_count;
    const char *const limit = limit_of(encoder);
    char *out = encoder->bytes.data + encoder->bytes.size;

    const splitplan_value *value = row + column;
    for (const sp_field *field = layout->fields + column; value < end; value++, field++) {
        if (SP_UNLIKELY(!field->is_plain) ||
            !put_quickly(&scanner, field, has_before, value->data, value->size, &out, limit))
            break;
    }
    encoder->bytes.size = (size_t)(out - encoder->bytes.data);
    return (size_t)(value - row);
}

/* These two call nothing, so the scanner stays in registers. */

SP_NOINLINE size_t put_bare_run(sp_text_encoder *encoder, const splitplan_value *row, size_t column)
{
    return put_run(encoder, false, row, column);
}

SP_NOINLINE size_t put_prefixed_run(sp_text_encoder *encoder, const splitplan_value *row,
                                    size_t column)
{
    return put_run(encoder, true, row, column);
}

SP_INLINE splitplan_status put_field(sp_text_encoder *encoder, size_t column,
                                     const splitplan_value *value, splitplan_error *error)
{
    const sp_field *field = &encoder->layout->fields[column];
    sp_slice text = {value->data, value->data ? value->size : 0};
    if (field->is_plain)
        return put_with_care(encoder, column, field, text, error);
    field = sp_text_field_of(encoder->layout, column, value);
    if (text.data && field->convert)
        SP_TRY(convert(encoder, column, field, &text, error));

    sp_buffer *bytes = &encoder->bytes;
    const size_t start = bytes->size;
    char *out = bytes->data + start;
    if (put_quickly(&encoder->layout->scanner, field, true, text.data, text.size, &out,
                    limit_of(encoder)))
        bytes->size = (size_t)(out - bytes->data);
    else
        SP_TRY(put_with_care(encoder, column, field, text, error));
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
    const sp_text_layout *layout = encoder->layout;
    for (size_t column = 0; column < layout->column_count; column++) {
        if (layout->fields[column].is_plain)
            column = layout->has_prefixes ? put_prefixed_run(encoder, row, column)
                                          : put_bare_run(encoder, row, column);
        if (column < layout->column_count)
            SP_TRY(put_field(encoder, column, &row[column], error));
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_text_encode(void *encoder, const splitplan_batch *batch, size_t *pending,
                                splitplan_error *error)
{
    sp_text_encoder *text = encoder;
    sp_buffer *bytes = &text->bytes;
    if (bytes->capacity < text->layout->slack && !sp_buffer_reserve(bytes, text->layout->slack))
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
    if (text->workspace->scratch.capacity > LARGEST_KEPT_SCRATCH)
        sp_buffer_free(&text->workspace->scratch);
    return SPLITPLAN_OK;
}

splitplan_status sp_text_write_header(const void *layout, sp_buffer *bytes, splitplan_error *error)
{
    sp_text_encoder encoder = {.layout = layout, .bytes = *bytes};
    const sp_field *fields = encoder.layout->header_fields;
    sp_arena arena = {0};
    splitplan_status status = SPLITPLAN_OK;
    for (size_t i = 0; fields && i < encoder.layout->column_count && status == SPLITPLAN_OK; i++) {
        const sp_slice name = sp_slice_of(encoder.layout->columns[i].name);
        status = put_with_care(&encoder, i, &fields[i], sp_text_join(&arena, &name, 1), error);
    }
    *bytes = encoder.bytes;
    if (status == SPLITPLAN_OK)
        status = sp_arena_check(&arena, error);
    sp_arena_free(&arena);
    return status;
}

splitplan_status sp_text_new_encoder(const void *layout, void *workspace, void **encoder,
                                     splitplan_error *error)
{
    sp_text_encoder *text = malloc(sizeof *text);
    if (!text)
        return sp_out_of_memory(error);
    *text = (sp_text_encoder){.layout = layout, .workspace = workspace};
    *encoder = text;
    return SPLITPLAN_OK;
}

void sp_text_free_encoder(void *encoder)
{
    if (encoder)
        sp_buffer_free(&((sp_text_encoder *)encoder)->bytes);
    free(encoder);
}

splitplan_status sp_text_new_workspace(const void *layout, void **workspace, splitplan_error *error)
{
    sp_text_workspace *text = calloc(1, sizeof *text);
    if (!text)
        return sp_out_of_memory(error);
    text->layout = layout;
    *workspace = text;
    return SPLITPLAN_OK;
}

void sp_text_free_workspace(void *workspace)
{
    sp_text_workspace *text = workspace;
    if (text)
        sp_buffer_free(&text->scratch);
    free(text);
}

/*
 * A large value is converted and escaped slice by slice, and each slice goes out at once. It is
 * read twice, since whether it is enclosed has to be known before its first byte is written.
 */
#include "base/hash.h"
#include "base/utf8.h"
#include "formats/text/convert.h"
#include "formats/text/encoder.h"

enum {
    SLICE_SIZE = 3 * 128 * 1024, /* Base64 takes three bytes at a time */
    LONGEST_CHARACTER = 4
};

/* For a later slice, a converter starts `overlap` bytes early, and its first `skip` are dropped. */
typedef struct slicing {
    sp_convert_fn convert;
    size_t overlap;
    size_t skip;
} slicing;

static const slicing slicings[] = {
    {NULL, 0, 0},
    {sp_convert_to_hex, 0, 2},
    {sp_convert_to_spaced_hex, 1, 2},
    {sp_convert_to_base64, 0, 0},
};

typedef struct large_row {
    sp_text_encoder *encoder;
    const sp_block_stream *stream;
    XXH3_state_t *hash;
} large_row;

typedef struct large_value {
    const sp_text_field *field;
    const slicing *slicing;
    sp_slice text;
    size_t done;
    unsigned effects;
    sp_slice bad_char;
} large_value;

static const slicing *slicing_of(const sp_text_field *field)
{
    for (size_t i = 0; i < SP_COUNT(slicings); i++) {
        if (slicings[i].convert == field->convert)
            return &slicings[i];
    }
    return NULL;
}

static splitplan_status send(const large_row *row, splitplan_error *error)
{
    sp_buffer *bytes = &row->encoder->bytes;
    (void)XXH3_64bits_update(row->hash, bytes->data, bytes->size);
    return row->stream->send(row->stream->context, bytes, error);
}

/* No slice is short, or ends within anything that an escape may match: a character, or "\.". */
static size_t end_of_slice(const large_value *v)
{
    if (v->text.size - v->done < 2 * (size_t)SLICE_SIZE)
        return v->text.size;
    size_t end = v->done + SLICE_SIZE;
    if (v->slicing->convert)
        return end;
    for (int i = 1; i < LONGEST_CHARACTER && sp_utf8_is_continuation(v->text.data[end]); i++)
        end++;
    return end + (v->text.data[end] == '.');
}

/* Appends the next slice to the encoder's bytes. */
static splitplan_status put_slice(sp_text_encoder *encoder, large_value *v, splitplan_error *error)
{
    sp_text_thread *thread = encoder->thread;
    const bool is_first = v->done == 0;
    const size_t start = is_first ? 0 : v->done - v->slicing->overlap;
    v->done = end_of_slice(v);
    sp_slice slice = {v->text.data + start, v->done - start};
    if (v->slicing->convert) {
        thread->scratch.size = 0;
        (void)v->slicing->convert(&slice, thread);
        SP_TRY(sp_buffer_check(&thread->scratch, error));
    }
    if (!is_first)
        slice = (sp_slice){slice.data + v->slicing->skip, slice.size - v->slicing->skip};
    const unsigned effects = sp_escape_text(v->field->escapes, &encoder->schema->scanner, slice,
                                            &encoder->bytes, &v->bad_char);
    v->effects |= is_first ? effects : effects & ~(unsigned)SP_BREAKS_AT_START;
    return sp_buffer_check(&encoder->bytes, error);
}

/* Finds the value's effects, and refuses it if need be. The encoder's bytes are empty. */
static splitplan_status try_value(sp_text_encoder *encoder, size_t column, large_value *v,
                                  splitplan_error *error)
{
    const sp_field_check *check = &v->field->check;
    sp_buffer *bytes = &encoder->bytes;
    for (v->done = 0; v->done < v->text.size; bytes->size = 0) {
        SP_TRY(put_slice(encoder, v, error));
        SP_TRY(sp_text_check_effects(encoder, column, v->field, v->effects, v->bad_char, error));
        if (check->run)
            SP_TRY(check->run(check->context, (sp_slice){bytes->data, bytes->size}, error));
    }
    return SPLITPLAN_OK;
}

static splitplan_status send_value(const large_row *row, size_t column, large_value *v,
                                   splitplan_error *error)
{
    const sp_text_field *field = v->field;
    sp_buffer *bytes = &row->encoder->bytes;
    SP_TRY(send(row, error));
    SP_TRY(try_value(row->encoder, column, v, error));

    const sp_slice enclosure =
        v->effects & SP_ENCLOSES ? field->escapes->enclosure : sp_slice_of(NULL);
    sp_buffer_append(bytes, field->before.data, field->before.size);
    sp_buffer_append(bytes, enclosure.data, enclosure.size);
    for (v->done = 0; v->done < v->text.size;) {
        SP_TRY(put_slice(row->encoder, v, error));
        SP_TRY(send(row, error));
    }
    sp_buffer_append(bytes, enclosure.data, enclosure.size);
    sp_buffer_append(bytes, field->after, field->after_size);
    return sp_buffer_check(bytes, error);
}

static splitplan_status put_value(const large_row *row, size_t column, const splitplan_value *value,
                                  splitplan_error *error)
{
    sp_text_encoder *encoder = row->encoder;
    const sp_text_field *field = sp_text_field_of(encoder->schema, column, value);
    large_value large = {field, slicing_of(field), {value->data, value->size}, .bad_char = {"", 0}};
    if (!sp_buffer_reserve(&encoder->bytes, encoder->schema->slack))
        return sp_out_of_memory(error);
    if (value->data && value->size > SLICE_SIZE && large.slicing)
        return send_value(row, column, &large, error);
    SP_TRY(sp_text_put_field(encoder, column, value, error));
    return encoder->bytes.size > SLICE_SIZE ? send(row, error) : SPLITPLAN_OK;
}

splitplan_status sp_text_encode_large_row(void *encoder, const splitplan_value *values,
                                          const sp_block_stream *stream, sp_block *block,
                                          splitplan_error *error)
{
    XXH3_state_t hash = {0};
    (void)XXH3_64bits_reset(&hash);
    const large_row row = {encoder, stream, &hash};
    for (size_t column = 0; column < row.encoder->schema->parts.column_count; column++)
        SP_TRY(put_value(&row, column, &values[column], error));
    SP_TRY(send(&row, error));
    block->rows = 1;
    block->digest = XXH3_64bits_digest(&hash);
    return SPLITPLAN_OK;
}

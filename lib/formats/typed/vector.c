/*
 * A batch lies row by row and a vector column by column, so rows are turned in tiles that fit the
 * cache. Within a tile, each column is one tight loop with its room reserved beforehand.
 */
#include "formats/typed/vector.h"

#include "base/utf8.h"
#include "values/types.h"

#include <stdlib.h>
#include <string.h>

enum {
    TILE_ROWS = 64,
    TILE_BYTES = 1024 * 1024,
    /* Offsets and page sizes have 31 bits, and compression may add to a page. */
    LARGEST_VALUE = 1024 * 1024 * 1024
};

/* One column of a tile of rows. */
typedef struct tile {
    const sp_field *field;
    const splitplan_value *first;
    size_t stride;
    size_t rows;
} tile;

static bool is_binary(const sp_field *field, const splitplan_value *value)
{
    return sp_value_type(field->column, value) == SPLITPLAN_TYPE_BINARY;
}

bool sp_field_needs_hex(const sp_field *field, const splitplan_value *value)
{
    return is_binary(field, value) && field->kind != SP_FIELD_BINARY;
}

/* Unless it was asked for, a number does not pass for bytes, nor do bytes for text. */
static bool takes_kind(const sp_field *field, const splitplan_value *value)
{
    const splitplan_type type = sp_value_type(field->column, value);
    const bool is_number = type == SPLITPLAN_TYPE_INTEGER || type == SPLITPLAN_TYPE_FLOAT;
    return field->is_requested ||
           !(field->kind == SP_FIELD_BINARY ? is_number : type == SPLITPLAN_TYPE_BINARY);
}

bool sp_field_holds(const sp_field *field, const splitplan_value *value)
{
    char converted[2 * SPLITPLAN_BATCH_PADDING];
    if (field->width > 0)
        return !is_binary(field, value) &&
               sp_scalar_converters[field->kind](field, value, converted);
    return takes_kind(field, value) && (field->kind == SP_FIELD_BINARY || is_binary(field, value) ||
                                        sp_utf8_is_valid(value->data, value->size));
}

splitplan_status sp_field_check_size(const sp_field *field, size_t size, splitplan_error *error)
{
    if (size <= LARGEST_VALUE)
        return SPLITPLAN_OK;
    sp_error_format(error, SPLITPLAN_ERROR_VALUE,
                    "column \"%s\" holds a value that is over the limit of 1 GiB",
                    field->column->name);
    return sp_hint(error, "leave the column out, or use a text format");
}

/* Notes which rows are NULL, and sums the sizes of the others. */
static size_t append_presence(sp_vector *vector, tile in, char *present)
{
    size_t text_size = 0;
    size_t count = 0;
    for (size_t r = 0; r < in.rows; r++) {
        const splitplan_value *value = &in.first[r * in.stride];
        const bool is_present = value->data != NULL;
        present[r] = (char)is_present;
        count += is_present;
        text_size += is_present ? value->size : 0;
    }
    vector->present.size += in.rows;
    vector->null_count += in.rows - count;
    return text_size;
}

static splitplan_status append_fixed(sp_vector *vector, tile in, splitplan_error *error)
{
    const sp_field *field = in.field;
    const sp_scalar_fn convert = sp_scalar_converters[field->kind];
    const size_t width = field->width;
    char *out = sp_buffer_reserve(&vector->values, in.rows * width);
    if (!out)
        return sp_out_of_memory(error);

    for (size_t r = 0; r < in.rows; r++, out += width) {
        const splitplan_value *value = &in.first[r * in.stride];
        if (!value->data)
            memset(out, 0, SPLITPLAN_BATCH_PADDING);
        else if (is_binary(field, value) || !convert(field, value, out))
            return sp_field_refuse(field, value, error);
    }
    vector->values.size += in.rows * width;
    return SPLITPLAN_OK;
}

static splitplan_status copy_values(sp_vector *vector, tile in, size_t text_size, int32_t *ends,
                                    splitplan_error *error)
{
    char *out = sp_buffer_reserve(&vector->values, text_size);
    if (!out)
        return sp_out_of_memory(error);
    const char *start = vector->values.data;
    for (size_t r = 0; r < in.rows; r++) {
        const splitplan_value value = in.first[r * in.stride];
        if (value.data)
            out = sp_copy_padded(out, value.data, value.size);
        ends[r] = (int32_t)(out - start);
    }
    vector->values.size += text_size;
    return SPLITPLAN_OK;
}

/* The slow way, for a column whose values may be of another kind than the field. */
static splitplan_status copy_mixed_values(sp_vector *vector, tile in, int32_t *ends,
                                          splitplan_error *error)
{
    const sp_field *field = in.field;
    for (size_t r = 0; r < in.rows; r++) {
        const splitplan_value *value = &in.first[r * in.stride];
        if (value->data) {
            if (!takes_kind(field, value))
                return sp_field_refuse(field, value, error);
            if (sp_field_needs_hex(field, value)) {
                sp_buffer_add(&vector->values, "\\x");
                sp_buffer_add_hex(&vector->values, value->data, value->size);
            } else {
                sp_buffer_append(&vector->values, value->data, value->size);
            }
        }
        ends[r] = (int32_t)vector->values.size;
    }
    sp_buffer_reserve(&vector->values, 0);
    return sp_buffer_check(&vector->values, error);
}

/* The values are UTF-8 if they are when joined, and none starts in the middle of a character. */
static splitplan_status check_text(const sp_vector *vector, tile in, const int32_t *offsets,
                                   splitplan_error *error)
{
    const char *text = vector->values.data;
    const int32_t end = offsets[in.rows];
    unsigned seen = 0;
    for (int32_t i = offsets[0]; i < end; i++)
        seen |= (unsigned char)text[i];
    if (seen < 0x80)
        return SPLITPLAN_OK;

    bool is_valid = sp_utf8_is_valid(text + offsets[0], (size_t)(end - offsets[0]));
    for (size_t r = 1; r < in.rows && offsets[r] < end; r++)
        is_valid &= !sp_utf8_is_continuation(text[offsets[r]]);
    for (size_t r = 0; !is_valid && r < in.rows; r++)
        if (!sp_utf8_is_valid(text + offsets[r], (size_t)(offsets[r + 1] - offsets[r])))
            return sp_field_refuse(in.field, &in.first[r * in.stride], error);
    return SPLITPLAN_OK;
}

static splitplan_status append_varying(sp_vector *vector, tile in, size_t text_size,
                                       splitplan_error *error)
{
    if (vector->offsets.size == 0)
        sp_buffer_append(&vector->offsets, &(int32_t){0}, sizeof(int32_t));
    int32_t *ends = (void *)sp_buffer_reserve(&vector->offsets, in.rows * sizeof *ends);
    if (!ends)
        return sp_out_of_memory(error);
    vector->offsets.size += in.rows * sizeof *ends;

    const splitplan_column *column = in.field->column;
    const bool is_text = in.field->kind != SP_FIELD_BINARY;
    const size_t size_before = vector->values.size;
    if (column->is_dynamic || (is_text && column->type == SPLITPLAN_TYPE_BINARY))
        SP_TRY(copy_mixed_values(vector, in, ends, error));
    else
        SP_TRY(copy_values(vector, in, text_size, ends, error));

    SP_TRY(sp_field_check_size(in.field, vector->values.size - size_before, error));
    return is_text ? check_text(vector, in, ends - 1, error) : SPLITPLAN_OK;
}

static splitplan_status append_tile(sp_vector *vector, tile in, splitplan_error *error)
{
    char *present = sp_buffer_reserve(&vector->present, in.rows);
    if (!present)
        return sp_out_of_memory(error);
    const size_t text_size = append_presence(vector, in, present);
    return in.field->width > 0 ? append_fixed(vector, in, error)
                               : append_varying(vector, in, text_size, error);
}

/* How many rows make the next tile. A large row goes alone. */
static size_t measure_tile(const splitplan_batch *batch, size_t first_row)
{
    size_t rows = 0;
    for (size_t bytes = 0; rows < TILE_ROWS && first_row + rows < batch->row_count; rows++) {
        bytes +=
            sp_row_size(&batch->values[(first_row + rows) * batch->stride], batch->column_count);
        if (bytes > TILE_BYTES && rows > 0)
            break;
    }
    return rows;
}

/* Takes note of rows that every column has gained. */
static void count_rows(sp_vectors *vectors, size_t rows)
{
    vectors->rows += rows;
    vectors->bytes = 0;
    vectors->memory = 0;
    for (size_t c = 0; c < vectors->schema->count; c++) {
        const sp_vector *vector = &vectors->columns[c];
        vectors->bytes += vector->present.size + vector->offsets.size + vector->values.size;
        vectors->memory +=
            vector->present.capacity + vector->offsets.capacity + vector->values.capacity;
    }
}

splitplan_status sp_vectors_append(sp_vectors *vectors, const splitplan_batch *batch, size_t *row,
                                   splitplan_error *error)
{
    const sp_schema *schema = vectors->schema;
    if (!vectors->columns)
        vectors->columns = calloc(schema->count + 1, sizeof *vectors->columns);
    if (!vectors->columns)
        return sp_out_of_memory(error);

    const size_t rows = measure_tile(batch, *row);
    for (size_t c = 0; c < schema->count; c++) {
        sp_vector *vector = &vectors->columns[c];
        const splitplan_value *first = &batch->values[*row * batch->stride + c];
        SP_TRY(append_tile(vector, (tile){&schema->fields[c], first, batch->stride, rows}, error));
    }
    count_rows(vectors, rows);
    *row += rows;
    return SPLITPLAN_OK;
}

void sp_vectors_clear(sp_vectors *vectors)
{
    for (size_t c = 0; vectors->columns && c < vectors->schema->count; c++) {
        sp_vector *vector = &vectors->columns[c];
        vector->present.size = 0;
        vector->offsets.size = 0;
        vector->values.size = 0;
        vector->null_count = 0;
    }
    vectors->rows = 0;
    vectors->bytes = 0;
}

void sp_vector_free(sp_vector *vector)
{
    sp_buffer_free(&vector->present);
    sp_buffer_free(&vector->offsets);
    sp_buffer_free(&vector->values);
}

void sp_vectors_free(sp_vectors *vectors)
{
    for (size_t c = 0; vectors->columns && c < vectors->schema->count; c++)
        sp_vector_free(&vectors->columns[c]);
    free(vectors->columns);
    *vectors = (sp_vectors){.schema = vectors->schema};
}

void sp_pack_flags(sp_buffer *flags)
{
    if (flags->size == 0)
        return;
    memset(flags->data + flags->size, 0, sizeof(uint64_t));
    flags->size = (flags->size + 7) / 8;
    for (size_t i = 0; i < flags->size; i++) {
        uint64_t eight = 0;
        memcpy(&eight, flags->data + 8 * i, sizeof eight);
        /* The product has byte n's bit at place 56 + n. */
        flags->data[i] = (char)(eight * UINT64_C(0x0102040810204080) >> 56);
    }
}

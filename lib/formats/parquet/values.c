#include "formats/parquet/values.h"

enum {
    GROUP = 8, /* RLE packs numbers eight at a time */
    INT96_WIDTH = 12,
    JULIAN_DAY_OF_1970 = 2440588
};

/* Hive reads decimals only from byte arrays. */
static sp_physical physical_decimal(const sp_field *field)
{
    const unsigned precision = field->precision;
    if (precision <= 9 && !field->is_for_hive)
        return (sp_physical){SP_PARQUET_INT32, 4};
    if (precision <= 18 && !field->is_for_hive)
        return (sp_physical){SP_PARQUET_INT64, 8};
    const unsigned bits = precision * 3322 / 1000 + 2; /* log2(10) a digit, rounded up; the sign */
    return (sp_physical){SP_PARQUET_FIXED_LEN_BYTE_ARRAY, (bits + 7) / 8};
}

sp_physical sp_physical_of(const sp_field *field)
{
    switch (field->kind) {
    case SP_FIELD_TEXT:
    case SP_FIELD_JSON:
    case SP_FIELD_BINARY:
        return (sp_physical){SP_PARQUET_BYTE_ARRAY, 0};
    case SP_FIELD_BOOLEAN:
        return (sp_physical){SP_PARQUET_BOOLEAN, 1};
    case SP_FIELD_FLOAT:
        return (sp_physical){field->width == 4 ? SP_PARQUET_FLOAT : SP_PARQUET_DOUBLE,
                             field->width};
    case SP_FIELD_DECIMAL:
        return physical_decimal(field);
    case SP_FIELD_TIMESTAMP:
    case SP_FIELD_INSTANT:
        return field->is_for_hive ? (sp_physical){SP_PARQUET_INT96, INT96_WIDTH}
                                  : (sp_physical){SP_PARQUET_INT64, 8};
    case SP_FIELD_UUID:
        return (sp_physical){SP_PARQUET_FIXED_LEN_BYTE_ARRAY, field->width};
    default:
        return field->width <= 4 ? (sp_physical){SP_PARQUET_INT32, 4}
                                 : (sp_physical){SP_PARQUET_INT64, 8};
    }
}

/* A NULL takes up no text, so only its offset has to go. */
static void gather_offsets(const sp_vector *vector, int32_t *out)
{
    const int32_t *offsets = (const void *)vector->offsets.data;
    size_t count = 0;
    out[0] = 0;
    for (size_t r = 0; r < vector->present.size; r++) {
        count += (size_t)vector->present.data[r];
        out[count] = offsets[r + 1];
    }
}

static void put_int96(const char *in, char *out)
{
    int64_t micros = 0;
    memcpy(&micros, in, sizeof micros);
    const int64_t days = micros / SP_MICROS_PER_DAY - (micros % SP_MICROS_PER_DAY < 0);
    const int64_t nanos = (micros - days * SP_MICROS_PER_DAY) * 1000;
    const int32_t julian_day = (int32_t)(days + JULIAN_DAY_OF_1970);
    memcpy(out, &nanos, sizeof nanos);
    memcpy(out + sizeof nanos, &julian_day, sizeof julian_day);
}

/* Small integers widen, and decimals narrow; those that are byte arrays also turn big-endian. */
static void gather_fixed(const sp_field *field, sp_physical physical, const sp_vector *vector,
                         char *out)
{
    const size_t width = field->width;
    const bool is_reversed =
        field->kind == SP_FIELD_DECIMAL && physical.type == SP_PARQUET_FIXED_LEN_BYTE_ARRAY;
    const bool extends_sign =
        width < physical.width && width < sizeof(uint64_t) && !field->is_unsigned;
    const uint64_t sign = extends_sign ? (UINT64_C(1) << 8 * width) / 2 : 0;

    for (size_t r = 0; r < vector->present.size; r++) {
        const char *in = vector->values.data + r * width;
        if (is_reversed) {
            for (size_t i = 0; i < physical.width; i++)
                out[i] = in[physical.width - 1 - i];
        } else if (physical.type == SP_PARQUET_INT96) {
            put_int96(in, out);
        } else if (physical.width > sizeof(uint64_t)) {
            memcpy(out, in, physical.width);
        } else {
            const uint64_t number = (sp_slice_head((sp_slice){in, width}) ^ sign) - sign;
            memcpy(out, &number, sizeof number);
        }
        out += vector->present.data[r] ? physical.width : 0;
    }
}

bool sp_values_gather(const sp_field *field, const sp_vector *vector, sp_buffer *scratch,
                      sp_values *values)
{
    const sp_physical physical = sp_physical_of(field);
    *values = (sp_values){.data = vector->values.data,
                          .offsets = (const void *)vector->offsets.data,
                          .width = physical.width,
                          .count = vector->present.size - vector->null_count};
    if (vector->null_count == 0 && field->width == physical.width &&
        field->kind != SP_FIELD_DECIMAL)
        return true;

    const size_t item_size = physical.width > 0 ? physical.width : sizeof(int32_t);
    void *room = sp_buffer_reserve(scratch, (values->count + 1) * item_size);
    if (!room)
        return false;
    if (physical.width > 0) {
        gather_fixed(field, physical, vector, room);
        values->data = room;
    } else {
        gather_offsets(vector, room);
        values->offsets = room;
    }
    return true;
}

size_t sp_values_plain_size(const sp_values *values)
{
    if (values->width > 0 || values->count == 0)
        return values->count * values->width;
    return values->count * sizeof(uint32_t) + (size_t)values->offsets[values->count];
}

void sp_values_add_plain(sp_buffer *out, const sp_values *values)
{
    const size_t plain_size = sp_values_plain_size(values);
    if (values->width > 0) {
        sp_buffer_append(out, values->data, plain_size);
        return;
    }
    char *at = sp_buffer_reserve(out, plain_size);
    if (!at)
        return;
    out->size += plain_size;
    const sp_values in = *values;
    for (size_t i = 0; i < in.count; i++) {
        const sp_slice value = sp_value_at(&in, i);
        memcpy(at, &(uint32_t){(uint32_t)value.size}, sizeof(uint32_t));
        at = sp_copy_padded(at + sizeof(uint32_t), value.data, value.size);
    }
}

void sp_rle_add_repeat(sp_buffer *out, uint32_t number, size_t count, unsigned bits)
{
    sp_buffer_add_varint(out, count << 1);
    sp_buffer_append(out, &number, (bits + 7) / 8);
}

/* Zeros fill up the last group, so only the final run may end inside one. */
static void add_packed(sp_buffer *out, const uint32_t *numbers, size_t count, unsigned bits)
{
    if (count == 0)
        return;
    const size_t groups = (count + GROUP - 1) / GROUP;
    sp_buffer_add_varint(out, groups << 1 | 1);
    char *at = sp_buffer_reserve(out, groups * bits);
    if (!at)
        return;
    out->size += groups * bits;

    uint64_t word = 0;
    unsigned filled = 0;
    for (size_t i = 0; i < groups * GROUP; i++) {
        word |= (uint64_t)(i < count ? numbers[i] : 0) << filled;
        filled += bits;
        if (filled >= 32) {
            memcpy(at, &word, 4);
            at += 4;
            word >>= 32;
            filled -= 32;
        }
    }
    memcpy(at, &word, 4);
}

void sp_rle_add(sp_buffer *out, const uint32_t *numbers, size_t count, unsigned bits)
{
    /* A shorter repeat would save less than the two headers that it costs. */
    const size_t shortest_repeat = GROUP + 24 / bits;
    size_t written = 0;
    for (size_t at = 0; at + shortest_repeat <= count;) {
        size_t end = at + 1;
        if (numbers[at + shortest_repeat - 1] == numbers[at])
            while (end < count && numbers[end] == numbers[at])
                end++;
        if (end - at < shortest_repeat) {
            at += GROUP;
            continue;
        }
        add_packed(out, numbers + written, at - written, bits);
        sp_rle_add_repeat(out, numbers[at], end - at, bits);
        at = end;
        written = end;
    }
    add_packed(out, numbers + written, count - written, bits);
}

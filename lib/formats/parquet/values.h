/* A column's values in the form that Parquet stores, and their encodings. */
#ifndef SP_FORMATS_PARQUET_VALUES_H
#define SP_FORMATS_PARQUET_VALUES_H

#include "base/slice.h"
#include "formats/typed/vector.h"

typedef enum sp_physical_type {
    SP_PARQUET_BOOLEAN = 0,
    SP_PARQUET_INT32 = 1,
    SP_PARQUET_INT64 = 2,
    SP_PARQUET_INT96 = 3, /* nanoseconds of the day, then the Julian day: Hive's timestamp */
    SP_PARQUET_FLOAT = 4,
    SP_PARQUET_DOUBLE = 5,
    SP_PARQUET_BYTE_ARRAY = 6,
    SP_PARQUET_FIXED_LEN_BYTE_ARRAY = 7
} sp_physical_type;

typedef struct sp_physical {
    sp_physical_type type;
    size_t width; /* 0 for BYTE_ARRAY; a BOOLEAN is a byte until it is written */
} sp_physical;

sp_physical sp_physical_of(const sp_field *field);

/* The values that are not NULL, lent. They are padded like those of a batch. */
typedef struct sp_values {
    const char *data;
    const int32_t *offsets; /* count + 1 of them, if `width` is 0 */
    size_t width;
    size_t count;
} sp_values;

static inline sp_slice sp_value_at(const sp_values *values, size_t i)
{
    if (values->width > 0)
        return (sp_slice){values->data + i * values->width, values->width};
    return (sp_slice){values->data + values->offsets[i],
                      (size_t)(values->offsets[i + 1] - values->offsets[i])};
}

/* The first eight bytes of a padded slice, with zeros for those that it lacks. */
static inline uint64_t sp_slice_head(sp_slice slice)
{
    uint64_t head = 0;
    memcpy(&head, slice.data, sizeof head);
    return slice.size >= 8 ? head : head & ((UINT64_C(1) << 8 * slice.size) - 1);
}

/* The values point into the vector or into `scratch`. False if memory ran out. */
bool sp_values_gather(const sp_field *field, const sp_vector *vector, sp_buffer *scratch,
                      sp_values *values);

/* In the PLAIN encoding. */
size_t sp_values_plain_size(const sp_values *values);
void sp_values_add_plain(sp_buffer *out, const sp_values *values);

/* The RLE encoding mixes repeated and bit-packed runs. Each number fits in `bits`, from 1 to 32. */
void sp_rle_add(sp_buffer *out, const uint32_t *numbers, size_t count, unsigned bits);
void sp_rle_add_repeat(sp_buffer *out, uint32_t number, size_t count, unsigned bits);

#endif

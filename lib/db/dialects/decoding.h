/* Decoders that several dialects have in common, and helpers for writing others. */
#ifndef SP_DB_DIALECTS_DECODING_H
#define SP_DB_DIALECTS_DECODING_H

#include "db/dialects/dialect.h"

/* 1 or true to t, and anything else to f. */
size_t sp_decode_boolean(splitplan_value *value, char *scratch);

/* .5 to 0.5. */
size_t sp_decode_decimal(splitplan_value *value, char *scratch);

/* Any spelling of a double to its shortest. */
size_t sp_decode_double(splitplan_value *value, char *scratch);

size_t sp_decode_lower_case(splitplan_value *value, char *scratch);

/* Makes the value the first `size` bytes of `scratch`, and returns `size`. */
static inline size_t sp_decoded(splitplan_value *value, const char *scratch, size_t size)
{
    value->data = scratch;
    value->size = (uint32_t)size;
    return size;
}

/* Drops the first `size` bytes. */
static inline void sp_value_skip(splitplan_value *value, size_t size)
{
    value->data += size;
    value->size -= (uint32_t)size;
}

#endif

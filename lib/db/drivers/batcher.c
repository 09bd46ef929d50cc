#include "db/drivers/batcher.h"

#include <stdlib.h>

enum {
    /* Room for the row that fills a batch, and for values that a driver writes past the last. */
    SPARE_BYTES = 16 * 1024,
    SPARE_VALUES = 64,
    MOST_KEPT_BYTES = 4 * 1024 * 1024 /* from one batch to the next */
};

splitplan_status sp_batcher_start(sp_batcher *batcher, size_t column_count, splitplan_error *error)
{
    const size_t wanted = column_count > SP_BATCH_VALUES ? column_count : SP_BATCH_VALUES;
    if (wanted > batcher->value_capacity) {
        free(batcher->values);
        batcher->values = malloc((wanted + SPARE_VALUES) * sizeof *batcher->values);
        batcher->value_capacity = batcher->values ? wanted : 0;
    }
    if (batcher->capacity > MOST_KEPT_BYTES) {
        free(batcher->bytes);
        batcher->bytes = NULL;
        batcher->capacity = 0;
    }
    batcher->size = 0;
    batcher->row_count = 0;
    batcher->column_count = column_count;
    batcher->most_rows = wanted / (column_count > 0 ? column_count : 1);
    if (!batcher->values || !sp_batcher_room(batcher, SP_BATCH_BYTES + SPARE_BYTES, 0))
        return sp_out_of_memory(error);
    return SPLITPLAN_OK;
}

char *sp_batcher_grow(sp_batcher *batcher, size_t more, size_t columns_done)
{
    if (more > SIZE_MAX / 4 - batcher->size)
        return NULL;
    const size_t needed = batcher->size + more;
    const size_t grown = batcher->capacity + batcher->capacity / 2;
    const size_t capacity = needed > grown ? needed : grown;
    /* A large block moves without a copy. Its old address is kept only as a number. */
    const volatile uintptr_t before = (uintptr_t)batcher->bytes;
    char *bytes = realloc(batcher->bytes, capacity + SPLITPLAN_BATCH_PADDING);
    if (!bytes)
        return NULL;

    const size_t count = batcher->row_count * batcher->column_count + columns_done;
    for (size_t i = 0; i < count; i++) {
        if (batcher->values[i].data)
            batcher->values[i].data = bytes + ((uintptr_t)batcher->values[i].data - before);
    }
    batcher->bytes = bytes;
    batcher->capacity = capacity;
    return bytes + batcher->size;
}

splitplan_batch sp_batcher_batch(const sp_batcher *batcher)
{
    return (splitplan_batch){.values = batcher->values,
                             .row_count = batcher->row_count,
                             .column_count = batcher->column_count,
                             .stride = batcher->column_count,
                             .is_padded = true};
}

void sp_batcher_free(sp_batcher *batcher)
{
    free(batcher->bytes);
    free(batcher->values);
}

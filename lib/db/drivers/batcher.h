/*
 * Builds padded batches for drivers whose library lends one row, or one value, at a time. A batch
 * is kept small enough to be encoded while it is still in the processor's cache.
 */
#ifndef SP_DB_DRIVERS_BATCHER_H
#define SP_DB_DRIVERS_BATCHER_H

#include "base/error.h"

#include <splitplan/batch.h>

enum {
    SP_BATCH_BYTES = 64 * 1024,
    SP_BATCH_VALUES = 8 * 1024
};

/* Zero-initialise it. */
typedef struct sp_batcher {
    char *bytes;
    size_t size;
    size_t capacity;
    splitplan_value *values;
    size_t value_capacity;
    size_t column_count;
    size_t row_count; /* whole rows; the caller counts them */
    size_t most_rows;
} sp_batcher;

/* Starts an empty batch. */
splitplan_status sp_batcher_start(sp_batcher *batcher, size_t column_count, splitplan_error *error);

static inline bool sp_batcher_is_full(const sp_batcher *batcher)
{
    return batcher->size >= SP_BATCH_BYTES || batcher->row_count == batcher->most_rows;
}

/* The values of the row that is being added. */
static inline splitplan_value *sp_batcher_row(const sp_batcher *batcher)
{
    return batcher->values + batcher->row_count * batcher->column_count;
}

char *sp_batcher_grow(sp_batcher *batcher, size_t more, size_t columns_done);

/*
 * Makes room for `more` bytes, and returns where they go, or NULL. The caller adds what it wrote to
 * `size`. If the bytes move, so do the whole rows and the first `columns_done` values of the next.
 */
static inline char *sp_batcher_room(sp_batcher *batcher, size_t more, size_t columns_done)
{
    if (more > batcher->capacity - batcher->size)
        return sp_batcher_grow(batcher, more, columns_done);
    return batcher->bytes + batcher->size;
}

/* Returns the rows so far, lent until the next start. */
splitplan_batch sp_batcher_batch(const sp_batcher *batcher);

void sp_batcher_free(sp_batcher *batcher);

#endif

#include "targets/encoding/budget.h"

enum {
    KIB = 1024,
    MIB = 1024 * KIB,
    ALL_WRITERS_MEMORY = 96 * MIB,
    SMALLEST_BUDGET = 2 * MIB,
    SMALLEST_BLOCK = 2 * KIB,
    /* A backlog that becomes a block is in memory as rows, as pages and as the block. */
    COPIES_OF_A_BACKLOG = 3,
    /* In a wide table, the dictionaries of such a block take more than that. */
    COLUMN_GROWTH = 6
};

typedef struct sizes {
    size_t least_rows;
    size_t ample_rows;
    size_t encoder_memory; /* in which an encoder makes good blocks */
    size_t column_memory;  /* for each column, below which it makes useless ones */
} sizes;

static sizes sizes_for(const sp_encoding *encoding)
{
    static const sizes row_groups = {512 * KIB, 8 * MIB, 6 * MIB, 8 * KIB};
    static const sizes text = {32 * KIB, 256 * KIB, 96 * KIB, 0};
    return encoding->format->write_footer ? row_groups : text;
}

static size_t clamp(size_t value, size_t least, size_t most)
{
    if (value < least)
        value = least;
    return value < most ? value : most;
}

sp_budget sp_budget_share(const sp_encoding *encoding, size_t writer_count)
{
    const sizes wanted = sizes_for(encoding);
    const size_t memory =
        clamp(ALL_WRITERS_MEMORY / writer_count, SMALLEST_BUDGET, encoding->format->writer_memory);
    const size_t for_columns = encoding->column_count * wanted.column_memory;
    return (sp_budget){
        .encoder_memory = memory,
        .backlog_memory = memory / 3,
        .most_splits = clamp(memory / wanted.encoder_memory, 1, memory / (for_columns + 1)),
        .least_rows = wanted.least_rows,
        .ample_rows = wanted.ample_rows,
    };
}

/* Text blocks get smaller as more splits are open, so that each encoder keeps its buffer. */
size_t sp_budget_block_size(const sp_budget *budget, const sp_encoding *encoding,
                            size_t encoder_count)
{
    const size_t largest = encoding->format->block_size;
    if (encoding->format->write_footer)
        return largest;
    return clamp(budget->encoder_memory / 4 * 3 / encoder_count, SMALLEST_BLOCK, largest);
}

unsigned sp_budget_turns(const sp_encoding *encoding)
{
    const sizes wanted = sizes_for(encoding);
    const size_t memory = clamp(encoding->column_count * wanted.column_memory * COLUMN_GROWTH,
                                COPIES_OF_A_BACKLOG * wanted.ample_rows, ALL_WRITERS_MEMORY);
    return (unsigned)(ALL_WRITERS_MEMORY / memory);
}

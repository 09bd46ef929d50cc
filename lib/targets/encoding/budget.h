/* How the writers share memory, and which sizes of block are worth having. */
#ifndef SP_TARGETS_ENCODING_BUDGET_H
#define SP_TARGETS_ENCODING_BUDGET_H

#include "targets/encoding/output.h"

/* The budget of one writer. Sizes of rows are as they arrive, before any encoding. */
typedef struct sp_budget {
    size_t encoder_memory; /* for all its encoders */
    size_t backlog_memory; /* for the rows that it has not yet moved to the spool */
    size_t most_splits;    /* that a chunk may touch and still give each an encoder */
    size_t least_rows;     /* the bytes of rows for which a split gets an encoder */
    size_t ample_rows;     /* the bytes of rows that make a good block */
} sp_budget;

sp_budget sp_budget_share(const sp_encoding *encoding, size_t writer_count);

/* The pending bytes at which a writer that has so many encoders finishes a block. */
size_t sp_budget_block_size(const sp_budget *budget, const sp_encoding *encoding,
                            size_t encoder_count);

/* How many writers may turn a backlog into a block at the same time. */
unsigned sp_budget_turns(const sp_encoding *encoding);

#endif

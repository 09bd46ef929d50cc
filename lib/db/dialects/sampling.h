/* What the dialects' sampling has in common. */
#ifndef SP_DB_DIALECTS_SAMPLING_H
#define SP_DB_DIALECTS_SAMPLING_H

#include "db/dialects/dialect.h"

/* A prime. Sampling by a hash keeps the rows whose hash modulo this is below a threshold. */
enum {
    SP_HASH_RANGE = 16777213
};

/* 31 well-mixed bits, so that neighbouring seeds give unrelated samples. */
uint32_t sp_spread_seed(uint32_t seed);

/* The threshold that gives about this chance; at least 1. */
uint32_t sp_hash_threshold(double fraction);

/* An integer expression below SP_HASH_RANGE, for a `number` that is not negative. */
const char *sp_hash_expression(const sp_connection *connection, sp_arena *arena, const char *number,
                               uint32_t seed);

/* A number as SQL, whatever the locale. */
const char *sp_number_text(sp_arena *arena, double number);

/* The blocks of the table's largest member. */
double sp_longest_extent(const sp_table *table);

/* The share of a table's blocks to take at random, or 0 if sampling blocks would save little. */
double sp_share_of_blocks(const sp_sampling *sampling);

/* The list and `side`, for the rows of `from` that meet the source's condition. */
void sp_write_sample_rows(sp_buffer *sql, const sp_sampling *sampling, const char *side,
                          const char *from);

/* The sample of the rows of `from` that meet the source's condition and `filter`, if not NULL. */
sp_sample_query sp_sample_where(sp_arena *arena, const sp_sampling *sampling, const char *from,
                                const char *filter, double fraction);

/* The portable way: one pass that keeps rows by their position, which `row_number` counts. */
sp_sample_query sp_sample_by_position(const sp_connection *connection, sp_arena *arena,
                                      const sp_sampling *sampling, const char *row_number);

/* Appends a cut at `text`, which is in the arena, unless it repeats the last one. */
void sp_add_cut(sp_arena *arena, splitplan_bound *cuts, size_t *count, const char *text,
                splitplan_type type);

#endif

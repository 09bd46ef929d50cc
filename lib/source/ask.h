/* Small queries on a source. */
#ifndef SP_SOURCE_ASK_H
#define SP_SOURCE_ASK_H

#include "source/source.h"

/* Runs the statement and frees it. The rows live as long as the source. */
splitplan_status sp_ask(sp_source *source, sp_buffer *sql, sp_rows *rows, splitplan_error *error);

/* Likewise, for its columns. */
splitplan_status sp_ask_columns(sp_source *source, sp_buffer *sql, splitplan_column **columns,
                                size_t *count, splitplan_error *error);

/* Before work that the server may refuse. */
splitplan_status sp_begin_attempt(sp_source *source, splitplan_error *error);

/*
 * After it. If the server refused, sets `*refused`, keeps the transaction usable, and succeeds with
 * the refusal left in `error`. Any other status is returned as it is.
 */
splitplan_status sp_end_attempt(sp_source *source, splitplan_status status, bool *refused,
                                splitplan_error *error);

/* A range of `key` as a condition that lives as long as the source. */
const char *sp_range_text(sp_source *source, const sp_key *key, splitplan_bound lower,
                          splitplan_bound upper);

/* Counts the rows, once. */
splitplan_status sp_count_rows(sp_source *source, double *rows, splitplan_error *error);

#endif

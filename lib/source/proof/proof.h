/*
 * Showing that a source is a fixed set of rows, and that a key is a fixed function of each row.
 * Ranges partition a source only if both hold. docs/parallel-sql.md has the rules.
 *
 * What cannot be shown is no failure: it sets the source's `volatility` or, for a key, yields a
 * reason. The source is then read once.
 */
#ifndef SP_SOURCE_PROOF_PROOF_H
#define SP_SOURCE_PROOF_PROOF_H

#include "source/source.h"

/* One of these two comes first. The table is the shape's. */
splitplan_status sp_prove_table(sp_source *source, splitplan_error *error);
splitplan_status sp_prove_query(sp_source *source, sp_span query, splitplan_error *error);

/* Whether the query is a fixed set of rows, and what its ORDER BY names is fit for a key. */
bool sp_has_fixed_order(const sp_source *source);

/* For a condition that is added to the present shape. */
splitplan_status sp_prove_filter(sp_source *source, sp_span condition, const char *place,
                                 splitplan_error *error);

/* For a key's part on the present shape. Sets the source's `stream_reason` if it will not do. */
splitplan_status sp_prove_key(sp_source *source, const char *expression, splitplan_error *error);

/* Likewise, for what only the rows can show. It may scan the source. */
splitplan_status sp_prove_key_values(sp_source *source, splitplan_error *error);

/* Whether an output column is shown to be fit for a key. */
bool sp_can_be_key(const sp_source *source, size_t column);

/* Whether it is shown to be a table's column, passed on with no function applied. */
bool sp_is_stored_column(const sp_source *source, size_t column);

#endif

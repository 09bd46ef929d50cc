/* Building a key on a source, and the SQL that sorts by it and brings its values back. */
#ifndef SP_SOURCE_ORDER_H
#define SP_SOURCE_ORDER_H

#include "source/source.h"

/*
 * Asks the server for the type of the operand `expression`, and adds it as a rising part with NULL
 * where the server sorts it. `name` is for people. A part that the key already has is left out.
 */
splitplan_status sp_order_add(sp_source *source, sp_order *order, const char *expression,
                              const char *name, splitplan_error *error);

splitplan_status sp_order_add_index(sp_source *source, sp_order *order, const sp_index *index,
                                    splitplan_error *error);

/* Adds the first `count` pseudo-columns of the table's address. */
splitplan_status sp_order_add_address(sp_source *source, sp_order *order, size_t count,
                                      splitplan_error *error);

/* How many of the key's first parts are the index's first columns. */
size_t sp_parts_in_index(sp_source *source, const sp_key *key, const sp_index *index);

/* The index that has the most of the key's first parts, or NULL if none starts as it does. */
const sp_index *sp_index_for(sp_source *source, const sp_key *key);

/* Whether no two rows of the table are equal on the index. */
bool sp_identifies_rows(const sp_table *table, const sp_index *index);

/* The narrowest index that tells all rows apart, or NULL. */
const sp_index *sp_unique_index(const sp_source *source);

/* The index that the rows are stored in, or NULL. */
const sp_index *sp_clustered_index(const sp_source *source);

/* Whether no two rows are equal on the key. */
bool sp_is_total(sp_source *source, const sp_key *key);

/* The same key, on a query that has selected its parts as sp_k0, sp_k1, ... */
sp_key sp_key_by_alias(sp_arena *arena, const sp_key *key);

/* "a AS sp_k0, b AS sp_k1" */
void sp_write_key_list(sp_buffer *sql, const sp_key *key);

/* What follows ORDER BY, for the first `count` parts. */
void sp_write_sort(sp_buffer *sql, const sp_dialect *dialect, const sp_key *key, size_t count);

/* How to bring back the part with this number. Corrects its type. */
sp_column_read sp_plan_key_reading(sp_source *source, size_t part, splitplan_column *column);

/* A select list that brings back sp_k0, sp_k1, ... exactly. */
void sp_write_key_values(sp_buffer *sql, const sp_order *order);

/* The key of the row that is `offset` rows into a range, or an open end if there is no such row. */
splitplan_status sp_find_row(sp_source *source, const sp_order *order, const char *range,
                             uint64_t offset, splitplan_bound *row, splitplan_error *error);

/* Copies those values, which start a row of the result, into a cut that lives as long as the
 * source. */
splitplan_status sp_read_key_values(sp_source *source, const sp_order *order,
                                    const splitplan_value *row, splitplan_bound *key,
                                    splitplan_error *error);

#endif

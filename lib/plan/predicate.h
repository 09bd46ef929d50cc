/* Cuts as SQL. Every condition is a pure function of the row, and no row meets two neighbours'. */
#ifndef SP_PLAN_PREDICATE_H
#define SP_PLAN_PREDICATE_H

#include "base/buffer.h"
#include "plan/key.h"

/* How one database spells the pieces of a condition. */
typedef struct sp_sql_style {
    /*
     * A value that is not NULL, to compare with `part` under its own collation and through its
     * index. The value may come from a plan file: whatever it holds, it must stay data.
     */
    void (*write_literal)(sp_buffer *sql, const sp_key_part *part, const splitplan_value *value);

    /* Optional, where IS NULL has a quirk: a condition that is true of NULL and false otherwise. */
    void (*write_is_null)(sp_buffer *sql, const sp_key_part *part);

    /*
     * Optional: a quick expression for how many of the rising `cuts` are at or below `part`, which
     * is NULL where the part is. Each cut is one value that is not NULL. Returns false, having
     * written nothing, if it has none for this part.
     */
    bool (*write_bucket)(sp_buffer *sql, const sp_key_part *part, const splitplan_bound *cuts,
                         size_t cut_count);

    bool compares_rows; /* (a, b) >= (x, y) is the form that uses an index */
} sp_sql_style;

extern const sp_sql_style sp_standard_style;

/* Whether the text is a plain decimal number, with an optional exponent, that can stand unquoted.
 */
bool sp_is_numeral(const splitplan_value *value);

void sp_write_is_null(sp_buffer *sql, const sp_sql_style *style, const sp_key_part *part);

/* A parenthesised condition for the rows from `lower` up to `upper`. Either may be open. */
void sp_write_range(sp_buffer *sql, const sp_sql_style *style, const sp_key *key,
                    splitplan_bound lower, splitplan_bound upper);

/*
 * As sp_write_range, with the other comparisons that a binary search of `cuts` makes on its way to
 * `range`. Every row meets exactly one such condition, whether or not the cuts rise.
 */
void sp_write_search_path(sp_buffer *sql, const sp_sql_style *style, const sp_key *key,
                          const splitplan_bound *cuts, size_t cut_count, size_t range);

/* An integer expression for the range that a row is in: how many of `cuts` are at or before it. */
void sp_write_label(sp_buffer *sql, const sp_sql_style *style, const sp_key *key,
                    const splitplan_bound *cuts, size_t cut_count);

#endif

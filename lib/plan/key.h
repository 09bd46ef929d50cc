/* The order that a plan's cuts rise in. */
#ifndef SP_PLAN_KEY_H
#define SP_PLAN_KEY_H

#include "base/limits.h"

#include <splitplan/plan.h>

/* SQL for either side of a literal. */
typedef struct sp_wrapping {
    const char *before;
    const char *after;
} sp_wrapping;

typedef struct sp_key_part {
    const char *expression;  /* SQL that can stand as an operand */
    splitplan_column column; /* its type, and its name for people */
    bool not_null;
    bool descending;
    bool nulls_last;     /* in the key's own direction: NULL belongs to the last split */
    bool is_address;     /* where the row is stored, which holds only within one snapshot */
    bool is_tie_breaker; /* added to divide rows that are equal on the parts before it */
    const sp_wrapping *collating; /* optional, static: sets the collation of a one-part key */
} sp_key_part;

/*
 * Rows are ordered part by part. A cut is a splitplan_bound over the first few parts, and lies just
 * before every row that starts with its values.
 */
typedef struct sp_key {
    sp_key_part parts[SP_MAX_KEY_PARTS];
    size_t count;
    bool is_order_assumed; /* no server has confirmed that the cuts rise under its collation */
} sp_key;

#endif

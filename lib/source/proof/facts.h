/* What is known of the value that an expression has in a row, and how that carries over. */
#ifndef SP_SOURCE_PROOF_FACTS_H
#define SP_SOURCE_PROOF_FACTS_H

#include "db/dialects/semantics.h"

/* What a value may be used for while the rows stay fixed. Each allows less than the one before. */
typedef enum sp_use {
    SP_USE_ANY,
    SP_USE_SEARCHED_KEY, /* as the next, unless a search of stored columns finds no clock */
    SP_USE_NO_KEY,       /* reads may disagree on it, but only one of them judges each row */
    SP_USE_NO_FILTER,    /* a condition on it may be applied to another value in its place */
    SP_USE_OUTPUT        /* reads may disagree on it, and each is right */
} sp_use;

typedef struct sp_facts {
    sp_value_kind kind;
    sp_ties ties;
    const char *type;      /* as SP_FACT_TYPE, or NULL if it is not known */
    const sp_table *table; /* if it is a value of a stored column, unchanged; or else NULL */
    const char *column;
    sp_use use;
    const char *reason; /* what the value is, unless any use will do */
    bool is_merged;     /* it stands for several equal values, and a read may return any of them */
    bool is_constant;
    bool is_literal;
    bool is_null;
    bool is_stored;           /* it is a table's column, passed on with no function applied */
    bool has_loose_collation; /* see SP_LOOSE_COLLATION */
    bool has_own_equality;    /* see SP_FACT_HAS_OWN_EQUALITY */
    bool names_clock;         /* it may be made of a literal such as 'now' */
} sp_facts;

/* A value of this kind, and nothing else known. */
sp_facts sp_facts_of(sp_value_kind kind);

/* Lowers the use that the value is fit for, unless it is as low already. */
void sp_restrict(sp_facts *value, sp_use use, const char *reason);

/* Notes that `result` is computed from `operand`. */
void sp_depend(sp_facts *result, const sp_facts *operand);

/* Likewise, where `operand` is only compared with `other`. */
void sp_depend_on_comparison(sp_facts *result, const sp_facts *operand, const sp_facts *other);

/* The value that stands for a group of equal ones. */
sp_facts sp_merged(sp_facts value);

/* A column that holds one or the other. */
sp_facts sp_either(const sp_facts *a, const sp_facts *b);

/* Whether a result may take a type or a collation from the operand under which it has ties. */
static inline bool sp_passes_on_ties(const sp_facts *operand)
{
    return operand->ties != SP_TIES_NONE && !operand->is_literal;
}

/* Whether it stands for a group that a sort may have formed from the start of long values. */
static inline bool sp_is_long_group(const sp_facts *value)
{
    return value->is_merged && value->ties == SP_TIES_LONG;
}

bool sp_same_type(const sp_facts *a, const sp_facts *b);

static inline bool sp_is_exact_number(const sp_facts *value)
{
    return value->kind == SP_KIND_INTEGER || value->kind == SP_KIND_DECIMAL;
}

static inline bool sp_may_be_text(const sp_facts *value)
{
    return value->kind == SP_KIND_ANY || value->kind == SP_KIND_TEXT;
}

#endif

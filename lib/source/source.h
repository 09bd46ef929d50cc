/*
 * A source, inside this folder.
 *
 * Whatever the user named becomes one shape, SELECT list FROM from WHERE where. A plain query keeps
 * its own clauses, so that its table can be sampled and read by storage; any other is wrapped
 * whole. A range is always one more parenthesised condition, never text put in place of
 * $CONDITIONS, so no OR, aggregate or LIMIT beside that marker can change which rows there are.
 */
#include "planner/planner.h"
#ifndef SP_SOURCE_SOURCE_H
#define SP_SOURCE_SOURCE_H

#include "sql/select.h"

/* All but `list` and `from` may be NULL. */
typedef struct sp_shape {
    const char *list;
    const char *from;
    const char *where; /* can stand beside AND */
    const char *order;
    const sp_table *table;  /* if `from` is one table or view */
    const char *alias;      /* that table's */
    const char *exact_list; /* `list` with its readings in place, so that none needs renaming */
    bool is_wrapped;
} sp_shape;

/* A recognised numbering idiom. The shape is then the numbered table's, but for its list. */
typedef struct sp_numbered {
    const char *outer_list; /* NULL for every column */
    const char *outer_alias;
    const char *before; /* the inner list around the number */
    const char *after;
    const char *name;
    sp_span order;
    bool is_output;
    uint64_t skipped; /* rows that come before the lower key bound */
} sp_numbered;

/* A key, and how to bring back the values of each part, which queries name sp_k0, sp_k1, ... */
typedef struct sp_order {
    sp_key key;
    sp_column_read readings[SP_MAX_KEY_PARTS];
    sp_key_part as_named; /* the first part, before anything was put around its expression */
} sp_order;

/* What a range reads: a range of the plan's key, and within it a range of the storage key. */
typedef struct sp_extent {
    splitplan_bound lower;
    splitplan_bound upper;
    splitplan_bound storage_lower;
    splitplan_bound storage_upper;
} sp_extent;

struct sp_source {
    const sp_config *config;
    const splitplan_plan *saved;
    sp_connection *connection; /* not for workers: it may be lost while they read */
    const sp_dialect *dialect;
    sp_arena arena;

    sp_plan_source named;
    const char *description;
    union {
        sp_source_info info;
        struct {
            const splitplan_column *columns;
            const sp_decoder *decoders;
            size_t column_count;
            size_t useful_connections;
            bool numbers_rows;
            sp_snapshot snapshot;
        };
    };

    sp_span query; /* empty for a table */
    sp_span where; /* --where, or empty */
    sp_shape shape;
    sp_shape other_shape;  /* a plain query's second shape; `from` is NULL if there is none */
    sp_numbered *numbered; /* or NULL */
    bool is_ordered;       /* the query has an ORDER BY, which each part keeps */
    bool multiplies_rows;  /* its list may return several rows for one */
    bool has_subquery;     /* in any of its SQL, the key included */
    const char *renaming;  /* if output names repeat: the list that a wrapped query goes through */
    size_t renamed_count;
    const char *const *union_names; /* the columns of a wrapped UNION that must not be converted */
    size_t union_name_count;
    const char *label_alias; /* a name that no column has */
    const char *guards;      /* the list that brings the columns back exactly, or NULL */

    struct sp_known_table *tables; /* what the catalog has said; see catalog.h */
    struct sp_known_function *functions;
    struct sp_prover *prover; /* see proof/proof.h */

    const char *volatility;    /* why two reads may differ, or NULL */
    bool has_hidden_view;      /* the cause of that is a definition which this user may not see */
    const char *stream_reason; /* why it cannot be cut, or NULL */
    sp_order asked;            /* the user's key; it may have no parts */
    sp_key_part bounded;       /* what --key-min and --key-max limit, if --split-by names it */
    bool has_bounds_at_marker; /* --key-min and --key-max are already in the shape */
    bool asked_for_rownum;     /* as the key */

    /* From sp_plan_read on. */
    double rows; /* counted in the snapshot; negative until then */
    const splitplan_plan *plan;
    sp_read_plan read_plan;
    const sp_extent *extents; /* one for each range */
    const sp_key *storage_key;
};

/* The source's own rows that meet `condition`, as the user would select them. */
void sp_source_write_rows(const sp_source *source, const char *condition, sp_buffer *sql);

/* One split of the surveyed plan, likewise. */
void sp_source_write_split(const sp_source *source, size_t split, sp_buffer *sql);

/* Fails if the columns or the functions are no longer those that the source was opened with. */
splitplan_status sp_check_columns(sp_source *source, splitplan_error *error);

/* A name in the dialect's quotes. */
const char *sp_quote_name(const sp_dialect *dialect, sp_arena *arena, const char *name);

/* A condition that the user wrote, and one that can stand beside AND. Either may be NULL. */
const char *sp_join_conditions(sp_arena *arena, const char *users, const char *added);

/* A table with rows of its own, or NULL. */
static inline const sp_table *sp_base_table(const sp_source *source)
{
    const sp_table *table = source->shape.table;
    return table && !table->is_view ? table : NULL;
}

#endif

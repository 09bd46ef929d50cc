/*
 * What the files of this folder share. The prover walks the tree of the user's SQL, resolves each
 * name, and works out the facts of each value. Its first doubt or failure ends the walk: from then
 * on every function returns at once, with facts that mean nothing.
 *
 * The files are listed below from the lowest to the highest. Where SQL nests, a lower file calls a
 * higher one through the prover's two function pointers.
 */
#ifndef SP_SOURCE_PROOF_PROVER_H
#define SP_SOURCE_PROOF_PROVER_H

#include "source/proof/facts.h"
#include "source/resolver.h"

typedef struct sp_attribute {
    const char *name; /* NULL if only the server knows it */
    sp_facts facts;
    bool is_invisible;
    bool is_grouped;        /* each group of the query that reads it has one value of it */
    bool is_determined;     /* and that value is from one row of its table */
    const char *expression; /* a virtual column's, until it has been judged */
} sp_attribute;

/* A table, a view or a query, under the name that a FROM or a WITH clause gives it. */
typedef struct sp_relation {
    const char *name;
    const sp_table *table; /* or NULL */
    sp_attribute *columns;
    size_t count;
    bool is_unordered;    /* the server may number the columns in another way */
    bool is_single_row;   /* at most */
    bool has_fixed_order; /* its ORDER BY, if any, is fit for a key */
    bool is_open;         /* it has further columns of unknown names, of which `rest` holds */
    sp_facts rest;
    struct sp_relation *next;
} sp_relation;

/* The names that an expression can use. */
typedef struct sp_scope {
    sp_relation *relations;
    sp_relation *with;
    const sp_item *pending;  /* WITH queries that are not yet defined */
    const sp_branch *branch; /* or NULL */
    bool reads_aliases;      /* a name may stand for an item of the branch's select list */
    bool is_in_having;
    bool is_aggregated; /* by GROUP BY or by an aggregate */
    sp_node *keys;      /* what the branch is grouped by */
    bool is_grouping;   /* a column must be grouped, or inside an aggregate */
    sp_facts group;     /* what an aggregate inherits from the grouping */
    size_t references;  /* to its columns, so far */
    struct sp_scope *outer;
} sp_scope;

/* A function whose bodies have been walked. */
typedef struct sp_proven_function {
    const struct sp_known_function *function;
    sp_facts facts;
    struct sp_proven_function *next;
} sp_proven_function;

typedef struct sp_prover {
    sp_resolver *resolver;
    sp_connection *connection;
    const sp_semantics *semantics;
    sp_arena *arena;
    sp_facts (*prove_expression)(struct sp_prover *, sp_scope *, const sp_node *);
    sp_relation (*prove_subquery)(struct sp_prover *, sp_scope *, const sp_query *);

    splitplan_status status;
    splitplan_error *error;
    const char *doubt;
    size_t depth;
    unsigned constructs; /* the sp_construct values that have been seen */

    const char *place;      /* for people: "the query", "view v" */
    const sp_table *view;   /* that is being walked, or NULL */
    const char *parameters; /* of the function that is being walked, or NULL */

    sp_relation *tables; /* the tables and views that have been walked */
    sp_proven_function *functions;
    sp_rows hidden_calls;
    bool *is_judged; /* for each of those, or NULL until they are listed */

    sp_scope *last_select;
    sp_scope *input; /* the FROM clause of the source's outermost SELECT */
    sp_relation output;
    const sp_scope *key_scope; /* while a key is being walked */
    sp_search *searches;       /* those that the key needs */
    sp_search *clock_searches; /* those that a key of SP_USE_SEARCHED_KEY would need */
} sp_prover;

static inline bool sp_has_stopped(const sp_prover *prover)
{
    return prover->doubt || prover->status != SPLITPLAN_OK || prover->arena->failed;
}

/* prover.c */

/* Ends the walk, because the present place uses what `format` describes. */
void sp_doubt(sp_prover *prover, const char *format, ...) SP_PRINTF(2, 3);

/* Raises a doubt if this construct completes a set that the server gets wrong. */
void sp_note_construct(sp_prover *prover, sp_construct construct);

/* Doubts if the server compares the two values in one way or another, as its plan has it. */
void sp_require_comparable(sp_prover *prover, const sp_facts *a, const sp_facts *b);

/* Doubts if = and < may disagree on the value, so that neither groups nor ranges are fixed. */
void sp_require_one_equality(sp_prover *prover, const sp_facts *value);

/* Doubts if the value is not fit for that use. */
void sp_require_use(sp_prover *prover, const sp_facts *value, sp_use use);

/* Adds the search, unless the list has it. */
void sp_add_search(sp_prover *prover, sp_search **list, sp_search search);

/* These parse and judge any hidden calls, or else doubt and return NULL. */
const sp_query *sp_read_query(sp_prover *prover, sp_span span);
const sp_node *sp_read_expression(sp_prover *prover, sp_span span);

/* Scans text from the catalog. False, with a doubt, if that fails. */
bool sp_read_definition(sp_prover *prover, const char *text, sp_span *span);

/* The facts of what a user's function returns. */
sp_facts sp_prove_bodies(sp_prover *prover, const sp_known_function *function);

/* Counts a level of recursion. If it returns true, the caller lowers `depth` again. */
bool sp_enter(sp_prover *prover);

/* scope.c */

/* A column as an expression names it. */
typedef struct sp_reference {
    sp_scope *scope;      /* NULL if it names none */
    sp_attribute *column; /* NULL unless it is exactly one */
    bool is_guess;        /* the case differs, or the names of the columns are unknown */
    sp_facts facts;
} sp_reference;

/* Looks in this scope alone. */
sp_reference sp_find_column(sp_prover *prover, sp_scope *scope, sp_path path);
sp_reference sp_find_named_column(sp_prover *prover, sp_scope *scope, const char *table,
                                  const char *name);

/* The item of the scope's select list that has this name as its alias, or NULL. */
const sp_node *sp_find_alias(const sp_scope *scope, sp_path path);

/* The facts of an outer query's value as a subquery sees it. */
sp_facts sp_pass_to_subquery(const sp_prover *prover, sp_facts outer);

/* The facts of a column where the scope is now read. `column` is NULL if it is not known. */
sp_facts sp_read_in_group(sp_prover *prover, const sp_scope *scope, const sp_attribute *column,
                          sp_facts facts);

/* The facts of a column, a parameter or a bare word. */
sp_facts sp_prove_name(sp_prover *prover, sp_scope *scope, const sp_node *node);
sp_facts sp_prove_column(sp_prover *prover, sp_relation *relation, sp_attribute *column);

/* grouping.c */

/* Marks what GROUP BY fixes, and puts the scope into the state in which its list is read. */
void sp_begin_grouping(sp_prover *prover, sp_scope *scope);

/* Whether the expression is one of those that the scope is grouped by. */
bool sp_is_group_key(sp_prover *prover, sp_scope *scope, const sp_node *node);

/* expression.c */

sp_facts sp_prove_expression(sp_prover *prover, sp_scope *scope, const sp_node *node);

/* Whether any expression of the list aggregates the rows of its own query. */
bool sp_has_aggregate(const sp_node *list);

/* query.c */

/* The rows of a table or a view, which is walked only once. */
sp_relation sp_prove_relation(sp_prover *prover, const sp_table *table);

/* The rows of a query. `outer` is the scope around it, or NULL. */
sp_relation sp_prove_subquery(sp_prover *prover, sp_scope *outer, const sp_query *query);

/* Doubts unless the condition, which may be NULL, keeps the same rows in every read. */
void sp_prove_condition(sp_prover *prover, sp_scope *scope, const sp_node *condition);

#endif

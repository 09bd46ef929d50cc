/* The part of a dialect that samples a source, or divides its storage. */
#ifndef SP_DB_DIALECTS_SAMPLE_QUERY_H
#define SP_DB_DIALECTS_SAMPLE_QUERY_H

#include "db/dialects/table.h"

#include <splitplan/plan.h>

/* A random share of a source's rows, each row with the same chance. */
typedef struct sp_sampling {
    const char *select_list; /* with aliases */
    const char *from;        /* the source's FROM clause, without the word */
    const char *where;       /* a parenthesised condition, or NULL */
    const sp_table *table;   /* if `from` is one table or view, that; otherwise NULL */
    const char *alias;   /* the SQL name that the table goes by in `from`, or NULL for its own */
    double fraction;     /* of the rows; above 0 and below 1 */
    size_t least_blocks; /* spread over at least this many places in storage */
    uint32_t seed;
} sp_sampling;

typedef struct sp_sample_query {
    /*
     * A SELECT that can stand as a derived table: the list, and then `sp_side`. That is 1 and -1 in
     * turn for each segment of neighbouring rows taken together, or 0 where rows are taken one by
     * one. A sample by blocks also has `sp_segment`, the number of each row's segment.
     */
    const char *sql;
    double fraction; /* the chance that each row really has */
    bool by_blocks;  /* its cost does not grow with the table */
} sp_sample_query;

/* Writes a sample by blocks where it can, and otherwise by rows. It may run small queries. */
typedef splitplan_status sp_sample_fn(sp_connection *connection, sp_arena *arena,
                                      const sp_sampling *sampling, sp_sample_query *query,
                                      splitplan_error *error);

/*
 * Finds at most `wanted` rising cuts on the table's first address that divide its storage about
 * evenly, without reading rows. It gives none if it cannot.
 */
typedef splitplan_status sp_divide_storage_fn(sp_connection *connection, sp_arena *arena,
                                              const sp_table *table, size_t wanted,
                                              splitplan_bound **cuts, size_t *cut_count,
                                              splitplan_error *error);

#endif

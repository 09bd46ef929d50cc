/* The tables and functions that SQL names. The server is asked about each name once. */
#ifndef SP_SOURCE_CATALOG_H
#define SP_SOURCE_CATALOG_H

#include "source/resolver.h"
#include "sql/tree.h"

/*
 * The table that `path` means, or NULL. `view` is the view whose definition has that path, or NULL.
 */
splitplan_status sp_find_mentioned_table(sp_resolver *r, sp_path path, const sp_table *view,
                                         const sp_table **table, splitplan_error *error);

/* A function that returns one expression of its parameters, and reads no table. */
typedef struct sp_body {
    const char *text;
    const sp_node *expression;
    const char *parameters; /* a list of words */
} sp_body;

typedef struct sp_known_function {
    sp_table_name name;
    sp_function_kind kind;
    bool is_users; /* a user wrote one of that name */
    bool returns_set;
    const sp_body *bodies;
    size_t body_count;
    const struct sp_known_function *next;
} sp_known_function;

/* The function that a path or a name means. One that does not exist is SP_FUNCTION_UNKNOWN. */
splitplan_status sp_find_function(sp_resolver *r, sp_path path, const sp_table *view,
                                  const sp_known_function **function, splitplan_error *error);
splitplan_status sp_find_named_function(sp_resolver *r, sp_table_name name,
                                        const sp_known_function **function, splitplan_error *error);

/* Fills in a function of which only the name is set, from the catalog as it is now. */
splitplan_status sp_read_function(sp_rowset *set, sp_known_function *known, splitplan_error *error);

#endif

/* The tables and functions that SQL names. The server is asked about each name once. */
#ifndef SP_SOURCE_CATALOG_H
#define SP_SOURCE_CATALOG_H

#include "source/source.h"
#include "sql/tree.h"

/*
 * The table that `path` means, or NULL. `view` is the view whose definition has that path, or NULL.
 */
splitplan_status sp_find_mentioned_table(sp_source *source, sp_path path, const sp_table *view,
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
    struct sp_known_function *next;
} sp_known_function;

/* Likewise for a function, of which there is always an answer. */
splitplan_status sp_find_function(sp_source *source, sp_path path, const sp_table *view,
                                  const sp_known_function **function, splitplan_error *error);
splitplan_status sp_find_named_function(sp_source *source, sp_table_name name,
                                        const sp_known_function **function, splitplan_error *error);

/* Whether the source's proof rests on the body of any function. */
bool sp_has_bodies(const sp_source *source);

/* Fails if such a function is no longer what it was when it was found. */
splitplan_status sp_check_functions(sp_source *source, splitplan_error *error);

#endif

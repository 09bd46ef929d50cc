/* The clauses and names of a SELECT, from its tokens alone. The rest is left for the server. */
#ifndef SP_SQL_SELECT_H
#define SP_SQL_SELECT_H

#include "sql/scan.h"

/* Clauses come without their keywords, and are empty where they are absent. */
typedef struct sp_select {
    sp_span list;
    sp_span from;
    sp_span where;
    sp_span order;
    const sp_token *limit; /* starts a LIMIT, or another clause that must come last; or NULL */
    bool is_plain;         /* it has a list and a FROM, and no clause but these four */
    bool is_ordered;       /* it has an ORDER BY */
} sp_select;

sp_select sp_parse_select(sp_span query);

/* The text without words such as SQL_NO_CACHE, which no subquery may have. NULL if it has none. */
const char *sp_without_tuning_words(sp_arena *arena, sp_span query);

/* Without any parentheses that enclose all of it. */
sp_span sp_span_unwrap(sp_span span);

/* Takes the next item off a comma-separated list. False when none is left. */
bool sp_next_item(sp_span *list, sp_span *item);

/* A dotted name, such as schema.table or alias.column. */
typedef struct sp_path {
    const sp_token *qualifier; /* the part before the last, or NULL */
    const sp_token *name;
    size_t parts;
    const sp_token *end;
} sp_path;

/* The path that starts at `token`, which has no parts if that is not a name. */
sp_path sp_parse_path(const sp_token *token);

/* Whether the span is one path and nothing else. */
bool sp_span_is_path(sp_span span, sp_path *path);

/* Whether the span is nothing, or `[AS] name`. `*alias` is that name or NULL. */
bool sp_parse_alias(sp_span span, const sp_token **alias);

/* Whether a FROM clause is one table, with or without a schema and an alias. */
bool sp_parse_table(sp_span from, sp_path *table, const sp_token **alias);

/* The name that a select list's item gives itself, or NULL. It may be an expression's last word. */
const sp_token *sp_item_alias(sp_span item);

/* The item that gives column `index` of `count`: a star if it is among a star's, or between two. */
sp_span sp_item_of_column(sp_span list, size_t index, size_t count);

/* Whether the list takes a column of this name from other tables only than the one in `path`. */
bool sp_selects_namesake(sp_span list, sp_path path);

/* Whether a select list's item is `*` or `name.*`. */
bool sp_is_star(sp_span item);

typedef struct sp_paths {
    sp_path *items;
    size_t count;
} sp_paths;

/* The names that stand where a table can. Some may be no table's, such as a WITH query's. */
sp_paths sp_collect_tables(sp_arena *arena, sp_span span);

/* Whether a function's name may start here. A type with a size may look the same. */
bool sp_starts_call(const sp_token *token);

#endif

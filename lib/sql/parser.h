/* What the files of the parser share. After a failure every function consumes nothing. */
#ifndef SP_SQL_PARSER_H
#define SP_SQL_PARSER_H

#include "sql/tree.h"

typedef struct sp_parser {
    sp_arena *arena;
    sp_span rest;
    size_t depth;
    const sp_token *unknown; /* where it failed, or NULL */
    /* Stands in for what could not be allocated, so that callers need no checks. */
    union {
        sp_node node;
        sp_item item;
        sp_branch branch;
        sp_query query;
    } spare;
} sp_parser;

/* The next token, or an edge at the end and after a failure. */
const sp_token *sp_peek(const sp_parser *parser);
const sp_token *sp_take(sp_parser *parser);

/* These take the next token if it is one of "a|b|c", or the symbol. */
bool sp_accept(sp_parser *parser, const char *words);
bool sp_accept_symbol(sp_parser *parser, char symbol);

/* These fail at the next token unless it is as expected. */
void sp_require(sp_parser *parser, bool is_met);
void sp_expect(sp_parser *parser, const char *words);
void sp_expect_symbol(sp_parser *parser, char symbol);

/* Counts a level of recursion, and fails past the limit. The caller lowers `depth` again. */
void sp_descend(sp_parser *parser);

/* Zeroed memory for one of the tree's structs. */
void *sp_parser_new(sp_parser *parser, size_t size);

/* Links `node` at `tail`, and returns the new tail. */
sp_node **sp_append(sp_node **tail, sp_node *node);

/* Whether the token is a name, and not a keyword that could follow an expression or a table. */
bool sp_is_free_name(const sp_token *token);

sp_path sp_take_path(sp_parser *parser);

/* parse_expression.c and parse_query.c call each other, as expressions and queries nest. */

sp_node *sp_take_expression(sp_parser *parser);
sp_node *sp_take_expressions(sp_parser *parser);

/* A literal, a name, a call or the like, with no operator and no suffix such as a cast. */
sp_node *sp_take_primary(sp_parser *parser);

/* Whether `open` is a parenthesis that holds a query. */
bool sp_opens_query(const sp_token *open);

/* A query in parentheses. Where only its existence matters, it may end in a LIMIT. */
sp_query *sp_take_subquery(sp_parser *parser, bool tests_existence);

#endif

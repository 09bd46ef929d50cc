#include "sql/parser.h"

#include "base/limits.h"

#include <string.h>

#define RESERVED                                                                                 \
    "and|as|asc|between|cross|desc|distinct|else|except|fetch|for|force|from|full|group|having|" \
    "ignore|in|indexed|inner|intersect|into|is|join|left|like|limit|minus|natural|not|on|or|"    \
    "order|outer|over|right|select|straight_join|then|union|use|using|when|where|with"

const sp_token *sp_peek(const sp_parser *parser)
{
    static const sp_token edges[] = {{SP_TOKEN_EDGE, "", 0, 1}, {SP_TOKEN_EDGE, "", 0, 1}};
    return parser->unknown || sp_span_size(parser->rest) == 0 ? edges : parser->rest.first;
}

const sp_token *sp_take(sp_parser *parser)
{
    const sp_token *token = sp_peek(parser);
    sp_require(parser, token->kind != SP_TOKEN_EDGE);
    if (!parser->unknown)
        parser->rest.first++;
    return token;
}

bool sp_accept(sp_parser *parser, const char *words)
{
    return sp_token_is(sp_peek(parser), words) && sp_take(parser);
}

bool sp_accept_symbol(sp_parser *parser, char symbol)
{
    return sp_token_is_symbol(sp_peek(parser), symbol) && sp_take(parser);
}

void sp_require(sp_parser *parser, bool is_met)
{
    if (!is_met && !parser->unknown)
        parser->unknown = sp_peek(parser);
}

void sp_expect(sp_parser *parser, const char *words)
{
    sp_require(parser, sp_accept(parser, words));
}

void sp_expect_symbol(sp_parser *parser, char symbol)
{
    sp_require(parser, sp_accept_symbol(parser, symbol));
}

void sp_descend(sp_parser *parser)
{
    sp_require(parser, ++parser->depth <= SP_MAX_NESTING);
}

void *sp_parser_new(sp_parser *parser, size_t size)
{
    void *memory = sp_arena_array(parser->arena, 1, size);
    sp_require(parser, memory != NULL);
    return memory ? memory : memset(&parser->spare, 0, sizeof parser->spare);
}

sp_node **sp_append(sp_node **tail, sp_node *node)
{
    *tail = node;
    return &node->next;
}

bool sp_is_free_name(const sp_token *token)
{
    return sp_token_is_name(token) && !sp_token_is(token, RESERVED);
}

sp_path sp_take_path(sp_parser *parser)
{
    const sp_path path = sp_parse_path(sp_peek(parser));
    sp_require(parser, path.parts > 0 && path.end <= parser->rest.end);
    if (!parser->unknown)
        parser->rest.first = path.end;
    return path;
}

static const sp_node *skip_keywords(const sp_node *node)
{
    while (node && node->kind == SP_NODE_KEYWORD)
        node = node->next;
    return node;
}

const sp_node *sp_first_operand(const sp_node *node)
{
    return skip_keywords(node->operands);
}

const sp_node *sp_next_operand(const sp_node *operand)
{
    return skip_keywords(operand->next);
}

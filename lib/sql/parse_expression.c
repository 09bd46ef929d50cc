/*
 * Expressions have three levels: AND and OR, comparisons, and all other operators. Finer precedence
 * differs between databases, and does not decide whether a value is the same in every read.
 */
#include "sql/parser.h"

#include <string.h>

#define ARITHMETIC_SYMBOLS "+-*/%"
#define COMPARISON_SYMBOLS "<>=!"
#define OPERATOR_SYMBOLS ARITHMETIC_SYMBOLS COMPARISON_SYMBOLS "~^&|#@?"
#define PATTERN_WORDS "like|ilike|regexp|rlike|glob|similar"
#define INTERVAL_UNITS                                                                \
    "year|quarter|month|week|day|hour|minute|second|microsecond|year_month|day_hour|" \
    "day_minute|day_second|day_microsecond|hour_minute|hour_second|hour_microsecond|" \
    "minute_second|minute_microsecond|second_microsecond"

/* A node under construction, and where its next operand goes. */
typedef struct builder {
    sp_parser *parser;
    sp_node *node;
    sp_node **tail;
} builder;

static builder begin_node(sp_parser *parser, sp_node_kind kind)
{
    sp_node *node = sp_parser_new(parser, sizeof *node);
    node->kind = kind;
    node->token = sp_peek(parser);
    node->span.first = parser->rest.first;
    return (builder){parser, node, &node->operands};
}

static void add_operand(builder *built, sp_node *operand)
{
    built->tail = sp_append(built->tail, operand);
}

/* Begins a node whose first operand has been taken already. */
static builder begin_with(sp_parser *parser, sp_node_kind kind, sp_node *first)
{
    builder built = begin_node(parser, kind);
    built.node->span.first = first->span.first;
    add_operand(&built, first);
    return built;
}

static sp_node *finish_node(const builder *built)
{
    built->node->span.end = built->parser->rest.first;
    return built->node;
}

/* A node of nothing but one operand is that operand. */
static sp_node *finish_unless_single(const builder *built)
{
    sp_node *first = finish_node(built)->operands;
    return first && !first->next ? first : built->node;
}

static void add_keywords(builder *built, size_t count)
{
    for (; count > 0; count--) {
        const builder keyword = begin_node(built->parser, SP_NODE_KEYWORD);
        sp_take(built->parser);
        add_operand(built, finish_node(&keyword));
    }
}

static bool accept_keyword(builder *built, const char *words)
{
    const bool is_next = sp_token_is(sp_peek(built->parser), words);
    add_keywords(built, is_next);
    return is_next;
}

static sp_node *take_operand(sp_parser *parser);

static void add_list(builder *built, char close)
{
    if (!sp_token_is_symbol(sp_peek(built->parser), close)) {
        do
            add_operand(built, sp_take_expression(built->parser));
        while (sp_accept_symbol(built->parser, ','));
    }
    sp_expect_symbol(built->parser, close);
}

/* A type's name, with its size in parentheses and the brackets of an array. */
static void add_type(builder *built)
{
    sp_parser *parser = built->parser;
    const sp_token *start = sp_peek(parser);
    const sp_path path = sp_parse_path(start);
    sp_require(parser, path.parts > 0);
    built->node->token = parser->unknown ? start : path.name;
    add_keywords(built, (size_t)(path.end - start));
    for (;;) {
        const sp_token *next = sp_peek(parser);
        if (next->extent > 1)
            add_keywords(built, next->extent);
        else if (sp_token_is(next, "with|without") && sp_token_is(next + 1, "time"))
            add_keywords(built, 3);
        else if (!accept_keyword(built, "precision|varying"))
            return;
    }
}

static sp_node *take_cast(sp_parser *parser)
{
    builder cast = begin_node(parser, SP_NODE_CAST);
    sp_take(parser);
    sp_expect_symbol(parser, '(');
    add_operand(&cast, sp_take_expression(parser));
    sp_expect(parser, "as");
    add_type(&cast);
    while (sp_token_is_name(sp_peek(parser)))
        add_keywords(&cast, 1);
    sp_expect_symbol(parser, ')');
    return finish_node(&cast);
}

static sp_node *take_test(sp_parser *parser)
{
    builder test = begin_node(parser, SP_NODE_WHEN);
    add_operand(&test, sp_take_expression(parser));
    return finish_node(&test);
}

static sp_node *take_case(sp_parser *parser)
{
    builder choice = begin_node(parser, SP_NODE_CASE);
    sp_take(parser);
    if (!sp_token_is(sp_peek(parser), "when"))
        add_operand(&choice, take_test(parser));
    while (accept_keyword(&choice, "when")) {
        add_operand(&choice, take_test(parser));
        sp_expect(parser, "then");
        add_operand(&choice, sp_take_expression(parser));
    }
    if (accept_keyword(&choice, "else"))
        add_operand(&choice, sp_take_expression(parser));
    sp_expect(parser, "end");
    return finish_node(&choice);
}

/* Keywords stand between the arguments of EXTRACT, SUBSTRING, TRIM, CONVERT and their like. */
static void add_arguments(builder *call)
{
    sp_parser *parser = call->parser;
    call->node->is_distinct = accept_keyword(call, "distinct");
    accept_keyword(call, "all|both|leading|trailing");
    accept_keyword(call, "from");
    if (sp_token_is_symbol(sp_peek(parser), '*')) {
        add_keywords(call, 1);
    } else if (sp_token_is(call->node->token, "position")) {
        do
            add_operand(call, take_operand(parser));
        while (sp_accept(parser, "in") || sp_accept_symbol(parser, ','));
    } else if (!sp_token_is_symbol(sp_peek(parser), ')')) {
        do {
            const sp_token *next = sp_peek(parser);
            if (sp_token_is_name(next) && sp_token_is_symbol(next + 1, '=') &&
                sp_token_is_symbol(next + 2, '>'))
                add_keywords(call, 3);
            add_operand(call, sp_take_expression(parser));
        } while (sp_accept_symbol(parser, ',') || accept_keyword(call, "from|for|placing"));
    }
    if (accept_keyword(call, "using"))
        add_keywords(call, 1);
}

static sp_node *take_call(sp_parser *parser)
{
    builder call = begin_node(parser, SP_NODE_CALL);
    call.node->path = sp_take_path(parser);
    sp_expect_symbol(parser, '(');
    add_arguments(&call);
    sp_expect_symbol(parser, ')');
    const sp_token *next = sp_peek(parser);
    if (sp_token_is(next, "filter") && sp_token_is_symbol(next + 1, '(')) {
        sp_take(parser);
        sp_take(parser);
        sp_expect(parser, "where");
        call.node->filter = sp_take_expression(parser);
        sp_expect_symbol(parser, ')');
    }
    return finish_node(&call);
}

static sp_node *take_subquery_node(sp_parser *parser, sp_node_kind kind)
{
    const builder built = begin_node(parser, kind);
    built.node->subquery = sp_take_subquery(parser, kind == SP_NODE_EXISTS);
    return finish_node(&built);
}

/* A subquery of the given kind, an expression in parentheses, or a row of several. */
static sp_node *take_parentheses(sp_parser *parser, sp_node_kind kind)
{
    if (sp_opens_query(sp_peek(parser)))
        return take_subquery_node(parser, kind);
    builder row = begin_node(parser, SP_NODE_OPERATION);
    sp_expect_symbol(parser, '(');
    add_list(&row, ')');
    sp_node *node = finish_unless_single(&row);
    node->span = row.node->span;
    return node;
}

static sp_node *take_interval(sp_parser *parser)
{
    builder interval = begin_node(parser, SP_NODE_ARITHMETIC);
    add_keywords(&interval, 1);
    const bool is_string = sp_peek(parser)->kind == SP_TOKEN_STRING;
    add_operand(&interval, is_string ? sp_take_primary(parser) : take_operand(parser));
    if (accept_keyword(&interval, INTERVAL_UNITS) && accept_keyword(&interval, "to"))
        add_keywords(&interval, 1);
    return finish_node(&interval);
}

/* As in DATE '2024-02-29', N'text' and x'ff'. */
static bool starts_typed_literal(const sp_token *token)
{
    if (sp_token_is(token, "time|timestamp") && sp_token_is(token + 1, "with|without"))
        return true;
    return token->kind == SP_TOKEN_WORD && token[1].kind == SP_TOKEN_STRING &&
           (token->text + token->size == token[1].text || token->text[0] == '_' ||
            sp_token_is(token, "date|time|timestamp|timestamptz|timetz|uuid|json|jsonb"));
}

static sp_node *take_typed_literal(sp_parser *parser)
{
    builder cast = begin_node(parser, SP_NODE_CAST);
    add_type(&cast);
    sp_require(parser, sp_peek(parser)->kind == SP_TOKEN_STRING);
    add_operand(&cast, sp_take_primary(parser));
    return finish_node(&cast);
}

static sp_node *take_array(sp_parser *parser)
{
    builder array = begin_node(parser, SP_NODE_OPERATION);
    add_keywords(&array, 2);
    add_list(&array, ']');
    return finish_node(&array);
}

/* $1, in the body of a function. */
static sp_node *take_parameter(sp_parser *parser)
{
    builder parameter = begin_node(parser, SP_NODE_OPERATION);
    add_keywords(&parameter, 2);
    return finish_node(&parameter);
}

static bool is_literal(const sp_token *token)
{
    return token->kind == SP_TOKEN_STRING || token->kind == SP_TOKEN_NUMBER ||
           token->kind == SP_TOKEN_MARKER || sp_token_is(token, "null|true|false");
}

static sp_node *take_literal(sp_parser *parser)
{
    const builder literal = begin_node(parser, SP_NODE_LITERAL);
    sp_accept_symbol(parser, '.');
    sp_take(parser);
    return finish_node(&literal);
}

static bool is_outer_join_operator(const sp_token *token)
{
    return token->extent == 3 && sp_token_is_symbol(token + 1, '+');
}

static sp_node *take_name(sp_parser *parser)
{
    const sp_token *token = sp_peek(parser);
    const sp_token *after = sp_parse_path(token).end;
    const bool is_called = sp_token_is_symbol(after, '(') && !is_outer_join_operator(after);
    sp_require(parser, sp_is_free_name(token) || (is_called && sp_token_is(token, "left|right")));
    if (is_called)
        return take_call(parser);
    const builder column = begin_node(parser, SP_NODE_COLUMN);
    column.node->path = sp_take_path(parser);
    if (sp_accept_symbol(parser, '.')) /* t.* is the whole row, as t is. */
        sp_expect_symbol(parser, '*');
    return finish_node(&column);
}

sp_node *sp_take_primary(sp_parser *parser)
{
    const sp_token *token = sp_peek(parser);
    const sp_token *next = token + 1;
    if (is_literal(token) || (sp_token_is_symbol(token, '.') && next->kind == SP_TOKEN_NUMBER))
        return take_literal(parser);
    if (sp_token_is_symbol(token, '('))
        return take_parentheses(parser, SP_NODE_SUBQUERY);
    if (sp_token_is_symbol(token, '$') && next->kind == SP_TOKEN_NUMBER)
        return take_parameter(parser);
    if (sp_token_is(token, "any|all|some") && sp_token_is_symbol(next, '(') && sp_take(parser))
        return take_parentheses(parser, SP_NODE_ROWS);
    if (sp_accept(parser, "exists"))
        return take_subquery_node(parser, SP_NODE_EXISTS);
    if (sp_token_is(token, "case"))
        return take_case(parser);
    if (sp_token_is(token, "cast|try_cast") && sp_token_is_symbol(next, '('))
        return take_cast(parser);
    if (sp_token_is(token, "array") && sp_token_is_symbol(next, '['))
        return take_array(parser);
    if (sp_token_is(token, "interval") &&
        (is_literal(next) || sp_is_free_name(next) || sp_token_is_symbol(next, '(') ||
         sp_token_is_symbol(next, '-')))
        return take_interval(parser);
    return starts_typed_literal(token) ? take_typed_literal(parser) : take_name(parser);
}

/* Puts one suffix on `operand`: a cast, a collation, a subscript or (+). NULL if none follows. */
static sp_node *take_suffix(sp_parser *parser, sp_node *operand)
{
    const sp_token *token = sp_peek(parser);
    const bool is_cast = sp_token_is_symbol(token, ':') && sp_token_is_symbol(token + 1, ':');
    if (!is_cast && !sp_token_is(token, "collate") && !sp_token_is_symbol(token, '[') &&
        !is_outer_join_operator(token))
        return NULL;

    builder built = begin_with(parser, is_cast ? SP_NODE_CAST : SP_NODE_OPERATION, operand);
    if (is_cast) {
        add_keywords(&built, 2);
        add_type(&built);
    } else if (is_outer_join_operator(token)) {
        add_keywords(&built, token->extent);
    } else if (accept_keyword(&built, "collate")) {
        const sp_path name = sp_parse_path(token + 1);
        add_keywords(&built, name.parts > 0 ? (size_t)(name.end - token - 1) : 1);
    } else {
        add_keywords(&built, 1);
        do
            add_operand(&built, sp_take_expression(parser));
        while (sp_accept_symbol(parser, ':'));
        sp_expect_symbol(parser, ']');
    }
    return finish_node(&built);
}

static sp_node *take_term(sp_parser *parser)
{
    const size_t depth = parser->depth;
    sp_descend(parser);
    sp_node *term = sp_take_primary(parser);
    for (sp_node *longer; (longer = take_suffix(parser, term)); term = longer)
        sp_descend(parser);
    parser->depth = depth;
    return term;
}

static bool is_symbol_in(const sp_token *token, const char *symbols)
{
    return token->kind == SP_TOKEN_SYMBOL && strchr(symbols, token->text[0]);
}

/* How many of `symbols` follow one another with no space between them. */
static size_t count_symbols(const sp_token *token, const char *symbols)
{
    size_t count = 0;
    while (is_symbol_in(token + count, symbols) && token[count].text == token->text + count)
        count++;
    return count;
}

/* The tokens in the comparison operator that starts here, or 0. A sign may follow it closely. */
static size_t comparison_size(const sp_token *token)
{
    static const char *const operators[] = {"<=>", "<=", ">=", "<>", "!=", "==", "=", "<", ">"};
    const size_t size = count_symbols(token, COMPARISON_SYMBOLS);
    if (count_symbols(token, OPERATOR_SYMBOLS) > size && !is_symbol_in(token + size, "+-"))
        return 0;
    for (size_t i = 0; i < SP_COUNT(operators); i++) {
        if (strlen(operators[i]) == size && strncmp(token->text, operators[i], size) == 0)
            return size;
    }
    return 0;
}

/* The tokens in any other operator that starts here, or 0. */
static size_t operator_size(const sp_token *token)
{
    const size_t negation = sp_token_is(token, "not");
    if (sp_token_is(token + negation, PATTERN_WORDS))
        return negation + 1 + sp_token_is(token + negation, "similar");
    if (sp_token_is(token, "at") && sp_token_is(token + 1, "time"))
        return 3;
    if (sp_token_is(token, "div|mod|escape|overlaps"))
        return 1;
    return comparison_size(token) > 0 ? 0 : count_symbols(token, OPERATOR_SYMBOLS);
}

static bool is_prefix(const sp_token *token)
{
    return is_symbol_in(token, "+-~!") || sp_token_is(token, "binary");
}

/* What a comparison compares. */
static sp_node *take_operand(sp_parser *parser)
{
    builder built = begin_node(parser, SP_NODE_ARITHMETIC);
    for (size_t size = 1; size > 0; add_keywords(&built, size)) {
        while (is_prefix(sp_peek(parser)))
            add_keywords(&built, 1);
        add_operand(&built, take_term(parser));
        size = operator_size(sp_peek(parser));
    }
    for (const sp_node *part = built.node->operands; part && !parser->unknown; part = part->next) {
        if (part->kind == SP_NODE_KEYWORD && !is_symbol_in(part->token, ARITHMETIC_SYMBOLS))
            built.node->kind = SP_NODE_OPERATION;
    }
    return finish_unless_single(&built);
}

static void add_in_list(builder *comparison)
{
    sp_parser *parser = comparison->parser;
    if (sp_opens_query(sp_peek(parser)))
        add_operand(comparison, take_subquery_node(parser, SP_NODE_ROWS));
    else {
        sp_expect_symbol(parser, '(');
        add_list(comparison, ')');
    }
}

/* Adds a comparison's operator and what follows it. False if none is next. */
static bool add_comparison(builder *built)
{
    sp_parser *parser = built->parser;
    const sp_token *token = sp_peek(parser);
    if (sp_token_is(token, "not") && sp_token_is(token + 1, "between|in"))
        add_keywords(built, 1);

    if (accept_keyword(built, "between")) {
        accept_keyword(built, "symmetric");
        add_operand(built, take_operand(parser));
        sp_expect(parser, "and");
        add_operand(built, take_operand(parser));
    } else if (accept_keyword(built, "in")) {
        add_in_list(built);
    } else if (accept_keyword(built, "is")) {
        accept_keyword(built, "not");
        if (accept_keyword(built, "distinct"))
            sp_expect(parser, "from");
        if (!accept_keyword(built, "unknown"))
            add_operand(built, take_operand(parser));
    } else if (comparison_size(token) > 0) {
        add_keywords(built, comparison_size(token));
        add_operand(built, take_operand(parser));
    } else {
        return accept_keyword(built, "isnull|notnull");
    }
    return true;
}

static sp_node *take_comparison(sp_parser *parser)
{
    const size_t depth = parser->depth;
    sp_node *left = take_operand(parser);
    for (;;) {
        builder built = begin_with(parser, SP_NODE_COMPARISON, left);
        if (!add_comparison(&built))
            break;
        left = finish_node(&built);
        sp_descend(parser);
    }
    parser->depth = depth;
    return left;
}

sp_node *sp_take_expression(sp_parser *parser)
{
    builder built = begin_node(parser, SP_NODE_CONDITION);
    do {
        while (accept_keyword(&built, "not"))
            continue;
        add_operand(&built, take_comparison(parser));
    } while (accept_keyword(&built, "and|or|xor"));
    return finish_unless_single(&built);
}

sp_node *sp_take_expressions(sp_parser *parser)
{
    sp_node *list = NULL;
    sp_node **tail = &list;
    do
        tail = sp_append(tail, sp_take_expression(parser));
    while (sp_accept_symbol(parser, ','));
    return list;
}

const sp_node *sp_parse_expression(sp_arena *arena, sp_span span, const sp_token **unknown)
{
    sp_parser parser = {.arena = arena, .rest = span};
    const sp_node *node = sp_take_expression(&parser);
    sp_require(&parser, sp_span_size(parser.rest) == 0);
    *unknown = parser.unknown;
    return parser.unknown ? NULL : node;
}

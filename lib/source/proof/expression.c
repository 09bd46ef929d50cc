#include "base/text.h"
#include "source/proof/prover.h"

#include <string.h>

#define INTEGER_TYPES "int|integer|bigint|smallint|int2|int4|int8|signed|unsigned"
#define DECIMAL_TYPES "numeric|decimal|dec"
#define TEXT_TYPES "text|varchar|char|character|bpchar|nchar|nvarchar|citext|name"
#define DATE_TYPES "date|datetime|timestamp|timestamptz"
#define PLAIN_TYPES "bool|boolean|bytea|double|float|float4|float8|interval|real|uuid"

sp_value_kind sp_decimal_kind(const sp_prover *prover)
{
    return prover->semantics->decimals_are_floats ? SP_KIND_OTHER : SP_KIND_DECIMAL;
}

static sp_value_kind number_kind(const sp_prover *prover, const sp_node *node)
{
    const char *text = sp_span_text(prover->arena, node->span);
    if (!text[strspn(text, "0123456789()")])
        return SP_KIND_INTEGER;
    return text[strspn(text, "0123456789().")] ? SP_KIND_OTHER : sp_decimal_kind(prover);
}

/* A string has no type until it meets another value. `is_text` says that it stays text there. */
static sp_facts prove_literal(sp_prover *prover, const sp_node *node, bool is_text)
{
    const sp_token *token = node->token;
    sp_facts facts = sp_facts_of(SP_KIND_INTEGER);
    if (token->kind == SP_TOKEN_STRING) {
        facts = sp_facts_of(SP_KIND_ANY);
        facts.type = "literal";
        facts.names_clock = sp_names_clock(prover, token);
        if (facts.names_clock && prover->semantics->casts_read_clock && !is_text)
            sp_doubt(prover, "the clock, through text such as 'now'");
    } else if (token->kind == SP_TOKEN_NUMBER || token->kind == SP_TOKEN_SYMBOL) {
        facts = sp_facts_of(number_kind(prover, node));
    }
    facts.is_literal = true;
    facts.is_null = sp_token_is(token, "null");
    return facts;
}

static sp_facts prove_beside(sp_prover *prover, sp_scope *scope, const sp_node *node, bool is_text)
{
    return node->kind == SP_NODE_LITERAL ? prove_literal(prover, node, is_text)
                                         : sp_prove_expression(prover, scope, node);
}

sp_facts sp_prove_operands(sp_prover *prover, sp_scope *scope, const sp_node *node,
                           sp_value_kind kind)
{
    sp_facts result = sp_facts_of(kind);
    for (const sp_node *part = sp_first_operand(node); part; part = sp_next_operand(part)) {
        const bool is_pattern = sp_token_is(part->span.first - 1, "like|ilike");
        const sp_facts operand = prove_beside(prover, scope, part, is_pattern);
        sp_depend(&result, &operand);
    }
    return result;
}

/* The result may lose its operand's collation, so it is computed from it like any other. */
sp_facts sp_prove_choice(sp_prover *prover, sp_scope *scope, const sp_node *node, size_t skipped)
{
    sp_facts result = sp_facts_of(SP_KIND_ANY);
    sp_facts choices = {.is_null = true};
    size_t index = 0;
    for (const sp_node *part = sp_first_operand(node); part; part = sp_next_operand(part)) {
        const sp_facts operand = sp_prove_expression(prover, scope, part);
        sp_depend(&result, &operand);
        if (index++ >= skipped && part->kind != SP_NODE_WHEN)
            choices = sp_either(&choices, &operand);
    }
    result.kind = choices.kind;
    if (choices.kind == SP_KIND_INTEGER) {
        result.type = choices.type;
        result.ties = choices.ties;
    } else if (choices.ties > SP_TIES_EQUAL) {
        result.ties = choices.ties;
    }
    return result;
}

/* A quotient of integers is a decimal on some servers, and an INTERVAL is no number. */
static sp_facts prove_arithmetic(sp_prover *prover, sp_scope *scope, const sp_node *node)
{
    sp_facts result = sp_facts_of(SP_KIND_ANY);
    sp_value_kind kind = SP_KIND_INTEGER;
    bool is_literal = true;
    for (const sp_node *part = node->operands; part; part = part->next) {
        if (part->kind == SP_NODE_KEYWORD) {
            if (kind == SP_KIND_INTEGER && sp_token_is_symbol(part->token, '/'))
                kind = sp_decimal_kind(prover);
            else if (part->token->kind == SP_TOKEN_WORD)
                kind = SP_KIND_OTHER;
            continue;
        }
        const sp_facts operand = sp_prove_expression(prover, scope, part);
        sp_depend(&result, &operand);
        is_literal &= operand.is_literal && !sp_may_be_text(&operand);
        if (!sp_is_exact_number(&operand))
            kind = SP_KIND_OTHER;
        else if (kind == SP_KIND_INTEGER)
            kind = operand.kind;
    }
    sp_facts facts = sp_facts_of(kind);
    sp_depend(&facts, &result);
    facts.is_literal = is_literal;
    return facts;
}

static sp_value_kind cast_kind(const sp_prover *prover, const sp_node *node)
{
    const char *type = sp_name_in(prover->resolver, node->token);
    if (sp_token_is_symbol(node->span.end - 1, ']') || sp_token_is_symbol(node->span.end - 2, ']'))
        return SP_KIND_ANY;
    if (sp_is_one_of(type, INTEGER_TYPES))
        return SP_KIND_INTEGER;
    if (sp_is_one_of(type, DECIMAL_TYPES))
        return sp_decimal_kind(prover);
    if (sp_is_one_of(type, TEXT_TYPES))
        return SP_KIND_TEXT;
    return sp_is_one_of(type, DATE_TYPES "|" PLAIN_TYPES) ? SP_KIND_OTHER : SP_KIND_ANY;
}

/* A type that is not known here may be a domain, an array or a range of dates. */
static sp_facts prove_cast(sp_prover *prover, sp_scope *scope, const sp_node *node)
{
    const char *type = sp_name_in(prover->resolver, node->token);
    const bool may_be_time = !sp_is_one_of(type, INTEGER_TYPES "|" DECIMAL_TYPES "|" TEXT_TYPES
                                                               "|" PLAIN_TYPES "|json|jsonb|inet");
    const sp_node *part = sp_first_operand(node);
    const sp_facts operand = prove_beside(prover, scope, part, !may_be_time);

    sp_facts result = sp_facts_of(cast_kind(prover, node));
    sp_depend(&result, &operand);
    result.has_own_equality = prover->semantics->has_users_types &&
                              (result.kind == SP_KIND_ANY || sp_is_one_of(type, "citext"));
    if (result.kind != SP_KIND_ANY && sp_is_one_of(type, prover->semantics->adds_no_ties) &&
        !sp_passes_on_ties(&operand))
        result.ties = SP_TIES_NONE;
    if (prover->semantics->first_branch_converts && sp_is_one_of(type, "real|float|double"))
        result.type = "real cast";
    if (prover->semantics->casts_read_clock && may_be_time)
        sp_convert_to_time(prover, scope, part, &operand, &result);
    return result;
}

static sp_facts prove_comparison(sp_prover *prover, sp_scope *scope, const sp_node *node)
{
    sp_facts result = sp_facts_of(SP_KIND_INTEGER);
    const sp_node *first = sp_first_operand(node);
    const sp_facts left = sp_prove_expression(prover, scope, first);
    sp_depend_on_comparison(&result, &left, &(sp_facts){.is_literal = true});
    for (const sp_node *part = sp_next_operand(first); part; part = sp_next_operand(part)) {
        const sp_facts right = prove_beside(prover, scope, part, left.kind == SP_KIND_TEXT);
        sp_require_comparable(prover, &left, &right);
        const sp_facts compared =
            part->kind == SP_NODE_ROWS ? sp_pass_to_subquery(prover, left) : left;
        sp_depend_on_comparison(&result, &compared, &right);
        sp_depend_on_comparison(&result, &right, &left);
    }
    result.names_clock = false;
    return result;
}

static sp_facts prove_subquery(sp_prover *prover, sp_scope *scope, const sp_node *node)
{
    const sp_relation rows = prover->prove_subquery(prover, scope, node->subquery);
    sp_facts facts = sp_facts_of(node->kind == SP_NODE_EXISTS ? SP_KIND_INTEGER : SP_KIND_ANY);
    facts.is_constant = false;
    sp_note_construct(prover, SP_JOIN);
    if (node->kind != SP_NODE_SUBQUERY)
        sp_note_construct(prover, SP_SEMIJOIN);
    if (node->kind == SP_NODE_EXISTS)
        return facts;

    /* A scalar subquery may lose the collation of its column. */
    if (rows.count == 1 && !rows.is_open &&
        (node->kind == SP_NODE_ROWS || !rows.columns[0].facts.is_merged ||
         !prover->semantics->takes_first_row)) {
        facts = rows.columns[0].facts;
    } else {
        sp_depend(&facts, &rows.rest);
        for (size_t i = 0; i < rows.count; i++)
            sp_depend(&facts, &rows.columns[i].facts);
    }
    if (node->kind == SP_NODE_SUBQUERY && prover->semantics->takes_first_row && !rows.is_single_row)
        sp_restrict(&facts, SP_USE_OUTPUT, "a subquery that may stand for any one of its rows");
    return facts;
}

static sp_facts prove_operation(sp_prover *prover, sp_scope *scope, const sp_node *node)
{
    sp_facts result = sp_prove_operands(prover, scope, node, SP_KIND_ANY);
    if (sp_token_is(node->token, "collate")) {
        const char *name = sp_name_in(prover->resolver, sp_parse_path(node->token + 1).name);
        result.has_loose_collation = !name || !sp_is_one_of(name, "C|POSIX|binary|nocase");
    }
    return result;
}

static sp_facts prove_node(sp_prover *prover, sp_scope *scope, const sp_node *node)
{
    switch (node->kind) {
    case SP_NODE_LITERAL:
        return prove_literal(prover, node, false);
    case SP_NODE_COLUMN:
        return sp_prove_name(prover, scope, node);
    case SP_NODE_CALL:
        return sp_prove_call(prover, scope, node);
    case SP_NODE_CAST:
        return prove_cast(prover, scope, node);
    case SP_NODE_COMPARISON:
        return prove_comparison(prover, scope, node);
    case SP_NODE_CONDITION:
    case SP_NODE_WHEN:
        return sp_prove_operands(prover, scope, node, SP_KIND_INTEGER);
    case SP_NODE_ARITHMETIC:
        return prove_arithmetic(prover, scope, node);
    case SP_NODE_CASE:
        return sp_prove_choice(prover, scope, node, 0);
    case SP_NODE_EXISTS:
    case SP_NODE_SUBQUERY:
    case SP_NODE_ROWS:
        return prove_subquery(prover, scope, node);
    default:
        return prove_operation(prover, scope, node);
    }
}

sp_facts sp_prove_expression(sp_prover *prover, sp_scope *scope, const sp_node *node)
{
    if (!sp_enter(prover))
        return sp_facts_of(SP_KIND_ANY);
    const bool is_grouping = scope->is_grouping;
    const bool is_key = is_grouping && sp_is_group_key(prover, scope, node);
    scope->is_grouping = is_grouping && !is_key;
    sp_facts facts = prove_node(prover, scope, node);
    facts.is_stored &= node->kind == SP_NODE_COLUMN;
    sp_require_one_equality(prover, &facts);
    scope->is_grouping = is_grouping;
    prover->depth--;
    return is_key ? sp_merged(facts) : facts;
}

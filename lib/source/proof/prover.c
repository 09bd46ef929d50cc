#include "source/proof/prover.h"

#include "db/dialects/statements.h"

#include <string.h>

enum {
    DEEPEST_WALK = 3 * SP_MAX_NESTING,
    MOST_QUOTED_BYTES = 40
};

void sp_doubt(sp_prover *prover, const char *format, ...)
{
    if (sp_has_stopped(prover))
        return;
    sp_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    sp_buffer_printf(&text, "%s uses ", prover->place);
    sp_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    prover->doubt = sp_arena_take(prover->arena, &text);
}

void sp_note_construct(sp_prover *prover, sp_construct construct)
{
    prover->constructs |= construct;
    for (size_t i = 0; i < SP_COUNT(prover->semantics->faults); i++) {
        const sp_server_fault *fault = &prover->semantics->faults[i];
        if (fault->description && (prover->constructs & fault->constructs) == fault->constructs)
            sp_doubt(prover, "%s", fault->description);
    }
}

void sp_require_comparable(sp_prover *prover, const sp_facts *a, const sp_facts *b)
{
    bool (*by_plan)(const char *, const char *) = prover->semantics->compares_by_plan;
    if (a->has_loose_collation || b->has_loose_collation)
        sp_note_construct(prover, SP_LOOSE_COLLATION);
    if (by_plan && a->type && b->type && (by_plan(a->type, b->type) || by_plan(b->type, a->type)))
        sp_doubt(prover, "a comparison of %s with %s, whose result depends on the server's plan",
                 a->type, b->type);
}

void sp_require_one_equality(sp_prover *prover, const sp_facts *value)
{
    if (value->has_own_equality && value->has_loose_collation && sp_may_be_text(value))
        sp_doubt(prover, "a type such as citext with a collation that may be nondeterministic");
}

void sp_require_use(sp_prover *prover, const sp_facts *value, sp_use use)
{
    if (value->use > use)
        sp_doubt(prover, "%s", value->reason);
}

void sp_add_search(sp_prover *prover, sp_search **list, sp_search search)
{
    while (*list &&
           ((*list)->table != search.table || strcmp((*list)->condition, search.condition) != 0))
        list = &(*list)->next;
    if (!*list && (*list = sp_arena_array(prover->arena, 1, sizeof **list))) {
        **list = search;
        (*list)->next = NULL;
    }
}

bool sp_enter(sp_prover *prover)
{
    if (prover->depth == DEEPEST_WALK)
        sp_doubt(prover, "SQL that is nested too deeply to check");
    prover->depth += !sp_has_stopped(prover);
    return !sp_has_stopped(prover);
}

static void judge_hidden_calls(sp_prover *prover, sp_span span);

/* A body sees its parameters as values of which nothing is known. */
static sp_facts walk_bodies(sp_prover *prover, const sp_known_function *function)
{
    sp_facts result = sp_facts_of(SP_KIND_ANY);
    const sp_prover caller = *prover;
    prover->place = sp_arena_printf(prover->arena, "function %s", function->name.name);
    prover->view = NULL;
    for (size_t i = 0; i < function->body_count; i++) {
        const sp_body *body = &function->bodies[i];
        sp_scope nothing = {0};
        prover->parameters = body->parameters;
        judge_hidden_calls(prover, body->expression->span);
        const sp_facts value = prover->prove_expression(prover, &nothing, body->expression);
        sp_depend(&result, &value);
    }
    prover->place = caller.place;
    prover->view = caller.view;
    prover->parameters = caller.parameters;
    return result;
}

/* Each function is walked once, since a chain of them could double the work at each link. */
sp_facts sp_prove_bodies(sp_prover *prover, const sp_known_function *function)
{
    for (const sp_proven_function *known = prover->functions; known; known = known->next) {
        if (known->function == function)
            return known->facts;
    }
    const sp_facts facts = walk_bodies(prover, function);
    sp_proven_function *proven = sp_arena_array(prover->arena, 1, sizeof *proven);
    if (!sp_has_stopped(prover)) {
        *proven = (sp_proven_function){function, facts, prover->functions};
        prover->functions = proven;
    }
    return facts;
}

static void prove_hidden_call(sp_prover *prover, size_t row)
{
    const sp_rows *calls = &prover->hidden_calls;
    const sp_table_name name = {.schema = sp_rows_string(calls, row, SP_HIDDEN_SCHEMA),
                                .name = sp_rows_string(calls, row, SP_HIDDEN_FUNCTION)};
    const sp_known_function *function = NULL;
    prover->status = sp_find_named_function(prover->resolver, name, &function, prover->error);
    if (sp_has_stopped(prover))
        return;
    if (function->kind != SP_FUNCTION_REPEATABLE ||
        sp_prove_bodies(prover, function).use != SP_USE_ANY)
        sp_doubt(prover, "SQL that may use the %s, which calls %s()",
                 sp_rows_string(calls, row, SP_HIDDEN_DESCRIPTION), name.name);
}

/*
 * Judges the functions that the SQL may call through an operator or a cast. A function's body may
 * hold its own operator, so each is marked before it is judged.
 */
static void judge_hidden_calls(sp_prover *prover, sp_span span)
{
    sp_rows *calls = &prover->hidden_calls;
    sp_path path;
    if (!prover->semantics->list_hidden_calls || sp_has_stopped(prover) ||
        sp_span_is_path(span, &path))
        return;
    if (!prover->is_judged) {
        prover->status = prover->semantics->list_hidden_calls(prover->connection, prover->arena,
                                                              calls, prover->error);
        prover->is_judged = sp_arena_array(prover->arena, calls->row_count + 1, sizeof(bool));
    }
    const char *text = calls->row_count > 0 ? sp_span_text(prover->arena, span) : "";
    for (size_t row = 0; row < calls->row_count && !sp_has_stopped(prover); row++) {
        if (prover->is_judged[row] || !strcasestr(text, sp_rows_string(calls, row, SP_HIDDEN_TEXT)))
            continue;
        prover->is_judged[row] = true;
        prove_hidden_call(prover, row);
        prover->is_judged[row] = !prover->doubt;
    }
}

/* Describes for people the token at which SQL has left the grammar. */
static const char *describe_unknown(sp_arena *arena, const sp_token *token)
{
    if (token->kind == SP_TOKEN_EDGE)
        return "SQL that ends in a way that is not known to be safe";
    if (token->kind == SP_TOKEN_VARIABLE)
        return "a session variable";
    if (token->kind == SP_TOKEN_EXECUTABLE_COMMENT)
        return "an executable comment";
    if (sp_token_is(token, "limit|offset|fetch") || sp_token_is(token - 1, "top"))
        return "a LIMIT";
    if (sp_token_is(token, "over"))
        return sp_token_is_symbol(token - 2, '(') && sp_token_is(token - 3, "row_number")
                   ? "row_number()"
                   : "a window function";
    if (sp_token_is(token, "on") && sp_token_is(token - 1, "distinct"))
        return "DISTINCT ON";
    const int size = token->size < MOST_QUOTED_BYTES ? (int)token->size : MOST_QUOTED_BYTES;
    return sp_arena_printf(arena, "SQL, at %.*s, that is not known to be safe", size, token->text);
}

static void judge_text(sp_prover *prover, sp_span span, const sp_token *unknown)
{
    if (unknown)
        sp_doubt(prover, "%s", describe_unknown(prover->arena, unknown));
    judge_hidden_calls(prover, span);
}

const sp_query *sp_read_query(sp_prover *prover, sp_span span)
{
    const sp_token *unknown = NULL;
    const sp_query *query = sp_parse_query(prover->arena, span, &unknown);
    judge_text(prover, span, unknown);
    return query;
}

const sp_node *sp_read_expression(sp_prover *prover, sp_span span)
{
    const sp_token *unknown = NULL;
    const sp_node *node = sp_parse_expression(prover->arena, span, &unknown);
    judge_text(prover, span, unknown);
    return node;
}

bool sp_read_definition(sp_prover *prover, const char *text, sp_span *span)
{
    if (sp_try_scan(&prover->resolver->set, text, span))
        return true;
    if (!sp_has_stopped(prover))
        prover->doubt =
            sp_arena_printf(prover->arena, "the definition of %s cannot be read", prover->place);
    return false;
}

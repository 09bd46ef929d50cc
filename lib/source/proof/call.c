/* Calls of functions: built-in ones, aggregates, and those that users wrote. */
#include "source/proof/prover.h"

#include "base/text.h"
#include "db/dialects/statements.h"
#include "source/catalog.h"

#include <string.h>

#define COUNTS "count|count_big"
#define EXTREMES "min|max"
#define SUMS "sum|avg"
#define BITWISE "bit_and|bit_or|bit_xor|bool_and|bool_or|every"
#define FLOAT_SUMS                                                                             \
    "total|std|stddev|stddev_pop|stddev_samp|stdev|stdevp|var|varp|variance|var_pop|var_samp|" \
    "corr|covar_pop|covar_samp"

/* Functions that return one of their arguments, and the same after a test. */
#define CHOICES "coalesce|ifnull|nvl|nullif|greatest|least|min|max|abs"
#define TESTED_CHOICES "if|iif"
#define INTEGER_RESULTS                                                                       \
    "ascii|bit_length|char_length|character_length|crc32|day|dayofmonth|dayofweek|dayofyear|" \
    "hour|instr|length|minute|month|octet_length|position|quarter|week|weekday|year"
#define DATES_AND_NUMBERS                                                                   \
    "ceil|date_bin|date_part|date_trunc|extract|floor|generate_series|make_date|mod|round|" \
    "make_timestamp|make_timestamptz|timezone|to_date|to_timestamp|trunc"

static size_t count_arguments(const sp_node *call)
{
    size_t count = 0;
    for (const sp_node *part = sp_first_operand(call); part; part = sp_next_operand(part))
        count++;
    return count;
}

/* The name of a function may follow its schema, and may be in quotes. */
static bool is_named(const sp_node *call, const char *names)
{
    const sp_token *name = call->path.name;
    const size_t quote = name->kind == SP_TOKEN_QUOTED_NAME;
    return names && sp_word_index(names, name->text + quote, name->size - 2 * quote) >= 0;
}

static bool is_aggregate(const sp_node *node)
{
    return node->kind == SP_NODE_CALL &&
           (is_named(node, COUNTS "|" SUMS "|" BITWISE "|" FLOAT_SUMS) ||
            (is_named(node, EXTREMES) && count_arguments(node) == 1));
}

bool sp_has_aggregate(const sp_node *list)
{
    while (list && !is_aggregate(list) && !sp_has_aggregate(list->operands))
        list = list->next;
    return list != NULL;
}

static size_t count_references(const sp_scope *scope)
{
    return scope ? scope->references + count_references(scope->outer) : 0;
}

static sp_facts aggregate(const sp_prover *prover, const sp_node *call, const sp_facts *argument)
{
    if (is_named(call, EXTREMES))
        return sp_merged(*argument);
    const sp_facts operand = call->is_distinct ? sp_merged(*argument) : *argument;
    const bool is_count = is_named(call, COUNTS);
    const bool is_exact = is_named(call, SUMS) && sp_is_exact_number(argument);

    sp_facts result = sp_facts_of(is_exact ? sp_decimal_kind(prover) : SP_KIND_OTHER);
    if (is_count) {
        result = sp_facts_of(SP_KIND_INTEGER);
        sp_depend_on_comparison(&result, &operand, &(sp_facts){.is_literal = true});
    } else {
        sp_depend(&result, &operand);
    }
    if (!is_count && !is_exact && !is_named(call, BITWISE))
        sp_restrict(&result, SP_USE_OUTPUT,
                    "what may be a sum of floats, whose last digits differ between reads");
    return result;
}

/* An aggregate of nothing but an outer query's columns groups that query. */
static sp_facts prove_aggregate(sp_prover *prover, sp_scope *scope, const sp_node *call)
{
    const size_t own = scope->references;
    const size_t outer = count_references(scope->outer);
    const bool is_grouping = scope->is_grouping;
    scope->is_grouping = false;
    const sp_facts argument = count_arguments(call) == 1
                                  ? sp_prove_expression(prover, scope, sp_first_operand(call))
                                  : sp_prove_operands(prover, scope, call, SP_KIND_ANY);
    sp_facts result = aggregate(prover, call, &argument);
    if (call->filter) {
        const sp_facts filter = sp_prove_expression(prover, scope, call->filter);
        sp_depend(&result, &filter);
    }
    scope->is_grouping = is_grouping;
    if (!is_grouping || (scope->references == own && count_references(scope->outer) > outer))
        sp_doubt(prover, "an aggregate that belongs to an outer query");

    sp_restrict(&result, scope->group.use, scope->group.reason);
    result.is_constant = result.is_literal = result.is_null = false;
    return result;
}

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
        sp_find_hidden_calls(prover, body->expression->span);
        const sp_facts value = sp_prove_expression(prover, &nothing, body->expression);
        sp_depend(&result, &value);
    }
    prover->place = caller.place;
    prover->view = caller.view;
    prover->parameters = caller.parameters;
    return result;
}

/* Each function is walked once, since a chain of them could double the work at each link. */
static sp_facts prove_bodies(sp_prover *prover, const sp_known_function *function)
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
    prover->status = sp_find_named_function(prover->source, name, &function, prover->error);
    if (sp_has_stopped(prover))
        return;
    if (function->kind != SP_FUNCTION_REPEATABLE ||
        prove_bodies(prover, function).use != SP_USE_ANY)
        sp_doubt(prover, "SQL that may use the %s, which calls %s()",
                 sp_rows_string(calls, row, SP_HIDDEN_DESCRIPTION), name.name);
}

/* A function's body may hold its own operator, so each is marked before it is judged. */
void sp_find_hidden_calls(sp_prover *prover, sp_span span)
{
    sp_rows *calls = &prover->hidden_calls;
    sp_path path;
    if (!prover->semantics->list_hidden_calls || sp_has_stopped(prover) ||
        sp_span_is_path(span, &path))
        return;
    if (!prover->is_judged) {
        prover->status = prover->semantics->list_hidden_calls(prover->source->connection,
                                                              prover->arena, calls, prover->error);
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

static sp_value_kind result_kind(const sp_prover *prover, const sp_node *call)
{
    if (is_named(call, INTEGER_RESULTS))
        return SP_KIND_INTEGER;
    const bool is_no_text =
        is_named(call, DATES_AND_NUMBERS) || is_named(call, prover->semantics->clock_calls);
    return is_no_text ? SP_KIND_OTHER : SP_KIND_ANY;
}

static sp_facts prove_scalar(sp_prover *prover, sp_scope *scope, const sp_node *call)
{
    sp_facts result = sp_facts_of(result_kind(prover, call));
    bool has_ties = !is_named(call, prover->semantics->adds_no_ties);
    for (const sp_node *part = sp_first_operand(call); part; part = sp_next_operand(part)) {
        const sp_facts operand = sp_prove_expression(prover, scope, part);
        sp_depend(&result, &operand);
        has_ties |= sp_passes_on_ties(&operand);
        if (is_named(call, prover->semantics->clock_calls))
            sp_convert_to_time(prover, scope, part, &operand, &result);
    }
    if (!has_ties)
        result.ties = SP_TIES_NONE;
    if (is_named(call, prover->semantics->changed_by_grouping))
        result.ties = SP_TIES_UNEQUAL;
    return result;
}

static sp_facts prove_built_in(sp_prover *prover, sp_scope *scope, const sp_node *call)
{
    const sp_semantics *semantics = prover->semantics;
    const size_t count = count_arguments(call);
    if ((count == 0 && is_named(call, semantics->clock_without_arguments)) ||
        (count == 1 && is_named(call, semantics->clock_with_one_argument)))
        sp_doubt(prover, "the clock");
    if (is_aggregate(call))
        return prove_aggregate(prover, scope, call);
    if (is_named(call, CHOICES "|" TESTED_CHOICES))
        return sp_prove_choice(prover, scope, call, is_named(call, TESTED_CHOICES));
    return prove_scalar(prover, scope, call);
}

sp_facts sp_prove_call(sp_prover *prover, sp_scope *scope, const sp_node *call)
{
    const sp_known_function *function = NULL;
    prover->status =
        sp_find_function(prover->source, call->path, prover->view, &function, prover->error);
    if (sp_has_stopped(prover))
        return sp_facts_of(SP_KIND_ANY);
    if (function->kind != SP_FUNCTION_REPEATABLE)
        sp_doubt(prover, "%s()%s", function->name.name,
                 function->kind == SP_FUNCTION_UNKNOWN
                     ? ", which is not known to depend on its arguments alone"
                     : "");

    sp_facts result = prove_built_in(prover, scope, call);
    if (function->body_count > 0) {
        const sp_facts arguments = result;
        result = prove_bodies(prover, function);
        sp_depend(&result, &arguments);
    }
    if (function->returns_set) /* Its arguments decide how many rows there are. */
        sp_require_use(prover, &result, SP_USE_NO_KEY);
    return result;
}

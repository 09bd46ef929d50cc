/* Calls of functions: built-in ones, aggregates, and those that users wrote. */
#include "source/proof/prover.h"

#include "base/text.h"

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
        sp_find_function(prover->resolver, call->path, prover->view, &function, prover->error);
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
        result = sp_prove_bodies(prover, function);
        sp_depend(&result, &arguments);
    }
    if (function->returns_set) /* Its arguments decide how many rows there are. */
        sp_require_use(prover, &result, SP_USE_NO_KEY);
    return result;
}

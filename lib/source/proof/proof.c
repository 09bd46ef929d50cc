#include "source/proof/proof.h"

#include "db/dialects/statements.h"
#include "source/ask.h"
#include "source/names.h"
#include "source/proof/prover.h"

#include <string.h>

enum {
    DEEPEST_WALK = 3 * SP_MAX_NESTING,
    MOST_QUOTED_BYTES = 40,
    MOST_SORTED_BYTES = 4096 /* of a value, all of which a sort is sure to look at */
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

/* Words for people. The grammar has refused the token already. */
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
    sp_find_hidden_calls(prover, span);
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
    splitplan_error unreadable;
    if (text && sp_scan(prover->arena, &prover->source->connection->syntax, text, span,
                        &unreadable) == SPLITPLAN_OK)
        return true;
    if (!sp_has_stopped(prover))
        prover->doubt =
            sp_arena_printf(prover->arena, "the definition of %s cannot be read", prover->place);
    return false;
}

/* NULL if the source is in doubt already, or memory has run out. */
static sp_prover *begin(sp_source *source, const char *place, splitplan_error *error)
{
    if (!source->prover)
        source->prover = sp_arena_array(&source->arena, 1, sizeof *source->prover);
    sp_prover *prover = source->prover;
    if (!prover || source->volatility)
        return NULL;
    prover->source = source;
    prover->semantics = source->dialect->semantics;
    prover->arena = &source->arena;
    prover->error = error;
    prover->place = place;
    return prover;
}

/* Moves any doubt to `*reason`. */
static splitplan_status finish(sp_source *source, const char **reason, splitplan_error *error)
{
    sp_prover *prover = source->prover;
    SP_TRY(sp_arena_check(&source->arena, error));
    if (!*reason)
        *reason = prover->doubt;
    prover->doubt = NULL;
    return prover->status;
}

splitplan_status sp_prove_table(sp_source *source, splitplan_error *error)
{
    sp_prover *prover = begin(source, "the source", error);
    if (prover) {
        prover->output = sp_prove_relation(prover, source->shape.table);
        prover->output.is_unordered = true;
        prover->input = sp_arena_array(&source->arena, 1, sizeof *prover->input);
        if (prover->input)
            prover->input->relations = &prover->output;
    }
    return finish(source, &source->volatility, error);
}

splitplan_status sp_prove_query(sp_source *source, sp_span query, splitplan_error *error)
{
    sp_prover *prover = begin(source, "the query", error);
    if (prover) {
        prover->output = sp_prove_subquery(prover, NULL, sp_read_query(prover, query));
        prover->input = prover->last_select;
    }
    return finish(source, &source->volatility, error);
}

static bool is_numbered_as_described(const sp_prover *prover)
{
    return !prover->output.is_unordered &&
           prover->output.count == prover->source->info.column_count;
}

/* Around a wrapped query, its columns have the names that the server gave them. */
static sp_scope *shape_scope(sp_prover *prover)
{
    const sp_source *source = prover->source;
    if (!source->shape.is_wrapped)
        return prover->input;
    for (size_t i = 0; is_numbered_as_described(prover) && i < prover->output.count; i++)
        prover->output.columns[i].name = source->info.columns[i].name;
    prover->output.name = NULL;
    sp_scope *scope = sp_arena_array(prover->arena, 1, sizeof *scope);
    if (scope)
        scope->relations = &prover->output;
    return scope;
}

splitplan_status sp_prove_filter(sp_source *source, sp_span condition, const char *place,
                                 splitplan_error *error)
{
    sp_prover *prover = begin(source, place, error);
    if (prover && sp_span_size(condition) > 0)
        sp_prove_condition(prover, shape_scope(prover), sp_read_expression(prover, condition));
    return finish(source, &source->volatility, error);
}

static void judge_key(sp_prover *prover, const sp_facts *key)
{
    sp_require_use(prover, key, SP_USE_SEARCHED_KEY);
    for (const sp_search *search = prover->clock_searches; search && key->use != SP_USE_ANY;
         search = search->next)
        sp_add_search(prover, &prover->searches, *search);
    if (!sp_is_long_group(key))
        return;
    if (!key->table) {
        sp_doubt(prover, "a grouped value that may be longer than a sort looks");
        return;
    }
    const char *is_long = sp_arena_printf(prover->arena, "LENGTH(%s) > %d",
                                          sp_quote(prover->source, key->column), MOST_SORTED_BYTES);
    sp_add_search(
        prover, &prover->searches,
        (sp_search){
            .table = key->table,
            .condition = is_long,
            .reason = "the key is grouped, and may have values that are longer than a sort looks"});
}

splitplan_status sp_prove_key(sp_source *source, const char *expression, splitplan_error *error)
{
    sp_prover *prover = begin(source, "the key", error);
    sp_span span;
    if (prover && sp_read_definition(prover, expression, &span)) {
        sp_scope *scope = shape_scope(prover);
        prover->key_scope = scope;
        const sp_facts key = sp_prove_expression(prover, scope, sp_read_expression(prover, span));
        prover->key_scope = NULL;
        judge_key(prover, &key);
    }
    return finish(source, &source->stream_reason, error);
}

/* A user with a grant on a view may be refused the table beneath it. */
static splitplan_status run_search(sp_source *source, const sp_search *search,
                                   splitplan_error *error)
{
    const char *count = source->connection->count_rows;
    sp_buffer sql = {0};
    sp_rows found = {0};
    bool refused = false;
    SP_TRY(sp_begin_attempt(source, error));
    if (search->table)
        sp_buffer_printf(&sql, "SELECT %s FROM %s WHERE %s", count, search->table->sql,
                         search->condition);
    else
        sp_source_write_select(source, count, search->condition, &sql);
    SP_TRY(sp_end_attempt(source, sp_ask(source, &sql, &found, error), &refused, error));
    if (refused || sp_rows_flag(&found, 0, 0))
        source->stream_reason = search->reason;
    return SPLITPLAN_OK;
}

splitplan_status sp_prove_key_values(sp_source *source, splitplan_error *error)
{
    const sp_search *search = source->volatility ? NULL : source->prover->searches;
    for (; search && !source->stream_reason; search = search->next)
        SP_TRY(run_search(source, search, error));
    return SPLITPLAN_OK;
}

bool sp_has_fixed_order(const sp_source *source)
{
    return !source->volatility && source->prover->output.has_fixed_order;
}

/* Whether an output column is known, and `holds` of all that it may be. */
static bool is_shown(const sp_source *source, size_t column, bool (*holds)(const sp_attribute *))
{
    const sp_prover *prover = source->prover;
    const sp_relation *output = &prover->output;
    const char *name = source->info.columns[column].name;
    size_t found = 0;
    for (size_t i = 0; !source->volatility && i < output->count; i++) {
        const sp_attribute *known = &output->columns[i];
        if (is_numbered_as_described(prover) ? i != column
                                             : !known->name || strcmp(known->name, name) != 0)
            continue;
        if (!holds(known))
            return false;
        found++;
    }
    return found > 0;
}

static bool is_fit_for_key(const sp_attribute *column)
{
    return column->facts.use == SP_USE_ANY && !sp_is_long_group(&column->facts) &&
           !column->expression;
}

bool sp_can_be_key(const sp_source *source, size_t column)
{
    return is_shown(source, column, is_fit_for_key);
}

static bool is_stored(const sp_attribute *column)
{
    return column->facts.is_stored;
}

bool sp_is_stored_column(const sp_source *source, size_t column)
{
    return is_shown(source, column, is_stored);
}

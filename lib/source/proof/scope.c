/* Resolving names. Where a name could mean several things, what holds of them all is known. */
#include "base/text.h"
#include "source/proof/prover.h"

#include <string.h>
#include <strings.h>

sp_facts sp_prove_column(sp_prover *prover, sp_relation *relation, sp_attribute *column)
{
    const char *text = column->expression;
    const char *place = prover->place;
    sp_span span;
    if (!text)
        return column->facts;
    column->expression = NULL;
    prover->place = sp_arena_printf(prover->arena, "column %s", column->name);
    if (sp_read_definition(prover, text, &span)) {
        sp_relation alone = *relation;
        alone.name = NULL;
        alone.next = NULL;
        sp_scope scope = {.relations = &alone};
        const sp_facts value =
            prover->prove_expression(prover, &scope, sp_read_expression(prover, span));
        sp_restrict(&column->facts, value.use, value.reason);
    }
    if (prover->doubt)
        column->expression = text;
    prover->place = place;
    return column->facts;
}

static bool answers_to(const sp_relation *relation, const char *table)
{
    return !table || !relation->name || strcasecmp(relation->name, table) == 0;
}

/* Several columns of one name are those that a join by name compares. */
static void add_match(sp_prover *prover, sp_reference *found, sp_scope *scope, sp_attribute *column,
                      sp_facts facts)
{
    const bool is_first = !found->scope;
    if (!is_first)
        sp_require_comparable(prover, &found->facts, &facts);
    found->facts = is_first ? facts : sp_either(&found->facts, &facts);
    found->column = is_first ? column : NULL;
    found->scope = scope;
}

static sp_reference match_columns(sp_prover *prover, sp_scope *scope, const char *table,
                                  const char *name, int (*compare)(const char *, const char *))
{
    sp_reference found = {0};
    for (sp_relation *relation = scope->relations; relation; relation = relation->next) {
        for (size_t i = 0; answers_to(relation, table) && i < relation->count; i++) {
            sp_attribute *column = &relation->columns[i];
            if (column->name && compare(column->name, name) == 0)
                add_match(prover, &found, scope, column, sp_prove_column(prover, relation, column));
        }
    }
    return found;
}

sp_reference sp_find_named_column(sp_prover *prover, sp_scope *scope, const char *table,
                                  const char *name)
{
    const bool folds = prover->connection->syntax.folding != SP_FOLD_NONE;
    sp_reference found = match_columns(prover, scope, table, name, folds ? strcmp : strcasecmp);
    if (!found.scope && folds) {
        found = match_columns(prover, scope, table, name, strcasecmp);
        found.is_guess = true;
    }
    for (const sp_relation *open = scope->relations; open && !found.scope; open = open->next) {
        if (open->is_open && answers_to(open, table)) {
            add_match(prover, &found, scope, NULL, open->rest);
            found.is_guess = true;
        }
    }
    return found;
}

sp_reference sp_find_column(sp_prover *prover, sp_scope *scope, sp_path path)
{
    return sp_find_named_column(prover, scope, sp_name_in(prover->resolver, path.qualifier),
                                sp_name_in(prover->resolver, path.name));
}

const sp_node *sp_find_alias(const sp_scope *scope, sp_path path)
{
    const sp_node *item = scope->branch && path.parts == 1 ? scope->branch->list : NULL;
    while (item && !(item->alias && sp_token_could_be(path.name, item->alias)))
        item = item->next;
    return item;
}

sp_facts sp_read_in_group(sp_prover *prover, const sp_scope *scope, const sp_attribute *column,
                          sp_facts facts)
{
    if (!scope->is_grouping || (column && column->is_determined))
        return facts;
    if (!column || !column->is_grouped)
        sp_doubt(prover, "the column %s, which GROUP BY may take from any row of a group",
                 column && column->name ? column->name : "of a join or a function");
    return sp_merged(facts);
}

/* An item that names its own alias means the column. */
static sp_facts prove_alias(sp_prover *prover, sp_scope *scope, const sp_node *item)
{
    const bool reads_aliases = scope->reads_aliases;
    scope->reads_aliases = false;
    const sp_facts facts = prover->prove_expression(prover, scope, item);
    scope->reads_aliases = reads_aliases;
    return facts;
}

sp_facts sp_pass_to_subquery(const sp_prover *prover, sp_facts outer)
{
    bool (*caches)(const sp_connection *) = prover->semantics->caches_subqueries;
    return caches && caches(prover->connection) ? sp_merged(outer) : outer;
}

static void add_meaning(sp_facts *facts, size_t *meanings, sp_facts meaning)
{
    *facts = (*meanings)++ > 0 ? sp_either(facts, &meaning) : meaning;
}

/* Where a table's name can stand for its row, t.f may be the call f(t). */
static void refuse_hidden_call(sp_prover *prover, sp_path path)
{
    const sp_known_function *function = NULL;
    if (path.parts == 1 || !prover->semantics->has_row_values || sp_has_stopped(prover))
        return;
    const sp_table_name name = {.name = sp_name_in(prover->resolver, path.name)};
    prover->status = sp_find_named_function(prover->resolver, name, &function, prover->error);
    if (function && function->is_users)
        sp_doubt(prover, "%s, which may be a column or a function", name.name);
}

static bool yields_to_alias(const sp_prover *prover, const sp_scope *scope,
                            const sp_attribute *column)
{
    return scope->is_in_having && scope->is_grouping && prover->semantics->having_prefers_alias &&
           column && !column->is_grouped;
}

/*
 * Servers differ on whether an alias comes before a column of an outer query, and in HAVING before
 * one of its own. A name whose column is only a guess may be an outer one too.
 * False if the name is none of these.
 */
static bool prove_reference(sp_prover *prover, sp_scope *scope, sp_path path, sp_facts *facts)
{
    const sp_scope *innermost = scope;
    size_t meanings = 0;
    for (; scope; scope = scope->outer) {
        const sp_reference found = sp_find_column(prover, scope, path);
        const sp_node *item = scope->reads_aliases ? sp_find_alias(scope, path) : NULL;
        if (item &&
            (!found.scope || scope->is_grouping || (scope->is_in_having && !scope->is_aggregated)))
            add_meaning(facts, &meanings, prove_alias(prover, scope, item));
        if (item && yields_to_alias(prover, scope, found.column))
            break;
        if (!found.scope)
            continue;
        scope->references++;
        add_meaning(facts, &meanings, sp_read_in_group(prover, scope, found.column, found.facts));
        if (scope != innermost && innermost->branch)
            *facts = sp_pass_to_subquery(prover, *facts);
        if (!found.is_guess)
            break;
        refuse_hidden_call(prover, path);
    }
    return meanings > 0;
}

/* A table's name stands for its whole row. False if no table of the scope has that name. */
static bool prove_row(sp_prover *prover, sp_scope *scope, const char *name, sp_facts *row)
{
    sp_relation *relation = scope->relations;
    while (relation && !(relation->name && strcmp(relation->name, name) == 0))
        relation = relation->next;
    if (!relation || relation->is_open)
        return false;
    for (size_t i = 0; i < relation->count; i++) {
        sp_attribute *column = &relation->columns[i];
        const sp_facts field =
            sp_read_in_group(prover, scope, column, sp_prove_column(prover, relation, column));
        sp_depend(row, &field);
    }
    scope->references++;
    return true;
}

sp_facts sp_prove_name(sp_prover *prover, sp_scope *scope, const sp_node *node)
{
    const sp_token *word = node->path.name;
    const char *name = sp_name_in(prover->resolver, word);
    sp_facts facts = sp_facts_of(SP_KIND_ANY);
    if (word->kind == SP_TOKEN_WORD && node->path.parts == 1 &&
        sp_is_varying_word(prover->semantics, name))
        sp_doubt(prover, "%s", sp_token_lower_case(prover->arena, word));
    if (prove_reference(prover, scope, node->path, &facts))
        return facts;
    facts.is_constant = false;
    if (sp_is_one_of(name, prover->semantics->addresses) && !scope->is_grouping)
        return facts;
    if (sp_is_one_of(name, prover->parameters) ||
        (node->path.parts == 1 && prover->semantics->has_row_values &&
         prove_row(prover, scope, name, &facts)))
        return facts;
    if (node->path.parts > 1 || !sp_is_constant_word(prover->semantics, name))
        sp_doubt(prover, "%s, which is not a known column",
                 sp_span_text(prover->arena, node->span));
    return (sp_facts){.kind = SP_KIND_OTHER, .is_constant = true};
}

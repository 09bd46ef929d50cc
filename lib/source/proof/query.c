/* Queries: WITH, select lists, DISTINCT and set operations. */
#include "source/proof/prover.h"

#include "base/text.h"

#include <strings.h>

void sp_prove_condition(sp_prover *prover, sp_scope *scope, const sp_node *condition)
{
    if (!condition)
        return;
    const sp_facts facts = sp_prove_expression(prover, scope, condition);
    sp_facts verdict = {0};
    sp_depend(&verdict, &facts);
    sp_require_use(prover, &verdict, SP_USE_NO_KEY);
}

static bool is_under_star(const sp_prover *prover, const sp_node *star, const sp_relation *relation)
{
    return star->path.parts == 0 ||
           strcasecmp(relation->name, sp_name_in(prover->resolver, star->path.name)) == 0;
}

static size_t count_outputs(const sp_prover *prover, const sp_scope *scope)
{
    size_t count = 0;
    for (const sp_node *item = scope->branch->list; item; item = item->next) {
        count++;
        for (const sp_relation *from = scope->relations; from && item->kind == SP_NODE_STAR;
             from = from->next)
            count += is_under_star(prover, item, from) ? from->count : 0;
    }
    return count;
}

static void add_starred(sp_prover *prover, const sp_scope *scope, sp_relation *from,
                        sp_relation *output)
{
    for (size_t i = 0; i < from->count; i++) {
        sp_attribute *column = &from->columns[i];
        if (column->is_invisible)
            continue;
        const sp_facts facts = sp_prove_column(prover, from, column);
        output->columns[output->count++] = (sp_attribute){
            .name = column->name, .facts = sp_read_in_group(prover, scope, column, facts)};
    }
    output->is_unordered |= from->is_unordered || from->is_open;
    if (from->is_open) {
        const sp_facts rest = sp_read_in_group(prover, scope, NULL, from->rest);
        output->rest = output->is_open ? sp_either(&output->rest, &rest) : rest;
        output->is_open = true;
    }
}

/* A join by name leaves one of each pair of columns, where the server chooses. */
static void add_star(sp_prover *prover, const sp_scope *scope, const sp_node *star,
                     sp_relation *output)
{
    const sp_branch *branch = scope->branch;
    bool is_found = false;
    for (sp_relation *from = scope->relations; from; from = from->next) {
        if (is_under_star(prover, star, from)) {
            add_starred(prover, scope, from, output);
            is_found = true;
        }
    }
    if (!is_found)
        sp_doubt(prover, "a star on something that is not a known table");
    output->is_unordered |=
        star->path.parts == 0 && (branch->using_columns || branch->has_natural_join);
}

static const sp_token *output_name(const sp_node *item)
{
    if (item->alias)
        return item->alias;
    return item->kind == SP_NODE_CAST ? output_name(sp_first_operand(item)) : item->path.name;
}

static sp_relation prove_list(sp_prover *prover, sp_scope *scope)
{
    sp_relation output = {.columns = sp_arena_array(prover->arena, count_outputs(prover, scope),
                                                    sizeof(sp_attribute))};
    for (const sp_node *item = scope->branch->list; item && !sp_has_stopped(prover);
         item = item->next) {
        if (item->kind == SP_NODE_STAR) {
            add_star(prover, scope, item, &output);
            continue;
        }
        sp_facts facts = sp_prove_expression(prover, scope, item);
        facts.is_literal = false;
        output.columns[output.count++] =
            (sp_attribute){.name = sp_name_in(prover->resolver, output_name(item)), .facts = facts};
    }
    return output;
}

static void merge_column(sp_prover *prover, sp_facts *facts)
{
    sp_require_use(prover, facts, SP_USE_NO_FILTER);
    *facts = sp_merged(*facts);
}

static void merge_rows(sp_prover *prover, sp_relation *relation)
{
    for (size_t i = 0; i < relation->count; i++)
        merge_column(prover, &relation->columns[i].facts);
    if (relation->is_open)
        merge_column(prover, &relation->rest);
}

/* An order changes no row, but what it calls is evaluated in each read. It may name any output. */
static void prove_order(sp_prover *prover, sp_scope *scope, sp_relation *output,
                        const sp_node *order)
{
    sp_relation named = *output;
    named.next = NULL;
    sp_scope around = {.relations = &named, .outer = scope};
    output->has_fixed_order = true;
    for (; order; order = order->next) {
        const bool is_output = order->kind == SP_NODE_COLUMN && order->path.parts == 1;
        const sp_facts facts =
            sp_prove_expression(prover, is_output || !scope->branch ? &around : scope, order);
        output->has_fixed_order &= facts.use == SP_USE_ANY;
    }
}

static sp_relation prove_select(sp_prover *prover, sp_scope *outer, const sp_branch *branch,
                                const sp_node *order)
{
    sp_scope *scope = sp_arena_array(prover->arena, 1, sizeof *scope);
    if (!scope)
        return (sp_relation){0};
    *scope = (sp_scope){.branch = branch, .outer = outer};
    sp_prove_from(prover, scope, branch);
    scope->reads_aliases = true;
    sp_prove_condition(prover, scope, branch->where);

    const bool aggregates = sp_has_aggregate(branch->list) || sp_has_aggregate(branch->having) ||
                            sp_has_aggregate(order);
    if (branch->groups || aggregates)
        sp_begin_grouping(prover, scope);
    scope->is_in_having = true;
    sp_prove_condition(prover, scope, branch->having);
    scope->is_in_having = false;
    scope->reads_aliases = false;
    sp_relation output = prove_list(prover, scope);
    scope->reads_aliases = true;
    prove_order(prover, scope, &output, order);
    scope->reads_aliases = false;

    if (branch->is_distinct)
        merge_rows(prover, &output);
    output.is_single_row = !branch->from || (aggregates && !branch->groups);
    prover->last_select = scope;
    return output;
}

/*
 * Most servers may move a condition into each branch and apply it there, by the branch's own type
 * and collation.
 */
static void add_branch(sp_prover *prover, sp_relation *all, const sp_relation *branch)
{
    if (all->is_unordered || branch->is_unordered || all->count != branch->count) {
        sp_doubt(prover, "a set operation on columns whose order is not known");
        return;
    }
    for (size_t i = 0; i < all->count; i++) {
        sp_facts *facts = &all->columns[i].facts;
        const sp_facts *other = &branch->columns[i].facts;
        const bool agree = facts->is_null || other->is_null || sp_same_type(facts, other);
        if (!agree && prover->semantics->first_branch_converts && facts->type &&
            sp_starts_with(facts->type, "real"))
            sp_doubt(prover,
                     "a UNION whose first branch would make floats of the others' integers");
        *facts = sp_either(facts, other);
        if (!agree && !prover->semantics->converts_branches)
            sp_restrict(facts, SP_USE_NO_FILTER,
                        "a column of a UNION whose branches may each compare it in their own way");
    }
    all->is_single_row = false;
    sp_note_construct(prover, SP_SET_OPERATION);
}

static void prove_with(sp_prover *prover, sp_scope *scope, const sp_item *with)
{
    for (scope->pending = with; scope->pending; scope->pending = scope->pending->next) {
        sp_relation *relation = sp_arena_array(prover->arena, 1, sizeof *relation);
        if (!relation)
            return;
        *relation = sp_prove_subquery(prover, scope, scope->pending->query);
        sp_rename_columns(prover, relation, scope->pending->column_names);
        relation->name = sp_name_in(prover->resolver, scope->pending->alias);
        relation->next = scope->with;
        scope->with = relation;
    }
}

sp_relation sp_prove_subquery(sp_prover *prover, sp_scope *outer, const sp_query *query)
{
    sp_relation all = {0};
    sp_scope *scope = sp_arena_array(prover->arena, 1, sizeof *scope);
    if (!sp_enter(prover))
        return all;
    scope->outer = outer;
    prove_with(prover, scope, query->with);

    const sp_branch *first = query->branches;
    const bool is_one_select = !first->next && !first->nested;
    for (const sp_branch *branch = first; branch && !sp_has_stopped(prover);
         branch = branch->next) {
        const sp_relation rows = branch->nested ? sp_prove_subquery(prover, scope, branch->nested)
                                                : prove_select(prover, scope, branch,
                                                               is_one_select ? query->order : NULL);
        if (branch == first)
            all = rows;
        else
            add_branch(prover, &all, &rows);
    }
    if (query->merges_rows)
        merge_rows(prover, &all);
    if (!is_one_select)
        prove_order(prover, scope, &all, query->order);
    prover->depth--;
    return all;
}

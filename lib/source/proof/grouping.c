/* What has one value in each group of a GROUP BY. */
#include "source/proof/prover.h"

#include "source/order.h"

#include <stdlib.h>
#include <string.h>

static bool same_token(const sp_token *a, const sp_token *b)
{
    return a->kind == SP_TOKEN_WORD && sp_token_is_name(b)
               ? sp_token_could_be(a, b)
               : a->size == b->size && memcmp(a->text, b->text, a->size) == 0;
}

static bool same_tokens(sp_span a, sp_span b)
{
    a = sp_span_unwrap(a);
    b = sp_span_unwrap(b);
    while (a.first != a.end && b.first != b.end && same_token(a.first, b.first)) {
        a.first++;
        b.first++;
    }
    return a.first == a.end && b.first == b.end;
}

static bool same_expression(sp_prover *prover, sp_scope *scope, const sp_node *a, const sp_node *b)
{
    if (a->kind != b->kind || sp_has_stopped(prover))
        return false;
    if (a->kind == SP_NODE_COLUMN && !sp_token_could_be(a->path.name, b->path.name))
        return false;
    if (a->kind == SP_NODE_COLUMN && !same_tokens(a->span, b->span)) {
        const sp_attribute *column = sp_find_column(prover, scope, a->path).column;
        return column && column == sp_find_column(prover, scope, b->path).column;
    }
    if (!a->operands || a->filter || b->filter)
        return same_tokens(a->span, b->span);
    if (a->kind == SP_NODE_CALL &&
        !same_tokens((sp_span){a->token, a->path.end}, (sp_span){b->token, b->path.end}))
        return false;
    for (a = a->operands, b = b->operands; a && b; a = a->next, b = b->next) {
        if (!same_expression(prover, scope, a, b))
            return false;
    }
    return !a && !b;
}

/* An item of GROUP BY may name one of the select list by its position or by its alias. */
static const sp_node *resolve(sp_prover *prover, sp_scope *scope, const sp_node *group)
{
    if (group->kind == SP_NODE_COLUMN && !sp_find_column(prover, scope, group->path).scope) {
        const sp_node *item = sp_find_alias(scope, group->path);
        return item ? item : group;
    }
    if (group->kind != SP_NODE_LITERAL || group->token->kind != SP_TOKEN_NUMBER)
        return group;
    const sp_node *item = scope->branch->list;
    for (unsigned long place = strtoul(group->token->text, NULL, 10);
         item && item->kind != SP_NODE_STAR && place > 1; place--)
        item = item->next;
    if (item && item->kind != SP_NODE_STAR)
        return item;
    sp_doubt(prover, "GROUP BY a position among the columns of a star");
    return group;
}

bool sp_is_group_key(sp_prover *prover, sp_scope *scope, const sp_node *node)
{
    for (const sp_node *key = scope->keys; key && node->kind != SP_NODE_LITERAL; key = key->next) {
        if (same_expression(prover, scope, key, node))
            return true;
    }
    return false;
}

static bool is_grouped_by(const sp_relation *relation, const sp_index *index)
{
    size_t grouped = 0;
    for (size_t i = 0; i < index->column_count; i++) {
        for (size_t c = 0; c < relation->count; c++)
            grouped += relation->columns[c].is_grouped &&
                       strcmp(relation->columns[c].name, index->columns[i]) == 0;
    }
    return grouped == index->column_count && sp_identifies_rows(relation->table, index);
}

/* A group that holds one row of a table has one value of each of its columns, to the last byte. */
static void mark_dependent_columns(sp_relation *relation)
{
    const sp_table *table = relation->table;
    bool is_one_row = false;
    for (size_t i = 0; table && !table->is_view && i < table->index_count; i++)
        is_one_row |= is_grouped_by(relation, &table->indexes[i]);
    for (size_t i = 0; is_one_row && i < relation->count; i++)
        relation->columns[i].is_grouped = relation->columns[i].is_determined = true;
}

void sp_begin_grouping(sp_prover *prover, sp_scope *scope)
{
    for (const sp_node *group = scope->branch->groups; group; group = group->next) {
        sp_node *key = sp_arena_array(prover->arena, 1, sizeof *key);
        if (!key)
            return;
        *key = *resolve(prover, scope, group);
        key->next = scope->keys;
        scope->keys = key;

        const sp_facts facts = prover->prove_expression(prover, scope, key);
        sp_require_use(prover, &facts, SP_USE_NO_FILTER);
        if (facts.use <= SP_USE_NO_KEY)
            sp_restrict(&scope->group, facts.use, facts.reason);
        sp_attribute *column =
            key->kind == SP_NODE_COLUMN ? sp_find_column(prover, scope, key->path).column : NULL;
        if (column)
            column->is_grouped = true;
    }
    for (sp_relation *relation = scope->relations; relation; relation = relation->next)
        mark_dependent_columns(relation);
    scope->is_aggregated = scope->is_grouping = true;
}

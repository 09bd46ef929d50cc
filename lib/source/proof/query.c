/* Queries: FROM clauses and their joins, WITH, select lists, DISTINCT and set operations. */
#include "source/proof/prover.h"

#include "base/text.h"
#include "db/dialects/statements.h"

#include <string.h>
#include <strings.h>

/* Each use of a relation has columns of its own, since it may be grouped in its own way. */
static sp_relation copy_of(sp_prover *prover, const sp_relation *relation)
{
    sp_relation copy = *relation;
    copy.next = NULL;
    copy.columns = sp_arena_array(prover->arena, copy.count, sizeof *copy.columns);
    copy.count = copy.columns ? copy.count : 0;
    for (size_t i = 0; i < copy.count; i++)
        copy.columns[i] = relation->columns[i];
    return copy;
}

/* The catalog lists the columns in nearly the table's order, so the search starts at `index`. */
static void apply_facts(sp_attribute *column, size_t index, const sp_rows *facts)
{
    for (size_t i = 0; i < facts->row_count; i++) {
        const size_t row = (index + i) % facts->row_count;
        if (strcmp(sp_rows_string(facts, row, SP_FACT_NAME), column->name) != 0)
            continue;
        column->facts.kind = (sp_value_kind)*sp_rows_string(facts, row, SP_FACT_KIND);
        column->facts.ties = (sp_ties)sp_rows_number(facts, row, SP_FACT_TIES);
        column->facts.type = sp_rows_text(facts, row, SP_FACT_TYPE);
        column->expression = sp_rows_text(facts, row, SP_FACT_EXPRESSION);
        column->facts.has_loose_collation = sp_rows_flag(facts, row, SP_FACT_HAS_LOOSE_COLLATION);
        column->facts.has_own_equality = sp_rows_flag(facts, row, SP_FACT_HAS_OWN_EQUALITY);
        return;
    }
}

static sp_relation prove_stored_table(sp_prover *prover, const sp_table *table)
{
    sp_rows facts = {0};
    if (table->is_remote || table->hides_rows)
        sp_doubt(prover, "table %s, whose rows %s", table->name.name,
                 table->is_remote ? "no snapshot covers" : "a security policy chooses");
    if (prover->semantics->list_columns && !sp_has_stopped(prover))
        prover->status = prover->semantics->list_columns(prover->connection, prover->arena, table,
                                                         &facts, prover->error);
    sp_relation relation = {
        .columns = sp_arena_array(prover->arena, table->column_count, sizeof(sp_attribute))};
    for (; !sp_has_stopped(prover) && relation.count < table->column_count; relation.count++) {
        sp_attribute *column = &relation.columns[relation.count];
        const char *name = table->columns[relation.count].name;
        *column = (sp_attribute){
            .name = name,
            .facts = {.ties = SP_TIES_EQUAL, .table = table, .column = name, .is_stored = true},
            .is_invisible = table->columns[relation.count].is_invisible};
        apply_facts(column, relation.count, &facts);
        sp_require_one_equality(prover, &column->facts);
    }
    return relation;
}

/* A join by name leaves columns out, but those that remain keep their names and their order. */
static bool keeps_names(const sp_table *view, const sp_relation *query)
{
    size_t found = 0;
    for (size_t i = 0; i < query->count && found < view->column_count; i++) {
        const char *name = query->columns[i].name;
        found += name && strcasecmp(name, view->columns[found].name) == 0;
    }
    return found == view->column_count;
}

static sp_relation prove_view(sp_prover *prover, const sp_table *view)
{
    const sp_prover caller = *prover;
    sp_relation relation = {0};
    sp_span span;
    prover->place = sp_arena_printf(prover->arena, "view %s", view->name.name);
    prover->view = view;
    if (!sp_has_stopped(prover) && !view->definition)
        prover->resolver->source.has_hidden_view = true;
    if (sp_read_definition(prover, view->definition, &span))
        relation = sp_prove_subquery(prover, NULL, sp_read_query(prover, span));
    prover->place = caller.place;
    prover->view = caller.view;

    const bool is_numbered = !relation.is_unordered && relation.count == view->column_count;
    if (!is_numbered && !keeps_names(view, &relation))
        sp_doubt(prover, "view %s, whose columns are not known to be those of its query",
                 view->name.name);
    for (size_t i = 0; is_numbered && i < relation.count; i++)
        relation.columns[i].name = view->columns[i].name;
    return relation;
}

sp_relation sp_prove_relation(sp_prover *prover, const sp_table *table)
{
    sp_relation *known = prover->tables;
    while (known && strcmp(known->table->sql, table->sql) != 0)
        known = known->next;
    if (!known) {
        const sp_relation relation =
            table->is_view ? prove_view(prover, table) : prove_stored_table(prover, table);
        known = sp_arena_array(prover->arena, 1, sizeof *known);
        if (sp_has_stopped(prover))
            return (sp_relation){0};
        *known = relation;
        known->table = table;
        known->next = prover->tables;
        prover->tables = known;
    }
    return copy_of(prover, known);
}

/* Gives the columns the names of a list, as in AS t (a, b). */
static void rename_columns(sp_prover *prover, sp_relation *relation, const sp_node *names)
{
    if (names && relation->is_unordered)
        sp_doubt(prover, "new names for columns whose order is not known");
    for (size_t i = 0; names && i < relation->count; i++, names = names->next)
        relation->columns[i].name = sp_name_in(prover->resolver, names->path.name);
}

/* On some servers a WITH query can read itself, or one that follows it. */
static const sp_relation *find_with_query(sp_prover *prover, const sp_scope *scope,
                                          const sp_token *name)
{
    const bool folds = prover->connection->syntax.folding != SP_FOLD_NONE;
    const char *wanted = sp_name_in(prover->resolver, name);
    for (; scope; scope = scope->outer) {
        for (const sp_item *item = scope->pending; item; item = item->next) {
            if (sp_token_could_be(item->alias, name))
                sp_doubt(prover, "the WITH query %s, which may be recursive", wanted);
        }
        for (const sp_relation *known = scope->with; known; known = known->next) {
            if (strcmp(known->name, wanted) == 0)
                return known;
            if (!folds && strcasecmp(known->name, wanted) == 0)
                sp_doubt(prover, "%s, which may be a WITH query or a table", wanted);
        }
    }
    return NULL;
}

static sp_relation prove_named(sp_prover *prover, const sp_scope *scope, sp_path path)
{
    const sp_relation *with = path.parts == 1 ? find_with_query(prover, scope, path.name) : NULL;
    if (with)
        return copy_of(prover, with);
    if (sp_has_stopped(prover) || (path.parts == 1 && sp_token_is(path.name, "dual")))
        return (sp_relation){0};

    const sp_table *table = NULL;
    if (path.parts <= 2)
        prover->status =
            sp_find_mentioned_table(prover->resolver, path, prover->view, &table, prover->error);
    if (!table)
        sp_doubt(prover, "%s, which this user's catalog does not show",
                 sp_name_in(prover->resolver, path.name));
    else if (table->has_policies && prover->view &&
             prover->resolver->config->connection.allow_row_security)
        sp_doubt(prover, "table %s, whose rows a security policy may choose", table->name.name);
    return table ? sp_prove_relation(prover, table) : (sp_relation){0};
}

/* The arguments decide how many rows there are. */
static sp_relation prove_table_function(sp_prover *prover, sp_scope *scope, const sp_node *call)
{
    const sp_facts value = sp_prove_expression(prover, scope, call);
    sp_relation relation = {.is_open = true, .rest = {.ties = SP_TIES_EQUAL}};
    sp_require_use(prover, &value, SP_USE_NO_KEY);
    sp_depend(&relation.rest, &value);
    if (!sp_may_be_text(&value))
        relation.rest.kind = SP_KIND_OTHER;
    return relation;
}

static sp_relation prove_item(sp_prover *prover, sp_scope *scope, const sp_item *item)
{
    sp_relation relation;
    if (item->call) {
        relation = prove_table_function(prover, scope, item->call);
    } else if (item->query) {
        relation = sp_prove_subquery(prover, item->is_lateral ? scope : scope->outer, item->query);
        rename_columns(prover, &relation, item->column_names);
    } else {
        relation = prove_named(prover, scope, item->table);
    }
    const sp_token *name = item->call ? item->call->path.name : item->table.name;
    relation.name =
        item->alias || name ? sp_name_in(prover->resolver, item->alias ? item->alias : name) : "";
    return relation;
}

/* The facts of a name that several tables have are those of a comparison between its columns. */
static void prove_join_by_name(sp_prover *prover, sp_scope *scope, const char *name)
{
    const sp_reference found = sp_find_named_column(prover, scope, NULL, name);
    if (!found.column)
        sp_require_use(prover, &found.facts, SP_USE_NO_KEY);
}

static void prove_joins_by_name(sp_prover *prover, sp_scope *scope, const sp_branch *branch)
{
    for (const sp_node *name = branch->using_columns; name; name = name->next)
        prove_join_by_name(prover, scope, sp_name_in(prover->resolver, name->path.name));
    for (const sp_relation *relation = scope->relations; relation && branch->has_natural_join;
         relation = relation->next) {
        for (size_t i = 0; i < relation->count; i++) {
            if (relation->columns[i].name)
                prove_join_by_name(prover, scope, relation->columns[i].name);
            else
                sp_doubt(prover, "a NATURAL join on columns that have no names");
        }
    }
}

/* Adds the items of a FROM clause to the scope, and checks their joins. */
static void prove_from(sp_prover *prover, sp_scope *scope, const sp_branch *branch)
{
    sp_relation **tail = &scope->relations;
    for (const sp_item *item = branch->from; item && !sp_has_stopped(prover); item = item->next) {
        sp_relation *relation = sp_arena_array(prover->arena, 1, sizeof *relation);
        if (!relation)
            return;
        *relation = prove_item(prover, scope, item);
        *tail = relation;
        tail = &relation->next;
        for (const sp_node *condition = item->conditions; condition; condition = condition->next)
            sp_prove_condition(prover, scope, condition);
    }
    prove_joins_by_name(prover, scope, branch);
    if (branch->from && branch->from->next)
        sp_note_construct(prover, SP_JOIN);
    if (branch->has_right_join)
        sp_note_construct(prover, SP_RIGHT_JOIN);
}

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
    prove_from(prover, scope, branch);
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
        rename_columns(prover, relation, scope->pending->column_names);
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

#include "source/shape.h"

#include "base/text.h"
#include "source/ask.h"
#include "source/catalog.h"
#include "source/dependencies.h"
#include "source/names.h"
#include "source/proof/proof.h"
#include "source/wrap.h"
#include "sql/numbering.h"

#include <string.h>

splitplan_status sp_scan_option(sp_source *source, const char *option, const char *sql,
                                sp_span *span, splitplan_error *error)
{
    *span = (sp_span){0};
    if (sql &&
        sp_scan(&source->arena, &source->connection->syntax, sql, span, error) != SPLITPLAN_OK)
        return sp_error_prefix(error, "cannot read --%s", option);
    return SPLITPLAN_OK;
}

static const char *token_text(sp_source *source, const sp_token *token)
{
    return token ? sp_arena_bytes(&source->arena, token->text, token->size) : NULL;
}

/* NULL for a span that every row meets. */
static const char *condition_text(sp_source *source, sp_span span)
{
    const size_t size = sp_span_size(span);
    if (size == 0 || (size == 1 && span.first->kind == SP_TOKEN_MARKER))
        return NULL;
    return sp_arena_printf(&source->arena, "(%s)", sp_span_text(&source->arena, span));
}

void sp_narrow(sp_source *source, sp_shape *shape, const char *condition)
{
    if (condition && shape->where)
        shape->where = sp_arena_printf(&source->arena, "%s AND %s", shape->where, condition);
    else if (condition)
        shape->where = condition;
    source->rows = -1;
}

static const char *table_reference(sp_source *source, const sp_shape *shape,
                                   const sp_snapshot *snapshot)
{
    sp_buffer from = {0};
    sp_buffer_add(&from, shape->table->sql);
    if (snapshot)
        source->dialect->write_as_of(&from, snapshot);
    if (shape->alias)
        sp_buffer_printf(&from, " %s", shape->alias);
    return sp_arena_take(&source->arena, &from);
}

void sp_read_as_of(sp_source *source, const sp_snapshot *snapshot)
{
    if (source->shape.table && source->dialect->write_as_of)
        source->shape.from = table_reference(source, &source->shape, snapshot);
}

/* Not every database takes a bare star with another column after it. */
static const char *qualified_star(sp_source *source, const sp_shape *shape)
{
    const char *name = shape->alias ? shape->alias : sp_quote(source, shape->table->name.name);
    return sp_arena_printf(&source->arena, "%s.*", name);
}

/* A synonym is resolved to its table, and the query's columns must still find it by its name. */
static const char *table_alias(sp_source *source, const sp_table *table, sp_path path,
                               const sp_token *alias)
{
    const char *typed = token_text(source, alias ? alias : path.name);
    return alias || !sp_match_name(source, (sp_names){&table->name.name, 1}, typed) ? typed : NULL;
}

static const char *describe_table(sp_source *source, const char *prefix, const sp_table *table)
{
    const char *schema = table->name.schema;
    return sp_arena_printf(&source->arena, "%s%s %s%s%s", prefix, table->is_view ? "view" : "table",
                           schema ? schema : "", schema ? "." : "", table->name.name);
}

/* A star leaves out invisible columns, which a copy of the table must have. */
static const char *all_columns(sp_source *source, const sp_shape *shape)
{
    const sp_table *table = shape->table;
    sp_buffer list = {0};
    bool has_invisible = false;
    for (size_t i = 0; i < table->column_count; i++) {
        sp_buffer_add(&list, i > 0 ? ", " : "");
        source->dialect->write_name(&list, table->columns[i].name);
        has_invisible |= table->columns[i].is_invisible;
    }
    const char *named = sp_arena_take(&source->arena, &list);
    return has_invisible ? named : qualified_star(source, shape);
}

static splitplan_status shape_table(sp_source *source, sp_span where, splitplan_error *error)
{
    sp_shape *shape = &source->shape;
    SP_TRY(sp_find_typed_table(source, source->named.table, &shape->table, error));
    source->description = describe_table(source, "", shape->table);
    shape->from = table_reference(source, shape, NULL);
    shape->list = all_columns(source, shape);
    shape->where = condition_text(source, where);

    const char *columns = source->named.columns;
    if (columns && strcmp(columns, "*") != 0)
        SP_TRY(sp_list_columns(source, shape->table, columns, &shape->list, error));
    SP_TRY(sp_inspect_table(source, shape->table, error));
    return sp_prove_table(source, error);
}

static bool has_column(sp_source *source, const sp_table *table, const char *typed)
{
    return sp_match_name(source, sp_table_column_names(source, table), typed) != NULL;
}

static bool splits_on_number(sp_source *source, const sp_token *number)
{
    splitplan_error reported_later;
    sp_span key;
    sp_path path;
    if (sp_scan_option(source, "split-by", source->named.split_by, &key, &reported_later))
        return false;
    if (sp_span_size(key) == 0)
        return true;
    const char *name = sp_token_name(&source->arena, &source->connection->syntax, number);
    return sp_span_is_path(key, &path) &&
           sp_match_name(source, (sp_names){&name, 1}, token_text(source, path.name));
}

static bool has_call(sp_span list)
{
    for (const sp_token *token = list.first; token != list.end; token++) {
        if (token->extent > 1)
            return true;
    }
    return false;
}

static const char *text_or_empty(sp_source *source, sp_span span)
{
    return sp_span_size(span) > 0 ? sp_span_text(&source->arena, span) : "";
}

static splitplan_status prove_text(sp_source *source, const char *sql, splitplan_error *error)
{
    sp_span span;
    SP_TRY(sp_scan_option(source, "query", sql, &span, error));
    return sp_prove_query(source, span, error);
}

/* Proves the idiom with a constant for its number, and then its order on the table alone. */
static splitplan_status prove_numbering(sp_source *source, splitplan_error *error)
{
    sp_numbered *numbered = source->numbered;
    const bool is_output = numbered->is_output;
    sp_buffer sql = {0};
    numbered->is_output = false;
    sp_source_write_rows(source, NULL, &sql);
    numbered->is_output = is_output;
    SP_TRY(prove_text(source, sp_arena_take(&source->arena, &sql), error));

    sp_source_write_select(source, "*", NULL, &sql);
    if (sp_span_size(numbered->order) > 0)
        sp_buffer_printf(&sql, " ORDER BY %s", sp_span_text(&source->arena, numbered->order));
    return prove_text(source, sp_arena_take(&source->arena, &sql), error);
}

static bool can_order_totally(const sp_table *table)
{
    return table->address_count > 0 || (table->index_count > 0 && table->indexes[0].is_primary);
}

static bool is_in_unique_index(sp_source *source, const sp_table *table, const sp_token *name)
{
    for (size_t i = 0; i < table->index_count; i++) {
        const sp_index *index = &table->indexes[i];
        const sp_names columns = {index->columns, index->column_count};
        if (index->is_unique && sp_match_name(source, columns, token_text(source, name)))
            return true;
    }
    return false;
}

/* Some servers read a name in the window's order, or in its tie-breakers, as the list's alias. */
static bool hides_order(sp_source *source, const sp_numbering *idiom, const sp_table *table,
                        sp_span list)
{
    for (sp_span item; sp_next_item(&list, &item);) {
        const sp_token *alias = sp_item_alias(item);
        if (alias && (sp_span_uses(idiom->order, alias) || sp_span_uses(idiom->where, alias) ||
                      is_in_unique_index(source, table, alias)))
            return true;
    }
    return false;
}

static bool is_streamed_by_choice(const sp_source *source)
{
    return source->saved ? source->saved->info.strategy == SPLITPLAN_STRATEGY_STREAM
                         : source->config->plan.strategy == SPLITPLAN_STRATEGY_STREAM;
}

/* Leaves `numbered` NULL unless the query is a numbering idiom that can be cut. */
static splitplan_status shape_numbering(sp_source *source, splitplan_error *error)
{
    sp_numbering idiom;
    const sp_table *table = NULL;
    if (!sp_parse_numbering(source->query, &idiom) || !splits_on_number(source, idiom.name))
        return SPLITPLAN_OK;
    SP_TRY(sp_find_mentioned_table(source, idiom.table, NULL, &table, error));
    if (!table || table->is_view || !can_order_totally(table) ||
        has_column(source, table, "rownum") || hides_order(source, &idiom, table, idiom.before) ||
        hides_order(source, &idiom, table, idiom.after) ||
        is_in_unique_index(source, table, idiom.name))
        return SPLITPLAN_OK;

    sp_shape *shape = &source->shape;
    *shape =
        (sp_shape){.table = table, .alias = table_alias(source, table, idiom.table, idiom.alias)};
    shape->from = table_reference(source, shape, NULL);
    shape->list = qualified_star(source, shape);
    shape->where = condition_text(source, idiom.where);
    source->multiplies_rows =
        has_call(idiom.outer_list) || has_call(idiom.before) || has_call(idiom.after);

    if (idiom.is_output && source->connection->lacks_windows) {
        sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                        "cannot number the rows of %s: this server has no window functions",
                        table->name.name);
        return sp_hint(error, "leave the number out of the select list");
    }
    source->numbered = sp_arena_array(&source->arena, 1, sizeof *source->numbered);
    if (!source->numbered)
        return sp_out_of_memory(error);
    const char *name = sp_token_name(&source->arena, &source->connection->syntax, idiom.name);
    *source->numbered = (sp_numbered){
        .outer_list = sp_span_text(&source->arena, idiom.outer_list),
        .outer_alias = idiom.outer_alias ? token_text(source, idiom.outer_alias) : SP_WRAPPED_ALIAS,
        .before = text_or_empty(source, idiom.before),
        .after = text_or_empty(source, idiom.after),
        .name = sp_quote(source, name),
        .order = idiom.order,
        .is_output = idiom.is_output,
    };
    source->description = describe_table(source, "numbered rows of ", table);
    SP_TRY(prove_numbering(source, error));
    if (!sp_has_fixed_order(source))
        source->numbered = NULL;
    return SPLITPLAN_OK;
}

/* Only the server knows which functions are aggregates: those that make a row out of none. */
static splitplan_status is_aggregate(sp_source *source, bool *aggregate, splitplan_error *error)
{
    sp_buffer sql = {0};
    sp_rows rows = {0};
    if (!source->multiplies_rows)
        return SPLITPLAN_OK;
    SP_TRY(sp_begin_attempt(source, error));
    sp_source_write_rows(source, "1=0", &sql);
    SP_TRY(sp_end_attempt(source, sp_ask(source, &sql, &rows, error), aggregate, error));
    *aggregate |= rows.row_count > 0;
    return SPLITPLAN_OK;
}

/* Whether each output is a column under its own name. */
static bool selects_only_columns(sp_span list)
{
    sp_path path;
    for (sp_span item; sp_next_item(&list, &item);) {
        if (!sp_is_star(item) && !sp_span_is_path(item, &path))
            return false;
    }
    return true;
}

/* Some servers let WHERE name an output, which our own select lists would then lack. */
static bool filters_on_alias(sp_source *source, const sp_select *select, const sp_table *table)
{
    sp_span list = select->list;
    for (sp_span item; sp_next_item(&list, &item);) {
        const sp_token *alias = sp_item_alias(item);
        if (alias && sp_span_uses(select->where, alias) &&
            !has_column(source, table, token_text(source, alias)))
            return true;
    }
    return false;
}

/* The optimiser's hints, which are a comment between SELECT and the list, or "". */
static const char *hints(sp_source *source)
{
    const sp_token *keyword = sp_span_unwrap(source->query).first;
    const char *gap = keyword->text + keyword->size;
    if (!sp_starts_with(gap + strspn(gap, " \t\r\n"), "/*+"))
        return "";
    return sp_arena_bytes(&source->arena, gap, (size_t)(keyword[1].text - gap));
}

/* Clears `*is_plain` if it turns out that the query must be wrapped. */
static splitplan_status shape_plain_query(sp_source *source, const sp_select *select,
                                          bool has_where, bool *is_plain, splitplan_error *error)
{
    sp_path path;
    const sp_token *alias = NULL;
    const sp_table *table = NULL;
    if (sp_parse_table(select->from, &path, &alias))
        SP_TRY(sp_find_mentioned_table(source, path, NULL, &table, error));

    /* --where filters the output, whose names must then be the ones that FROM has. */
    *is_plain =
        !filters_on_alias(source, select, table) &&
        (!has_where || (table && !source->volatility && selects_only_columns(select->list)));
    if (!*is_plain)
        return SPLITPLAN_OK;

    sp_shape *shape = &source->shape;
    *shape = (sp_shape){
        .list = sp_span_text(&source->arena, select->list),
        .from = sp_span_text(&source->arena, select->from),
        .where = condition_text(source, select->where),
        .order = sp_span_text(&source->arena, select->order),
        .table = table,
        .alias = table ? table_alias(source, table, path, alias) : NULL,
    };
    if (table && strcmp(shape->list, "*") == 0)
        shape->list = qualified_star(source, shape);
    shape->list = sp_arena_printf(&source->arena, "%s%s", hints(source), shape->list);
    source->multiplies_rows = has_call(select->list) || has_call(select->order);

    bool aggregate = false;
    SP_TRY(is_aggregate(source, &aggregate, error));
    *is_plain = !aggregate;
    if (table && *is_plain)
        source->description = describe_table(source, "query on ", table);
    return SPLITPLAN_OK;
}

static splitplan_status shape_query(sp_source *source, sp_span where, splitplan_error *error)
{
    const sp_span query = sp_span_unwrap(source->query);
    if (sp_span_size(query) == 0 || !(sp_token_is(query.first, "select|with|values|table") ||
                                      sp_token_is_symbol(query.first, '(')))
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "--query is not a SELECT");
    if (sp_span_has_word(query, "into"))
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "--query has INTO, so it returns no rows");

    SP_TRY(sp_inspect_sql(source, query, error));
    if (sp_span_size(where) == 0 && !is_streamed_by_choice(source))
        SP_TRY(shape_numbering(source, error));
    if (source->numbered) {
        bool aggregate = false;
        SP_TRY(is_aggregate(source, &aggregate, error));
        if (!aggregate)
            return SPLITPLAN_OK;
        source->numbered = NULL;
    }
    source->description = "the query";
    SP_TRY(sp_prove_query(source, query, error));

    const sp_select select = sp_parse_select(query);
    const sp_shape wrapped = {.list = SP_WRAPPED_ALIAS ".*",
                              .from = sp_wrap_query(source, "(1=1)"),
                              .where = condition_text(source, where),
                              .is_wrapped = true};
    source->is_ordered = select.is_ordered;

    bool is_plain = select.is_plain;
    if (is_plain)
        SP_TRY(shape_plain_query(source, &select, wrapped.where != NULL, &is_plain, error));
    if (is_plain) {
        source->other_shape = wrapped;
        sp_narrow(source, &source->shape, wrapped.where);
        return SPLITPLAN_OK;
    }
    source->shape = wrapped;
    source->multiplies_rows = false;
    return sp_mend_wrapping(source, error);
}

static splitplan_status scan_query(sp_source *source, splitplan_error *error)
{
    SP_TRY(sp_scan_option(source, "query", source->named.query, &source->query, error));
    const char *bare = sp_without_tuning_words(&source->arena, source->query);
    return bare ? sp_scan_option(source, "query", bare, &source->query, error) : SPLITPLAN_OK;
}

splitplan_status sp_find_shape(sp_source *source, splitplan_error *error)
{
    sp_span *where = &source->where;
    SP_TRY(sp_scan_option(source, "where", source->named.where, where, error));
    SP_TRY(scan_query(source, error));
    if (sp_span_size(*where) > 1 && sp_token_is(where->first, "where"))
        where->first++;

    source->info.snapshot.all_tables_known = true;
    SP_TRY(sp_inspect_sql(source, *where, error));
    SP_TRY(source->named.table ? shape_table(source, *where, error)
                               : shape_query(source, *where, error));
    return sp_arena_check(&source->arena, error);
}

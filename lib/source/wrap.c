#include "source/wrap.h"

#include "source/ask.h"
#include "source/names.h"

#include <string.h>

static bool has_top(sp_span list)
{
    if (!list.first)
        return false;
    const sp_token *word = list.first + sp_token_is(list.first, "all|distinct");
    return sp_token_is(word, "top") &&
           (word[1].kind == SP_TOKEN_NUMBER || sp_token_is_symbol(word + 1, '('));
}

static bool is_filtered(const sp_source *source)
{
    return source->named.where || source->named.key_min || source->named.key_max;
}

/*
 * A server may drop a subquery's ORDER BY or OFFSET if no limit follows. It may also merge the
 * subquery into a filter around it, which then draws another random() than the one that is output.
 */
static const char *added_limit(const sp_source *source, const sp_select *select,
                               sp_span last_clauses)
{
    const char *keep_offset = source->dialect->semantics->keep_offset;
    if (sp_span_has_word(last_clauses, "limit|fetch|option") || has_top(select->list))
        return "";
    if (sp_span_has_word(last_clauses, "offset"))
        return keep_offset ? keep_offset : "";
    const bool may_merge =
        is_filtered(source) && source->volatility && source->dialect->semantics->merges_volatile;
    return select->is_ordered || may_merge ? source->dialect->keep_order : "";
}

/* What follows any WITH clause of the query. */
static sp_span body_of(sp_span query)
{
    const bool has_with = sp_token_is(query.first, "with");
    while (has_with && query.first != query.end && !sp_token_is(query.first, "select|values"))
        query.first += query.first->extent;
    return query;
}

static void add_text(sp_source *source, sp_span span, const char *marker, sp_buffer *sql)
{
    if (sp_span_size(span) > 0)
        sp_buffer_printf(sql, "%s%s", sql->size > 0 ? " " : "",
                         sp_span_text_with(&source->arena, span, marker));
}

/*
 * A first branch of no rows, whose columns have no affinity that could change the others' values.
 * They have the collations of `from`, or none if that is NULL.
 */
static void add_empty_branch(sp_source *source, const char *from, sp_buffer *sql)
{
    for (size_t i = 0; i < source->union_name_count; i++) {
        const char *name = sp_quote(source, source->union_names[i]);
        sp_buffer_printf(sql, "%s %s%s AS %s", i > 0 ? "," : " SELECT", from ? "+" : "NULL",
                         from ? name : "", name);
    }
    sp_buffer_printf(sql, "%s%s WHERE 0 UNION ALL", from ? " FROM " : "", from ? from : "");
}

/* A limit goes before a locking clause. */
static const char *subquery_text(sp_source *source, const char *marker)
{
    sp_span query = sp_span_unwrap(source->query);
    const sp_select select = sp_parse_select(query);
    const sp_span last_clauses = {select.limit ? select.limit : query.end, query.end};
    const sp_token *lock = last_clauses.first;
    while (lock != query.end && !sp_token_is(lock, "for|lock"))
        lock += lock->extent;

    sp_buffer sql = {0};
    if (source->union_names) {
        const sp_span body = body_of(query);
        add_text(source, (sp_span){query.first, body.first}, marker, &sql);
        add_empty_branch(source, NULL, &sql);
        query = body;
    }
    add_text(source, (sp_span){query.first, lock}, marker, &sql);
    sp_buffer_add(&sql, added_limit(source, &select, last_clauses));
    add_text(source, (sp_span){lock, query.end}, marker, &sql);
    return sp_arena_take(&source->arena, &sql);
}

static bool needs_materializing(const sp_source *source)
{
    const sp_snapshot *snapshot = &source->info.snapshot;
    if (!source->union_names || !source->dialect->semantics->right_joins_need_copy)
        return false;
    for (size_t i = 0; i < snapshot->name_count; i++) {
        if (sp_is_listed("right|full", snapshot->names[i]))
            return true;
    }
    return false;
}

/* A filter compares by the collations that the UNION has without its empty branch. */
static const char *with_collations(sp_source *source, const char *query)
{
    sp_buffer sql = {0};
    add_empty_branch(
        source,
        sp_arena_printf(&source->arena, "(%s)", sp_span_text(&source->arena, source->query)), &sql);
    sp_buffer_printf(&sql, " SELECT * FROM (%s)%s", query, source->dialect->keep_order);
    return sp_arena_take(&source->arena, &sql);
}

const char *sp_wrap_query(sp_source *source, const char *marker)
{
    const char *query = subquery_text(source, marker);
    if (needs_materializing(source))
        query = sp_arena_printf(&source->arena,
                                "WITH sp_whole AS MATERIALIZED (%s) SELECT * FROM sp_whole", query);
    if (source->union_names && is_filtered(source))
        query = with_collations(source, query);
    if (source->renaming) {
        sp_buffer renamed = {0};
        source->dialect->write_renamed(&renamed, source->renaming, query, source->renamed_count);
        query = sp_arena_take(&source->arena, &renamed);
    }
    return sp_arena_printf(&source->arena, "(%s) " SP_WRAPPED_ALIAS, query);
}

/* No names if the server refuses the statement, which is freed. */
static splitplan_status try_names(sp_source *source, sp_buffer *sql, sp_names *names,
                                  splitplan_error *error)
{
    splitplan_column *columns = NULL;
    size_t count = 0;
    bool refused = false;
    const splitplan_status begun = sp_begin_attempt(source, error);
    if (begun != SPLITPLAN_OK) {
        sp_buffer_free(sql);
        return begun;
    }
    SP_TRY(sp_end_attempt(source, sp_ask_columns(source, sql, &columns, &count, error), &refused,
                          error));
    *names = sp_column_names(source, columns, refused ? 0 : count);
    return SPLITPLAN_OK;
}

/* A server that does not refuse a second "id" may call it "id:1". */
static bool may_hide_repeats(sp_names names)
{
    for (size_t i = 0; i < names.count; i++) {
        if (strchr(names.items[i], ':'))
            return true;
    }
    return names.count == 0;
}

static void rename_columns(sp_source *source, sp_names names)
{
    sp_buffer inner = {0};
    sp_buffer outer = {0};
    for (size_t i = 0; i < names.count; i++) {
        const char *comma = i > 0 ? ", " : "";
        const char *name = sp_quote(source, names.items[i]);
        if (sp_is_repeat(names, i)) {
            sp_buffer_printf(&inner, "%ssp_c%zu", comma, i);
            sp_buffer_printf(&outer, "%ssp_c%zu AS %s", comma, i, name);
        } else {
            sp_buffer_printf(&inner, "%ssp_c%zu AS %s", comma, i, name);
            sp_buffer_printf(&outer, "%s%s", comma, name);
        }
    }
    source->renaming = sp_arena_take(&source->arena, &inner);
    source->renamed_count = names.count;
    source->shape.list = sp_arena_take(&source->arena, &outer);
    source->shape.from = sp_wrap_query(source, "(1=1)");
}

static bool is_compound(sp_span query)
{
    while (query.first != query.end && !sp_token_is(query.first, "union|intersect|except"))
        query.first += query.first->extent;
    return query.first != query.end;
}

splitplan_status sp_mend_wrapping(sp_source *source, splitplan_error *error)
{
    sp_buffer sql = {0};
    sp_names names = {0};
    sp_buffer_printf(&sql, "SELECT * FROM %s WHERE 1=0", source->shape.from);
    SP_TRY(try_names(source, &sql, &names, error));
    if (source->dialect->semantics->first_branch_converts && source->volatility &&
        names.count > 0 && is_compound(sp_span_unwrap(source->query))) {
        source->union_names = names.items;
        source->union_name_count = names.count;
        source->shape.from = sp_wrap_query(source, "(1=1)");
    }
    if (!may_hide_repeats(names))
        return SPLITPLAN_OK;

    sp_span query = sp_span_unwrap(source->query);
    const sp_token *limit = sp_parse_select(query).limit;
    query.end = limit ? limit : query.end;
    sp_buffer_add(&sql, sp_span_text(&source->arena, query));
    source->dialect->write_one_row(&sql, 0);
    SP_TRY(try_names(source, &sql, &names, error));
    if (sp_has_repeats(names))
        rename_columns(source, names);
    return SPLITPLAN_OK;
}

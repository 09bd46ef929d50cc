#include "source/user_key.h"

#include "source/ask.h"
#include "source/dependencies.h"
#include "source/names.h"
#include "source/order.h"
#include "source/proof/proof.h"
#include "source/shape.h"
#include "source/wrap.h"

#include <string.h>

static const char *operand(sp_source *source, sp_span span)
{
    const char *text = sp_span_text(&source->arena, span);
    sp_path path;
    if (sp_span_is_path(span, &path) || sp_span_size(sp_span_unwrap(span)) < sp_span_size(span))
        return text;
    return sp_arena_printf(&source->arena, "(%s)", text);
}

static const char *match_address(sp_source *source, const char *typed)
{
    const sp_table *table = source->shape.table;
    const char *address = table && table->address_count > 0 ? table->address[0] : NULL;
    return address ? sp_match_name(source, (sp_names){&address, 1}, typed) : NULL;
}

/* A name that the shape does not have is refused as the server would refuse it. */
static splitplan_status add_item(sp_source *source, sp_span item, splitplan_error *error)
{
    if (sp_span_size(item) == 0)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "the key's list has an empty item");

    const char *text = sp_span_text(&source->arena, item);
    const sp_names names = sp_names_in_scope(source);
    sp_path path;
    const bool is_path = sp_span_is_path(item, &path) && !sp_token_is(item.first, "null");
    if (is_path && source->shape.is_wrapped &&
        sp_selects_namesake(sp_parse_select(source->query).list, path))
        return sp_fail(error, SPLITPLAN_ERROR_DATABASE, "%s is not in the query's output", text);
    const char *typed =
        is_path ? sp_arena_bytes(&source->arena, path.name->text, path.name->size) : text;

    const char *column = sp_match_name(source, names, typed);
    if (column)
        return sp_order_add(source, &source->asked, sp_quote(source, column), column, error);
    if (match_address(source, typed))
        return sp_order_add_address(source, &source->asked, 1, error);
    const bool is_lone_string = sp_span_size(item) == 1 && item.first->text[0] == '"';
    if ((is_path || is_lone_string) && names.count > 0) {
        if (sp_refuse_column(source, names, typed, error) == SPLITPLAN_ERROR_USAGE)
            error->status = SPLITPLAN_ERROR_DATABASE;
        return error->status;
    }
    if (sp_order_add(source, &source->asked, operand(source, item), text, error) != SPLITPLAN_OK)
        return sp_error_prefix(error, "cannot split %s on %s", source->description, text);
    return SPLITPLAN_OK;
}

/* An item of an ORDER BY: the operand, perhaps ASC or DESC, and perhaps NULLS FIRST or LAST. */
static splitplan_status add_sorted_item(sp_source *source, sp_span item, splitplan_error *error)
{
    const sp_token *nulls = NULL;
    if (sp_span_size(item) > 2 && sp_token_is(item.end - 2, "nulls")) {
        nulls = item.end - 1;
        item.end -= 2;
    }
    const bool has_direction = sp_span_size(item) > 1 && sp_token_is(item.end - 1, "asc|desc");
    const bool descending = has_direction && sp_token_is(item.end - 1, "desc");
    item.end -= has_direction;

    sp_key *key = &source->asked.key;
    const size_t index = key->count;
    SP_TRY(add_item(source, item, error));
    if (key->count > index) {
        key->parts[index].descending = descending;
        key->parts[index].nulls_last =
            nulls ? sp_token_is(nulls, "last") : source->dialect->nulls_sort_last != descending;
    }
    return SPLITPLAN_OK;
}

static splitplan_status add_list(sp_source *source, sp_span list, splitplan_error *error)
{
    for (sp_span item; sp_next_item(&list, &item);)
        SP_TRY(add_sorted_item(source, item, error));
    return SPLITPLAN_OK;
}

/* Types and NULL rules come from the server again: the table may have changed, or the file. */
static splitplan_status add_saved_key(sp_source *source, splitplan_error *error)
{
    const sp_key *saved = &source->saved->key;
    sp_key *key = &source->asked.key;
    key->count = 0;
    for (size_t i = 0; i < saved->count; i++) {
        const sp_key_part *part = &saved->parts[i];
        sp_span span;
        SP_TRY(sp_scan_option(source, "plan", part->expression, &span, error));
        SP_TRY(sp_inspect_sql(source, span, error));
        if (!source->saved->source.dialect)
            SP_TRY(add_item(source, span, error));
        else if (sp_span_size(span) > 0)
            SP_TRY(sp_order_add(source, &source->asked, operand(source, span), part->column.name,
                                error));
        if (key->count != i + 1)
            return sp_fail(error, SPLITPLAN_ERROR_USAGE, "the plan's key has a bad part");
        key->parts[i].descending = part->descending;
        key->parts[i].nulls_last = part->nulls_last;
        key->parts[i].is_tie_breaker = part->is_tie_breaker;
    }
    return SPLITPLAN_OK;
}

static splitplan_status add_typed_key(sp_source *source, splitplan_error *error)
{
    const char *typed = source->named.split_by;
    const char *column = sp_match_name(source, sp_names_in_scope(source), typed);
    if (column) {
        if (sp_order_add(source, &source->asked, sp_quote(source, column), column, error))
            return sp_error_prefix(error, "cannot split %s on \"%s\"", source->description, column);
        return SPLITPLAN_OK;
    }

    sp_span list;
    SP_TRY(sp_scan_option(source, "split-by", typed, &list, error));
    list = sp_span_unwrap(list);
    if (sp_span_size(list) == 1 && sp_token_is(list.first, "rownum")) {
        source->asked_for_rownum = true;
        return SPLITPLAN_OK;
    }
    SP_TRY(add_list(source, list, error));
    return sp_inspect_sql(source, list, error);
}

/* A saved plan's key is first found as it was typed, so that it means what it meant then. */
static splitplan_status add_key(sp_source *source, splitplan_error *error)
{
    source->asked.key.count = 0;
    if (source->numbered)
        SP_TRY(add_list(source, source->numbered->order, error));
    else if (source->named.split_by)
        SP_TRY(add_typed_key(source, error));
    source->bounded = source->asked.as_named;
    if (source->saved && source->saved->key.count > 0)
        SP_TRY(add_saved_key(source, error));
    return SPLITPLAN_OK;
}

static splitplan_status try_key(sp_source *source, bool *refused, splitplan_error *error)
{
    SP_TRY(sp_begin_attempt(source, error));
    return sp_end_attempt(source, add_key(source, error), refused, error);
}

static void swap_shapes(sp_source *source)
{
    const sp_shape other = source->other_shape;
    source->other_shape = source->shape;
    source->shape = other;
}

static bool is_alias_in_list(sp_source *source, const char *typed)
{
    sp_span list = sp_parse_select(source->query).list;
    for (sp_span item; typed && sp_next_item(&list, &item);) {
        const sp_token *token = sp_item_alias(item);
        if (!token)
            continue;
        const char *alias = sp_token_name(&source->arena, &source->connection->syntax, token);
        if (sp_match_name(source, (sp_names){&alias, 1}, typed))
            return true;
    }
    return false;
}

/* A key means what it would where $CONDITIONS stands, and otherwise what it would in the output. */
static bool prefers_output(sp_source *source)
{
    if (!source->other_shape.from || sp_has_repeats(sp_output_names(source)))
        return false;
    if (source->named.split_by && sp_span_has(source->query, SP_TOKEN_MARKER))
        return false;
    /* Bounds inside the query would change what its window functions see. */
    if (source->volatility)
        return source->named.key_min || source->named.key_max;
    return !source->shape.table || is_alias_in_list(source, source->named.split_by);
}

static splitplan_value bound_value(const sp_key_part *part, const char *text)
{
    splitplan_value value = {text, (uint32_t)strlen(text), part->column.type};
    if (part->column.is_dynamic && part->column.type != SPLITPLAN_TYPE_TEXT) {
        const splitplan_type number =
            strpbrk(text, ".eE") ? SPLITPLAN_TYPE_FLOAT : SPLITPLAN_TYPE_INTEGER;
        value.type = sp_is_numeral(&value) ? number : SPLITPLAN_TYPE_TEXT;
    }
    return value;
}

const char *sp_within_bounds(sp_source *source, const sp_key_part *part)
{
    const char *const bounds[] = {source->named.key_min, source->named.key_max};
    if (!bounds[0] && !bounds[1])
        return NULL;

    sp_buffer sql = {0};
    for (size_t i = 0; i < SP_COUNT(bounds); i++) {
        if (!bounds[i])
            continue;
        const splitplan_value value = bound_value(part, bounds[i]);
        sp_buffer_printf(&sql, "%s%s %s ", sql.size > 0 ? " AND " : "(", part->expression,
                         i == 0 ? ">=" : "<=");
        source->dialect->style.write_literal(&sql, part, &value);
    }
    sp_buffer_add(&sql, " OR ");
    sp_write_is_null(&sql, &source->dialect->style, part);
    sp_buffer_add_char(&sql, ')');
    return sp_arena_take(&source->arena, &sql);
}

/* A key may be valid only deep in the query, at $CONDITIONS, where no range can be put. */
static splitplan_status try_key_at_marker(sp_source *source, bool *refused, splitplan_error *error)
{
    sp_span span;
    SP_TRY(sp_scan_option(source, "split-by", source->named.split_by, &span, error));
    if (sp_span_size(span) == 0)
        return SPLITPLAN_OK;
    const sp_key_part part = {.expression = operand(source, span), .column.is_dynamic = true};
    const char *bounds = sp_within_bounds(source, &part);
    const char *test = sp_arena_printf(&source->arena, "(%s IS NULL)", part.expression);

    sp_buffer sql = {0};
    splitplan_column *columns = NULL;
    size_t count = 0;
    SP_TRY(sp_begin_attempt(source, error));
    sp_buffer_printf(&sql, "SELECT 1 FROM %s WHERE 1=0", sp_wrap_query(source, test));
    SP_TRY(sp_end_attempt(source, sp_ask_columns(source, &sql, &columns, &count, error), refused,
                          error));
    if (*refused)
        return SPLITPLAN_OK;

    if (!source->shape.is_wrapped)
        swap_shapes(source);
    if (bounds)
        source->shape.from = sp_wrap_query(source, bounds);
    source->has_bounds_at_marker = true;
    source->asked.key.count = 0;
    source->stream_reason =
        sp_arena_printf(&source->arena, "the key %s is not in the query's output", part.expression);
    return SPLITPLAN_OK;
}

static splitplan_status find_key(sp_source *source, splitplan_error *error)
{
    bool refused = false;
    if (prefers_output(source))
        swap_shapes(source);
    if (!source->named.split_by && !source->saved && !source->numbered)
        return SPLITPLAN_OK;
    SP_TRY(try_key(source, &refused, error));
    if (!refused)
        return SPLITPLAN_OK;

    const splitplan_error first_refusal = *error;
    if (source->other_shape.from) {
        swap_shapes(source);
        SP_TRY(try_key(source, &refused, error));
    }
    if (refused && !source->numbered && sp_span_has(source->query, SP_TOKEN_MARKER))
        SP_TRY(try_key_at_marker(source, &refused, error));
    if (!refused)
        return SPLITPLAN_OK;
    *error = first_refusal;
    error->status = SPLITPLAN_ERROR_USAGE;
    return SPLITPLAN_ERROR_USAGE;
}

splitplan_status sp_resolve_key(sp_source *source, splitplan_error *error)
{
    const sp_key *key = &source->asked.key;
    SP_TRY(find_key(source, error));
    for (size_t i = 0; i < key->count; i++)
        SP_TRY(sp_prove_key(source, key->parts[i].expression, error));
    return SPLITPLAN_OK;
}

splitplan_status sp_source_find_column(sp_source *source, const char *typed, sp_key_part *part,
                                       splitplan_error *error)
{
    if (source->other_shape.is_wrapped && !sp_match_name(source, sp_names_in_scope(source), typed))
        swap_shapes(source);
    const sp_names names = sp_names_in_scope(source);
    const char *column = sp_match_name(source, names, typed);
    if (!column)
        return sp_refuse_column(source, names, typed, error);

    sp_order order = {0};
    SP_TRY(sp_order_add(source, &order, sp_quote(source, column), column, error));
    *part = order.key.parts[0];
    return SPLITPLAN_OK;
}

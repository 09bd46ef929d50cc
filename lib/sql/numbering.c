#include "sql/numbering.h"

static bool is_empty_call(const sp_token *token)
{
    return sp_token_is_symbol(token, '(') && token->extent == 2;
}

/* The token after the number that starts `item`, or NULL if none does. */
static const sp_token *skip_number(sp_span item, sp_span *order)
{
    const sp_token *token = item.first;
    if (sp_token_is(token, "rownum"))
        return token + (is_empty_call(token + 1) ? 3 : 1);
    if (!sp_token_is(token, "row_number") || !is_empty_call(token + 1) ||
        !sp_token_is(token + 3, "over") || !sp_token_is_symbol(token + 4, '('))
        return NULL;

    const sp_span window = sp_token_inside(token + 4);
    if (sp_span_size(window) > 0) {
        if (sp_span_size(window) < 3 || !sp_token_is(window.first, "order"))
            return NULL;
        *order = (sp_span){window.first + 2, window.end};
    }
    return sp_span_find(window, "rows|range|groups") == window.end ? window.end + 1 : NULL;
}

static bool find_number(sp_span list, sp_numbering *numbering)
{
    sp_span item;
    for (sp_span rest = list; sp_next_item(&rest, &item);) {
        const sp_token *end = skip_number(item, &numbering->order);
        if (!end)
            continue;
        if (!sp_parse_alias((sp_span){end, item.end}, &numbering->name))
            return false;
        if (!numbering->name)
            numbering->name = item.first;
        numbering->before = (sp_span){list.first, item.first};
        numbering->after = (sp_span){item.end, list.end};
        return true;
    }
    return false;
}

static bool parse_derived_table(sp_span from, sp_select *select, const sp_token **alias)
{
    if (!sp_token_is_symbol(from.first, '('))
        return false;
    *select = sp_parse_select(sp_token_inside(from.first));
    return select->is_plain &&
           sp_parse_alias((sp_span){from.first + from.first->extent, from.end}, alias);
}

static bool is_lone_star(sp_span list)
{
    return sp_is_star(list) && !sp_span_has_symbol(list, ',');
}

static bool parse_numbered_table(const sp_select *inner, sp_numbering *numbering)
{
    numbering->where = inner->where;
    if (sp_parse_table(inner->from, &numbering->table, &numbering->alias))
        return true;

    /* The table will go by the outer of its two aliases, so nothing may use the other. */
    sp_select sorted;
    const sp_token *own_alias = NULL;
    if (inner->where.first || !parse_derived_table(inner->from, &sorted, &numbering->alias) ||
        !is_lone_star(sorted.list) || !sp_parse_table(sorted.from, &numbering->table, &own_alias) ||
        sp_span_has_symbol(sorted.where, '.') || sp_span_has_symbol(sorted.order, '.'))
        return false;
    numbering->where = sorted.where;
    if (!numbering->order.first)
        numbering->order = sorted.order;
    return true;
}

static bool orders_by_position(sp_span order)
{
    for (sp_span item; sp_next_item(&order, &item);) {
        if (item.first->kind == SP_TOKEN_NUMBER)
            return true;
    }
    return false;
}

static bool parse_outer_list(sp_span list, sp_numbering *numbering)
{
    numbering->is_output = is_lone_star(list);
    if (numbering->is_output)
        return true;
    numbering->outer_list = list;
    for (const sp_token *token = list.first; token != list.end; token++) {
        const bool is_whole_row = numbering->outer_alias &&
                                  sp_token_could_be(token, numbering->outer_alias) &&
                                  !sp_token_is_symbol(token + 1, '.');
        if (is_whole_row)
            return false;
        numbering->is_output |= sp_token_could_be(token, numbering->name);
    }
    for (sp_span item; sp_next_item(&list, &item);) {
        if (sp_is_star(item))
            return false;
    }
    return true;
}

static bool is_one(const sp_token *token)
{
    return token->size == 1 && token->text[0] == '1';
}

/* Nothing but $CONDITIONS and 1=1, joined by AND. */
static bool keeps_every_row(sp_span where)
{
    for (const sp_token *token = where.first; token != where.end; token++) {
        if (where.end - token >= 3 && is_one(token) && sp_token_is_symbol(token + 1, '=') &&
            is_one(token + 2))
            token += 2;
        else if (token->kind != SP_TOKEN_MARKER && !sp_token_is(token, "and") &&
                 !sp_token_is_symbol(token, '(') && !sp_token_is_symbol(token, ')'))
            return false;
    }
    return true;
}

bool sp_parse_numbering(sp_span query, sp_numbering *numbering)
{
    *numbering = (sp_numbering){.is_output = true};
    const sp_select outer = sp_parse_select(query);
    if (!outer.is_plain || outer.is_ordered)
        return false;

    sp_select inner = outer;
    if (!find_number(outer.list, numbering)) {
        if (!keeps_every_row(outer.where) ||
            !parse_derived_table(outer.from, &inner, &numbering->outer_alias) || inner.is_ordered ||
            !find_number(inner.list, numbering) || !parse_outer_list(outer.list, numbering))
            return false;
    }
    return parse_numbered_table(&inner, numbering) && !orders_by_position(numbering->order);
}

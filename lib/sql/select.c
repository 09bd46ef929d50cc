#include "sql/select.h"

#include "base/limits.h"
#include "base/text.h"

#include <string.h>

#define MODIFIERS \
    "all|distinct|distinctrow|unique|top|straight_join|sql_small_result|sql_big_result"
/* These change no row, and no subquery may have them. */
#define TUNING_WORDS "high_priority|sql_buffer_result|sql_cache|sql_no_cache|sql_calc_found_rows"
#define OTHER_CLAUSES "group|having|window|qualify|union|intersect|except|minus|into|connect|model"
#define LAST_CLAUSES "limit|offset|fetch|for|lock|option|procedure"

sp_span sp_span_unwrap(sp_span span)
{
    while (sp_span_size(span) > 1 && sp_token_is_symbol(span.first, '(') &&
           span.first->extent == sp_span_size(span))
        span = sp_token_inside(span.first);
    return span;
}

/* A tuning word may be in an executable comment after a version, as mysqldump writes it. */
static bool is_tuning_word(const sp_token *token)
{
    if (token->kind != SP_TOKEN_EXECUTABLE_COMMENT)
        return sp_token_is(token, TUNING_WORDS);
    const char *word = token->text + strspn(token->text, "/*M!");
    word += strspn(word, "0123456789 ");
    const size_t size = strcspn(word, " *");
    return sp_word_index(TUNING_WORDS, word, size) >= 0 &&
           sp_starts_with(word + size + strspn(word + size, " "), "*/");
}

const char *sp_without_tuning_words(sp_arena *arena, sp_span query)
{
    sp_buffer text = {0};
    const sp_token *kept = query.first;
    bool follows_select = false;
    for (const sp_token *token = query.first; token != query.end; token++) {
        if (follows_select && is_tuning_word(token)) {
            sp_buffer_append(&text, kept->text, (size_t)(token->text - kept->text));
            kept = token + 1;
        } else {
            follows_select =
                sp_token_is(token, "select") || (follows_select && sp_token_is(token, MODIFIERS));
        }
    }
    if (kept == query.first)
        return NULL;
    if (kept != query.end)
        sp_buffer_add(&text, sp_span_text_with(arena, (sp_span){kept, query.end}, "$CONDITIONS"));
    return sp_arena_take(arena, &text);
}

/* The clause that `token` opens, or NULL. */
static sp_span *clause_at(sp_select *select, const sp_token *token)
{
    if (sp_token_is(token, "from") && !sp_token_is(token - 1, "distinct"))
        return &select->from;
    if (sp_token_is(token, "where"))
        return &select->where;
    if (sp_token_is(token, "by") && sp_token_is(token - 1, "order"))
        return &select->order;
    return NULL;
}

sp_select sp_parse_select(sp_span query)
{
    sp_select select = {0};
    query = sp_span_unwrap(query);
    if (sp_span_size(query) < 2)
        return select;

    select.list = (sp_span){query.first + query.first->extent, query.end};
    bool plain = sp_token_is(query.first, "select") && !sp_token_is(select.list.first, MODIFIERS);
    sp_span *clause = &select.list;
    for (const sp_token *token = select.list.first; token < query.end; token += token->extent) {
        sp_span *next = clause_at(&select, token);
        if (next) {
            const sp_token *keyword = next == &select.order ? token - 1 : token;
            plain = plain && !next->first;
            clause->end = keyword > clause->first ? keyword : clause->first;
            *next = (sp_span){token + 1, query.end};
            clause = next;
            select.limit = NULL;
        } else if (!sp_token_is(token - 1, "as|by") && !sp_token_is_symbol(token - 1, ',')) {
            if (!select.limit && sp_token_is(token, LAST_CLAUSES))
                select.limit = token;
            plain = plain && !sp_token_is(token, OTHER_CLAUSES "|" LAST_CLAUSES) &&
                    token->kind != SP_TOKEN_EXECUTABLE_COMMENT;
        }
    }
    const bool has_empty_clause = (select.where.first && sp_span_size(select.where) == 0) ||
                                  (select.order.first && sp_span_size(select.order) == 0);
    select.is_ordered = select.order.first != NULL;
    select.is_plain = plain && !has_empty_clause && sp_span_size(select.list) > 0 &&
                      sp_span_size(select.from) > 0;
    return select;
}

bool sp_next_item(sp_span *list, sp_span *item)
{
    if (sp_span_size(*list) == 0)
        return false;
    const sp_token *token = list->first;
    while (token < list->end && !sp_token_is_symbol(token, ','))
        token += token->extent;
    *item = (sp_span){list->first, token};
    list->first = token < list->end ? token + 1 : token;
    return true;
}

sp_path sp_parse_path(const sp_token *token)
{
    if (!sp_token_is_name(token))
        return (sp_path){.end = token};
    sp_path path = {.name = token, .parts = 1};
    while (sp_token_is_symbol(path.name + 1, '.') && sp_token_is_name(path.name + 2)) {
        path.qualifier = path.name;
        path.name += 2;
        path.parts++;
    }
    path.end = path.name + 1;
    return path;
}

bool sp_span_is_path(sp_span span, sp_path *path)
{
    if (sp_span_size(span) == 0)
        return false;
    *path = sp_parse_path(span.first);
    return path->end == span.end;
}

bool sp_parse_alias(sp_span span, const sp_token **alias)
{
    const size_t size = sp_span_size(span);
    *alias = size > 0 ? span.end - 1 : NULL;
    if (size == 0)
        return true;
    return sp_token_is_name(*alias) && size == (sp_token_is(span.first, "as") ? 2U : 1U);
}

bool sp_parse_table(sp_span from, sp_path *table, const sp_token **alias)
{
    if (sp_span_size(from) == 0 || sp_token_is(from.first, "only"))
        return false;
    *table = sp_parse_path(from.first);
    return table->parts >= 1 && table->parts <= 2 && table->end <= from.end &&
           sp_parse_alias((sp_span){table->end, from.end}, alias);
}

const sp_token *sp_item_alias(sp_span item)
{
    const bool has_alias = sp_span_size(item) > 1 && sp_token_is_name(item.end - 1) &&
                           !sp_token_is_symbol(item.end - 2, '.');
    return has_alias ? item.end - 1 : NULL;
}

sp_span sp_item_of_column(sp_span list, size_t index, size_t count)
{
    size_t items = 0;
    sp_span item = {0};
    for (sp_span rest = list; sp_next_item(&rest, &item);)
        items++;

    /* Columns are counted from the left up to the first star, and from the right after the last. */
    sp_span found = {0};
    bool after_star = false;
    for (size_t i = 0; sp_next_item(&list, &item); i++) {
        if (!after_star && i == index && !sp_is_star(item))
            return item;
        after_star |= sp_is_star(item);
        if (sp_is_star(item) || (after_star && items - i == count - index))
            found = item;
    }
    return found;
}

bool sp_selects_namesake(sp_span list, sp_path path)
{
    bool found = false;
    for (const sp_token *token = list.first; path.qualifier && token != list.end;
         token += token->extent) {
        if (!sp_token_is_symbol(token, '.') ||
            !(sp_token_is_symbol(token + 1, '*') || sp_token_could_be(token + 1, path.name)))
            continue;
        if (sp_token_could_be(token - 1, path.qualifier))
            return false;
        found = true;
    }
    return found;
}

bool sp_is_star(sp_span item)
{
    const size_t size = sp_span_size(item);
    return size > 0 && sp_token_is_symbol(item.end - 1, '*') &&
           (size == 1 || sp_token_is_symbol(item.end - 2, '.'));
}

/* The keywords that a parenthesis may follow. */
#define KEYWORDS                                                                                  \
    "all|and|any|apply|array|as|between|by|case|cast|distinct|div|else|escape|except|exists|"     \
    "filter|from|having|in|index|intersect|interval|is|join|key|lateral|like|limit|materialized|" \
    "minus|not|offset|on|or|over|partition|regexp|rlike|select|sets|some|straight_join|then|top|" \
    "union|using|values|when|where|with|xor|zone"

/*
 * After AS or a closing parenthesis, name(...) is a type or an alias with its columns. name(+) is a
 * column in an outer join.
 */
bool sp_starts_call(const sp_token *token)
{
    const sp_path path = sp_parse_path(token);
    const sp_token *before = token - 1;
    return path.parts > 0 && sp_token_is_symbol(path.end, '(') && !sp_token_is(token, KEYWORDS) &&
           !(path.end->extent == 3 && sp_token_is_symbol(path.end + 1, '+')) &&
           !sp_token_is(before, "as|with|recursive|view") && !sp_token_is_symbol(before, ')') &&
           !sp_token_is_symbol(before, '.');
}

/* WITH ORDINALITY, WITH (NOLOCK) and USE INDEX FOR ORDER BY all stand inside a FROM clause. */
static bool leaves_from(const sp_token *token, bool expects_table)
{
    if (sp_token_is(token, "with"))
        return expects_table;
    return sp_token_is(token, "select|values|where|group|having|order|limit") &&
           !sp_token_is(token - 1, "for");
}

sp_paths sp_collect_tables(sp_arena *arena, sp_span span)
{
    sp_paths mentions = {.items = sp_arena_array(arena, sp_span_size(span), sizeof(sp_path))};
    bool in_from[SP_MAX_NESTING + 1] = {false};
    bool in_call[SP_MAX_NESTING + 1] = {false}; /* one that has FROM between its arguments */
    size_t depth = 0;
    bool expects_table = false;

    for (const sp_token *token = span.first; mentions.items && token != span.end; token++) {
        if (token->extent > 1) {
            in_from[++depth] = expects_table;
            in_call[depth] = sp_token_is(token - 1, "extract|substring|substr|trim|overlay");
        } else if (sp_token_is(token, "from") &&
                   (in_call[depth] || sp_token_is(token - 1, "distinct"))) {
            continue;
        } else if (sp_token_is_symbol(token, ')') || sp_token_is_symbol(token, ']')) {
            depth--;
            expects_table = false;
        } else if (sp_token_is(token, "from|join|straight_join|table|apply")) {
            expects_table = in_from[depth] = true;
        } else if (leaves_from(token, expects_table)) {
            expects_table = in_from[depth] = false;
        } else if (sp_token_is_symbol(token, ',')) {
            expects_table = in_from[depth];
        } else if (expects_table && !sp_token_is(token, "only|lateral")) {
            const sp_path path = sp_parse_path(token);
            if (path.parts > 0 && !sp_token_is_symbol(path.end, '('))
                mentions.items[mentions.count++] = path;
            expects_table = false;
        }
    }
    return mentions;
}

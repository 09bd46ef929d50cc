#include "sql/mentions.h"

#include "base/limits.h"

/* Those that a parenthesis may follow. */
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

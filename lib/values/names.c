#include "values/names.h"

#include "values/cursor.h"

#include <string.h>
#include <strings.h>

/* The last character of the quotes or brackets that open at `at`; `at` itself if none close. */
static const char *group_end(const char *at, const char *openers)
{
    if (!*at || !strchr(openers, *at))
        return at;
    const char close = (char)(*at == '(' ? ')' : *at == '<' ? '>' : *at);
    size_t depth = 1;
    for (const char *end = at + 1; *end; end++) {
        if (*end == close && --depth == 0)
            return end;
        depth += *end == *at;
    }
    return at;
}

sp_texts sp_split_names(sp_arena *arena, const char *list)
{
    sp_texts items = {0};
    while (list && *list) {
        const char *end = list;
        for (bool in_value = false; *end && *end != ','; end++) {
            in_value |= *end == '=';
            end = group_end(end, in_value ? "\"`(<" : "\"`(");
        }
        const char *item = sp_trimmed(arena, list, (size_t)(end - list));
        if (*item)
            sp_texts_add(arena, &items, item);
        list = end + (*end == ',');
    }
    return items;
}

bool sp_split_pair(sp_arena *arena, const char *item, const char **name, const char **value)
{
    const char *equals = NULL;
    for (const char *at = item; *at; at = group_end(at, "\"`") + 1)
        equals = *at == '=' ? at : equals;
    if (!equals)
        return false;
    *name = sp_trimmed(arena, item, (size_t)(equals - item));
    *value = sp_trimmed(arena, equals + 1, strlen(equals + 1));
    return true;
}

const char *sp_unquote_name(sp_arena *arena, const char *name)
{
    const size_t size = strlen(name);
    const char quote = name[0];
    if (size < 2 || (quote != '"' && quote != '`') || name[size - 1] != quote)
        return name;
    sp_buffer plain = {0};
    for (size_t i = 1; i < size - 1; i += name[i] == quote && name[i + 1] == quote ? 2 : 1)
        sp_buffer_add_char(&plain, name[i]);
    return sp_arena_take(arena, &plain);
}

void sp_lookup_offer(sp_lookup *lookup, const char *candidate)
{
    const size_t index = lookup->offered++;
    if (!candidate || strcasecmp(candidate, lookup->wanted) != 0)
        return;
    const bool is_exact = strcmp(candidate, lookup->wanted) == 0;
    if (lookup->matches == 0 || (is_exact && !lookup->is_exact))
        *lookup = (sp_lookup){lookup->wanted, lookup->offered, 1, index, is_exact};
    else if (is_exact == lookup->is_exact)
        lookup->matches++;
}

splitplan_status sp_column_index(const splitplan_column *columns, size_t count, const char *name,
                                 size_t *index, splitplan_error *error)
{
    sp_lookup lookup = {.wanted = name};
    for (size_t i = 0; i < count; i++)
        sp_lookup_offer(&lookup, columns[i].name);
    *index = lookup.index;
    if (lookup.matches == 1)
        return SPLITPLAN_OK;

    sp_nearest nearest = {.typed = name};
    for (size_t i = 0; lookup.matches == 0 && i < count; i++)
        sp_nearest_offer(&nearest, columns[i].name);
    (void)sp_refuse(error, "the source has %s column \"%s\"",
                    lookup.matches == 0 ? "no" : "more than one", name);
    if (nearest.best)
        sp_hint(error, "did you mean \"%s\"?", nearest.best);
    return SPLITPLAN_ERROR_USAGE;
}

/* Passes a number and the spaces around it. */
static bool take_number(sp_cursor *in, unsigned *number)
{
    in->at = sp_slice_trim((sp_slice){in->at, (size_t)(in->end - in->at)}).data;
    const int value = sp_scan_number(in, 1, 9);
    in->at = sp_slice_trim((sp_slice){in->at, (size_t)(in->end - in->at)}).data;
    *number = value < 0 ? 0 : (unsigned)value;
    return value >= 0;
}

sp_type_name sp_type_name_parse(sp_slice text)
{
    const char *bracket = memchr(text.data, '(', text.size);
    const sp_slice word = {text.data, bracket ? (size_t)(bracket - text.data) : text.size};
    sp_type_name name = {sp_slice_trim(word), bracket != NULL, .is_well_formed = true};
    if (bracket) {
        sp_cursor in = {bracket + 1, text.data + text.size};
        name.is_well_formed = take_number(&in, &name.size) &&
                              (!sp_scan_symbol(&in, ',') || take_number(&in, &name.scale)) &&
                              sp_scan_symbol(&in, ')') && in.at == in.end;
    }
    return name;
}

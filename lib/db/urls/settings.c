/* Lists of settings, and their form in a connection string. */
#include "db/urls/url.h"

#include <string.h>
#include <strings.h>

#define SPACES " \t\n\v\f\r"

const char *sp_settings_get(const sp_settings *settings, const char *names)
{
    for (size_t i = settings->count; i-- > 0;) {
        if (sp_is_one_of(settings->items[i].name, names))
            return settings->items[i].value;
    }
    return NULL;
}

const char *sp_settings_text(const sp_settings *settings, const char *names)
{
    const char *value = sp_settings_get(settings, names);
    return value && *value ? value : NULL;
}

void sp_settings_set(sp_settings *settings, const char *name, const char *value)
{
    if (!value)
        return;
    size_t index = 0;
    while (index < settings->count && strcasecmp(settings->items[index].name, name) != 0)
        index++;
    if (index == SP_MAX_SETTINGS) {
        settings->overflowed = true;
        return;
    }
    settings->items[index] = (sp_setting){name, value};
    settings->count += index == settings->count;
}

void sp_settings_default(sp_settings *settings, const char *name, const char *value)
{
    if (!sp_settings_get(settings, name))
        sp_settings_set(settings, name, value);
}

void sp_settings_remove(sp_settings *settings, const char *names)
{
    size_t kept = 0;
    for (size_t i = 0; i < settings->count; i++) {
        if (!sp_is_one_of(settings->items[i].name, names))
            settings->items[kept++] = settings->items[i];
    }
    settings->count = kept;
}

splitplan_status sp_settings_check(const sp_settings *settings, splitplan_error *error)
{
    if (!settings->overflowed)
        return SPLITPLAN_OK;
    return sp_refuse(error, "the URL has more than the limit of %d settings", SP_MAX_SETTINGS);
}

const char *sp_past_braces(const char *open)
{
    const char *close = strchr(open, '}');
    while (close && close[1] == '}')
        close = strchr(close + 2, '}');
    return close ? close + 1 : NULL;
}

/* Reads a value, and moves `*text` past it. Returns NULL if its braces are wrong. */
static const char *read_value(sp_arena *arena, const char **text)
{
    const char *start = *text + strspn(*text, SPACES);
    if (*start != '{') {
        *text = start + strcspn(start, ";");
        return sp_trimmed(arena, start, (size_t)(*text - start));
    }
    const char *end = sp_past_braces(start);
    if (!end)
        return NULL;
    *text = end + strspn(end, SPACES);
    return **text == ';' || !**text ? sp_arena_bytes(arena, start, (size_t)(end - start)) : NULL;
}

const char *sp_brace(sp_arena *arena, const char *value, const char *special)
{
    if (!value || !*value)
        return value;
    const size_t size = strlen(value);
    if (!strpbrk(value, ";{}") && !strpbrk(value, special) && !strchr(SPACES, *value) &&
        !strchr(SPACES, value[size - 1]))
        return value;
    sp_buffer braced = {0};
    sp_buffer_add_quoted(&braced, '{', '}', value, size);
    return sp_arena_take(arena, &braced);
}

const char *sp_unbrace(sp_arena *arena, const char *value)
{
    const char *end = value && *value == '{' ? sp_past_braces(value) : NULL;
    if (!end)
        return value;
    sp_buffer plain = {0};
    for (const char *at = value + 1; at < end - 1; at += *at == '}' ? 2 : 1)
        sp_buffer_add_char(&plain, *at);
    return sp_arena_take(arena, &plain);
}

splitplan_status sp_settings_read(sp_settings *settings, sp_arena *arena, const char *text,
                                  splitplan_error *error)
{
    while (text && *(text += strspn(text, ";" SPACES))) {
        const size_t name_size = strcspn(text, "=;");
        const char *name = sp_trimmed(arena, text, name_size);
        const char *value = NULL;
        if (name_size > 0 && text[name_size] == '=') {
            text += name_size + 1;
            value = read_value(arena, &text);
        }
        if (!value) {
            (void)sp_refuse(error, "setting %zu of the URL is not NAME=VALUE or NAME={VALUE}",
                            settings->count + 1);
            return sp_hint(error, "put a value that holds ; in braces, and double each } in it");
        }
        sp_settings_set(settings, name, value);
        SP_TRY(sp_settings_check(settings, error));
    }
    return sp_arena_check(arena, error);
}

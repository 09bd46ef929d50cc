/* Finding the passwords in a URL of any form, and hiding them. */
#include "db/urls/url.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define MASK "***"

enum {
    /* A shorter password is hidden only as a whole word, or it would shred the message. */
    DISTINCTIVE_SIZE = 6
};

typedef struct span {
    const char *start; /* NULL if there is none */
    const char *end;
} span;

/* Finds the password in [//]USER:PASSWORD@ or USER/PASSWORD@. In doubt, it runs to the last @. */
static span find_before_host(const char *url)
{
    const char *oracle = sp_url_after(url, SP_ORACLE_SCHEMES);
    if (oracle) {
        const char *slash = oracle + strcspn(oracle, "/@");
        const char *end = *slash == '/' ? strrchr(slash, '@') : NULL;
        return end ? (span){slash + 1, end} : (span){0};
    }
    const char *after_jdbc = sp_url_after(url, "jdbc");
    const char *user = strchr(after_jdbc ? after_jdbc : url, ':');
    if (!user || sp_url_after(url, "odbc|" SP_SQLITE_SCHEMES))
        return (span){0};
    const char *slashes = user + strcspn(user, "/@");
    user = strncmp(slashes - 1, "://", 3) == 0 ? slashes + 2 : user + 1;

    const char *colon = user + strcspn(user, ":/?;");
    const char *end = sp_url_user_end(user);
    for (const char *rest = end ? end : colon; *rest && *rest != '='; rest++)
        end = *rest == '@' ? rest : end;
    return *colon == ':' && end && end > colon ? (span){colon + 1, end} : (span){0};
}

/* A separator that no NAME= follows is within the value. */
static const char *end_of_value(const char *text, const char *separator)
{
    for (;; text++) {
        text += strcspn(text, separator);
        const size_t next_size = *text ? strcspn(text + 1, separator) : 0;
        if (next_size == 0 || memchr(text + 1, '=', next_size))
            return text;
    }
}

/* The value of the next PASSWORD= or PWD=, whatever the name starts with. */
static span find_named(const char *url, const char *from)
{
    for (const char *at = from; *at; at++) {
        size_t size = strncasecmp(at, "pwd", 3) == 0 ? 3 : 0;
        size = strncasecmp(at, "password", 8) == 0 ? 8 : size;
        if (size == 0)
            continue;
        const char *equals = at + size + strspn(at + size, " ");
        if (*equals != '=')
            continue;
        const char *start = equals + 1 + strspn(equals + 1, " ");
        if (url[strcspn(url, "?;=")] == '?')
            return (span){start, end_of_value(start, "&")};
        const char *end = *start == '{' ? sp_past_braces(start) : start;
        return (span){start, end ? end_of_value(end, ";") : start + strlen(start)};
    }
    return (span){0};
}

/* The next password after `previous`, which starts out empty. */
static span find_next(const char *url, span previous)
{
    const span first = previous.start ? (span){0} : find_before_host(url);
    return first.start ? first : find_named(url, previous.start ? previous.end : url);
}

const char *sp_url_without_password(sp_arena *arena, const char *url)
{
    sp_buffer text = {0};
    const char *rest = url;
    for (span secret = find_next(url, (span){0}); secret.start; secret = find_next(url, secret)) {
        sp_buffer_append(&text, rest, (size_t)(secret.start - rest));
        sp_buffer_add(&text, MASK);
        rest = secret.end;
    }
    sp_buffer_add(&text, rest);
    return sp_arena_take(arena, &text);
}

static void hide_in(char *text, size_t capacity, const char *secret)
{
    const size_t size = strlen(secret);
    char copy[sizeof((splitplan_error *)NULL)->message];
    for (char *at = text; (at = strstr(at, secret)) != NULL;) {
        const bool in_word =
            (at > text && isalnum((unsigned char)at[-1])) || isalnum((unsigned char)at[size]);
        if (in_word && size < DISTINCTIVE_SIZE) {
            at++;
            continue;
        }
        snprintf(copy, sizeof copy, "%s", at + size);
        snprintf(at, capacity - (size_t)(at - text), MASK "%s", copy);
        at += strnlen(at, strlen(MASK));
    }
}

static void hide(splitplan_error *error, const char *secret)
{
    if (!secret || !*secret)
        return;
    hide_in(error->message, sizeof error->message, secret);
    hide_in(error->hint, sizeof error->hint, secret);
}

splitplan_status sp_hide_passwords(const splitplan_login *login, splitplan_error *error)
{
    hide(error, login->password);
    const char *url = login->url ? login->url : "";
    sp_arena arena = {0};
    for (span secret = find_next(url, (span){0}); secret.start; secret = find_next(url, secret)) {
        const size_t size = (size_t)(secret.end - secret.start);
        const char *typed = sp_arena_bytes(&arena, secret.start, size);
        hide(error, typed);
        hide(error, sp_url_decode(&arena, secret.start, size, SP_URL_PERCENT));
        hide(error, sp_url_decode(&arena, secret.start, size, SP_URL_FORM));
        hide(error, sp_unbrace(&arena, typed));
    }
    sp_arena_check(&arena, error);
    sp_arena_free(&arena);
    return error->status;
}

#include "db/urls/url.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static splitplan_status malformed(splitplan_error *error, const char *cause)
{
    (void)sp_refuse(error, "cannot read the URL: %s", cause);
    sp_hint(error, "write %% / ? & @ in a name or password as %%25 %%2F %%3F %%26 %%40, or give "
                   "the password apart from the URL");
    return SPLITPLAN_ERROR_USAGE;
}

const char *sp_url_after(const char *url, const char *schemes)
{
    while (*schemes) {
        const size_t size = strcspn(schemes, "|");
        if (strncasecmp(url, schemes, size) == 0 && url[size] == ':')
            return url + size + 1;
        schemes += size + (schemes[size] == '|');
    }
    return NULL;
}

const char *sp_url_decode(sp_arena *arena, const char *text, size_t size, sp_url_encoding encoding)
{
    sp_buffer decoded = {0};
    for (size_t i = 0; i < size; i++) {
        char c = text[i];
        if (c == '+' && encoding == SP_URL_FORM) {
            c = ' ';
        } else if (c == '%' && encoding != SP_URL_PLAIN) {
            if (size - i < 3 || !sp_decode_hex(text + i + 1, 2, &c) || c == '\0') {
                sp_buffer_free(&decoded);
                return NULL;
            }
            i += 2;
        }
        sp_buffer_add_char(&decoded, c);
    }
    return sp_arena_take(arena, &decoded);
}

typedef struct parser {
    sp_arena *arena;
    sp_url_encoding encoding;
    sp_url *url;
    splitplan_error *error;
} parser;

static splitplan_status decode(const parser *p, const char *start, const char *end,
                               sp_url_encoding encoding, const char **part)
{
    *part = sp_url_decode(p->arena, start, (size_t)(end - start), encoding);
    return *part ? SPLITPLAN_OK : malformed(p->error, "a % is not followed by a character's code");
}

/* A part before the parameters, where a plus sign is itself. An empty one is left NULL. */
static splitplan_status read_part(const parser *p, const char *start, const char *end,
                                  const char **part)
{
    if (start >= end)
        return SPLITPLAN_OK;
    return decode(p, start, end, p->encoding == SP_URL_FORM ? SP_URL_PERCENT : p->encoding, part);
}

const char *sp_url_user_end(const char *text)
{
    /* A question mark starts the parameters, unless it is within a password. */
    const char *end = text + strcspn(text, "/?:");
    if (*end == ':') {
        const char *first = end + strcspn(end, "/@");
        const char *port_end = end + 1 + strspn(end + 1, "0123456789");
        const bool parameters_follow = *port_end == '?' && port_end > end + 1 &&
                                       memchr(port_end, '=', (size_t)(first - port_end));
        end = parameters_follow ? port_end : first + strcspn(first, "/?");
    }
    while (end > text && end[-1] != '@')
        end--;
    return end > text ? end - 1 : NULL;
}

splitplan_status sp_url_address(sp_arena *arena, const char *text, size_t size, sp_address *address,
                                splitplan_error *error)
{
    const char *end = text + size;
    const bool bracketed = size > 0 && *text == '[';
    const char *host_end = memchr(text, bracketed ? ']' : ':', size);
    if (bracketed && !host_end)
        return malformed(error, "an IPv6 address lacks its ]");
    if (!host_end)
        host_end = end;
    address->host = sp_arena_bytes(arena, text + bracketed, (size_t)(host_end - text) - bracketed);

    const char *colon = host_end + bracketed;
    address->port = colon < end ? sp_arena_bytes(arena, colon + 1, (size_t)(end - colon - 1)) : "";
    const size_t digits = strspn(address->port, "0123456789");
    if ((colon < end && *colon != ':') || address->port[digits] != '\0' ||
        strtoul(address->port, NULL, 10) > UINT16_MAX)
        return malformed(error, "a port is not a number up to 65535");
    return SPLITPLAN_OK;
}

static splitplan_status read_addresses(const parser *p, const char *start, const char *end)
{
    sp_url *url = p->url;
    for (url->address_count = 0; start <= end; url->address_count++) {
        if (url->address_count == SP_MAX_HOSTS)
            return sp_refuse(p->error, "the URL has more than the limit of %d hosts", SP_MAX_HOSTS);
        sp_address *address = &url->addresses[url->address_count];
        const size_t size = strcspn(start, ",/?");
        SP_TRY(sp_url_address(p->arena, start, size, address, p->error));
        SP_TRY(read_part(p, address->host, address->host + strlen(address->host), &address->host));
        start += size + 1;
    }
    return SPLITPLAN_OK;
}

/* Moves `*text` past the users and hosts. */
static splitplan_status read_authority(const parser *p, const char **text)
{
    const char *start = *text;
    const char *user_end = sp_url_user_end(start);
    const char *hosts = user_end ? user_end + 1 : start;
    const char *end = hosts + strcspn(hosts, "/?");
    *text = end;

    const bool may_start_password = memchr(start, ':', (size_t)(end - start)) != NULL;
    if (may_start_password && end[strcspn(end, "@=")] == '@')
        return malformed(p->error, "an @ comes after a / or a ?");
    if (user_end) {
        const char *colon = start + strcspn(start, ":");
        SP_TRY(read_part(p, start, colon < user_end ? colon : user_end, &p->url->user));
        SP_TRY(read_part(p, colon < user_end ? colon + 1 : user_end, user_end, &p->url->password));
    }
    return read_addresses(p, hosts, end);
}

static splitplan_status read_parameters(const parser *p, const char *text)
{
    while (*(text += strspn(text, "&"))) {
        const char *equals = text + strcspn(text, "=&");
        const char *end = equals + strcspn(equals, "&");
        const char *name = NULL;
        const char *value = NULL;
        SP_TRY(decode(p, text, equals, p->encoding, &name));
        SP_TRY(decode(p, equals < end ? equals + 1 : end, end, p->encoding, &value));
        sp_settings_set(&p->url->parameters, name, value);
        SP_TRY(sp_settings_check(&p->url->parameters, p->error));
        text = end;
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_url_parse(sp_arena *arena, const char *text, sp_url_encoding encoding,
                              sp_url *url, splitplan_error *error)
{
    *url = (sp_url){.addresses = {{"", ""}}, .address_count = 1};
    const parser p = {arena, encoding, url, error};
    if (sp_starts_with(text, "//")) {
        text += 2;
        SP_TRY(read_authority(&p, &text));
    } else if (text[strcspn(text, "@?")] == '@') {
        return malformed(error, "the // before the user and host is missing");
    }
    const char *end = text + strcspn(text, "?");
    SP_TRY(read_part(&p, text + (*text == '/'), end, &url->database));
    if (*end == '?')
        SP_TRY(read_parameters(&p, end + 1));
    return sp_arena_check(arena, error);
}

splitplan_status sp_url_refuse(const sp_settings *parameters, const char *name, const char *reason,
                               splitplan_error *error)
{
    for (size_t i = 0; i < parameters->count && strcasecmp(parameters->items[i].name, name) != 0;
         i++) {
        if (sp_mentions(parameters->items[i].name, "password|pwd") &&
            !sp_mentions(name, "ssl|tls|trust|encrypt|keystore|certificate"))
            return sp_refuse(error, "a parameter after the password in the URL %s", reason);
    }
    return sp_refuse(error, "the URL's parameter \"%s\" %s", name, reason);
}

splitplan_status sp_url_refuse_security(const sp_settings *parameters, const char *name,
                                        splitplan_error *error)
{
    sp_url_refuse(parameters, name, "is a security setting that cannot be honoured", error);
    return sp_hint(error, "give certificates as PEM files; docs/connecting.md lists the "
                          "settings of each database");
}

splitplan_status sp_url_refuse_other_security(const sp_settings *parameters, const char *understood,
                                              splitplan_error *error)
{
    for (size_t i = 0; i < parameters->count; i++) {
        const char *name = parameters->items[i].name;
        if (sp_mentions(name, SP_SECURITY_WORDS) && !sp_is_one_of(name, understood))
            return sp_url_refuse_security(parameters, name, error);
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_url_flag(const sp_settings *parameters, const char *names, bool *flag,
                             splitplan_error *error)
{
    for (size_t i = 0; i < parameters->count; i++) {
        const sp_setting *item = &parameters->items[i];
        if (!sp_is_one_of(item->name, names))
            continue;
        *flag = !*item->value || sp_is_one_of(item->value, "true|yes|on|1");
        if (!*flag && !sp_is_one_of(item->value, "false|no|off|0"))
            return sp_url_refuse(parameters, item->name, "must be true or false", error);
    }
    return SPLITPLAN_OK;
}

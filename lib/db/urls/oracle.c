/*
 * jdbc:oracle:thin:[USER/PASSWORD]@ADDRESS[?PARAMETERS], where the address is HOST:PORT:SID,
 * [tcps:]//HOST:PORT/SERVICE, a descriptor or an alias. The ODBC driver's DBQ takes all but the
 * first as they are.
 */
#include "db/urls/odbc.h"

#include <string.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-$#"

/* The parameters of Easy Connect that concern TLS. */
#define TLS_NAMES "wallet_location|ssl_server_dn_match|ssl_server_cert_dn"

static splitplan_status malformed(splitplan_error *error)
{
    (void)sp_refuse(error, "cannot read the address in the Oracle URL");
    sp_hint(error, "write jdbc:oracle:thin:@HOST:PORT:SID, @//HOST:PORT/SERVICE, "
                   "@(DESCRIPTION=...) or @ALIAS");
    return SPLITPLAN_ERROR_USAGE;
}

static bool consists_of(const char *text, const char *characters)
{
    return *text && text[strspn(text, characters)] == '\0';
}

static void read_user(const char *text, size_t size, sp_odbc_target *target)
{
    const char *slash = memchr(text, '/', size);
    const size_t name_size = slash ? (size_t)(slash - text) : size;
    if (name_size > 0)
        target->user = sp_arena_bytes(target->arena, text, name_size);
    if (!slash || name_size + 1 == size)
        return;
    const size_t rest = size - name_size - 1;
    const size_t quoted = rest >= 2 && slash[1] == '"' && slash[rest] == '"';
    target->password = sp_arena_bytes(target->arena, slash + 1 + quoted, rest - 2 * quoted);
}

/* Only a descriptor can hold a SID. */
static splitplan_status describe_sid(sp_arena *arena, const char *text, const char **name,
                                     splitplan_error *error)
{
    const char *sid = strrchr(text, ':') + 1;
    sp_address address;
    if (sp_url_address(arena, text, (size_t)(sid - 1 - text), &address, error) != SPLITPLAN_OK ||
        !consists_of(address.host, NAME_CHARACTERS ":") || !consists_of(sid, NAME_CHARACTERS))
        return malformed(error);
    *name = sp_arena_printf(
        arena, "(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=%s)(PORT=%s))(CONNECT_DATA=(SID=%s)))",
        address.host, *address.port ? address.port : "1521", sid);
    return SPLITPLAN_OK;
}

static splitplan_status read_address(sp_arena *arena, const char *text, const char **name,
                                     splitplan_error *error)
{
    *name = text;
    if (*text == '(')
        return strpbrk(text, ";{}") ? malformed(error) : SPLITPLAN_OK;
    if (!consists_of(text, NAME_CHARACTERS ":/[],") || sp_url_after(text, "ldap|ldaps"))
        return malformed(error);

    const char *rest = sp_url_after(text, "tcp|tcps");
    if (rest && sp_starts_with(rest, "//"))
        return SPLITPLAN_OK;
    rest = text + strspn(text, "/");
    const char *last_colon = strrchr(rest, ':');
    const bool has_sid =
        !strchr(rest, '/') && last_colon && !strchr(last_colon, ']') &&
        ((last_colon > rest && last_colon[-1] != ']' && last_colon != strchr(rest, ':')) ||
         !consists_of(last_colon + 1, "0123456789"));
    if (has_sid)
        return describe_sid(arena, rest, name, error);
    if (strpbrk(text, ":/"))
        *name = sp_arena_printf(arena, "//%s", rest);
    return SPLITPLAN_OK;
}

static splitplan_status add_tls(sp_arena *arena, const sp_settings *parameters, const char **name,
                                splitplan_error *error)
{
    const bool is_easy_connect = **name != '(' && strstr(*name, "//");
    SP_TRY(sp_url_refuse_other_security(parameters, is_easy_connect ? TLS_NAMES : "", error));
    for (size_t i = 0; i < parameters->count; i++) {
        const sp_setting *item = &parameters->items[i];
        if (sp_is_one_of(item->name, TLS_NAMES))
            *name = sp_arena_printf(arena, "%s%c%s=%s", *name, strchr(*name, '?') ? '&' : '?',
                                    item->name, item->value);
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_oracle_translate(const splitplan_login *login, sp_odbc_target *target,
                                     splitplan_error *error)
{
    sp_arena *arena = target->arena;
    const char *text = sp_url_after(login->url, SP_ORACLE_SCHEMES);
    const char *at_sign = *text == '@' ? text : strrchr(text, '@');
    if (!at_sign)
        return malformed(error);

    const char *address = at_sign + 1 + strspn(at_sign + 1, " ");
    const size_t address_size = strcspn(address, "?");
    const char *name = NULL;
    sp_url url;
    SP_TRY(sp_url_parse(arena, address + address_size, SP_URL_PLAIN, &url, error));
    address = sp_arena_bytes(arena, address, address_size);
    SP_TRY(sp_arena_check(arena, error));
    SP_TRY(read_address(arena, address, &name, error));
    SP_TRY(add_tls(arena, &url.parameters, &name, error));
    if (sp_settings_get(&url.parameters, "TNS_ADMIN|oracle.net.tns_admin")) {
        (void)sp_refuse(error, "TNS_ADMIN cannot be set in the URL");
        return sp_hint(error, "set it in the environment");
    }

    SP_TRY(sp_odbc_set_driver(target, sp_settings_get(&url.parameters, "odbcDriver"), "Oracle",
                              SP_ORACLE_ODBC_HINT, error));
    sp_odbc_set(target, "DBQ", name);
    target->user = sp_settings_get(&url.parameters, "user");
    target->password = sp_settings_get(&url.parameters, "password");
    read_user(text, (size_t)(at_sign - text), target);
    return SPLITPLAN_OK;
}

/* SQLAlchemy's URLs, which name a Python driver after the database: postgresql+psycopg2://... */
#include "db/urls/url.h"

#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyz"

/* Of the drivers' own parameters, asyncpg's `ssl` is libpq's sslmode. The others tune Python. */
static void rewrite_postgres(sp_arena *arena, const char *rest, sp_buffer *url)
{
    const char *user_end = sp_url_user_end(rest + 2);
    const char *at = user_end ? user_end : rest;
    at += strcspn(at, "?");
    sp_buffer_printf(url, "postgresql:%.*s?", (int)(at - rest), rest);
    while (*at++) {
        const size_t size = strcspn(at, "&");
        const char *name = sp_arena_bytes(arena, at, strcspn(at, "=&"));
        if (sp_is_one_of(
                sp_arena_bytes(arena, at, size),
                "ssl=disable|ssl=allow|ssl=prefer|ssl=require|ssl=verify-ca|ssl=verify-full"))
            sp_buffer_printf(url, "sslmode%.*s&", (int)(size - strlen(name)), at + strlen(name));
        else if (!sp_is_one_of(name, "prepared_statement_cache_size|statement_cache_size|"
                                     "async_fallback|prepare_threshold"))
            sp_buffer_printf(url, "%.*s&", (int)size, at);
        at += size;
    }
    url->size -= url->size > 0;
}

static void add_setting(sp_arena *arena, sp_buffer *url, const char *name, const char *value)
{
    if (value && *value)
        sp_buffer_printf(url, ";%s=%s", name, sp_brace(arena, value, ""));
}

/* With pyodbc, the parameters are an ODBC connection string's. A lone host is a data source. */
static void rewrite_pyodbc(sp_arena *arena, const sp_url *parts, sp_buffer *url)
{
    const char *whole = sp_settings_get(&parts->parameters, "odbc_connect");
    sp_buffer_printf(url, "odbc:%s", whole ? whole : "");
    if (whole)
        return;
    const sp_address *address = &parts->addresses[0];
    const bool is_source = !parts->database && !sp_settings_get(&parts->parameters, "driver");
    add_setting(
        arena, url, is_source ? "DSN" : "Server",
        sp_arena_printf(arena, "%s%s%s", address->host, *address->port ? "," : "", address->port));
    add_setting(arena, url, "Database", parts->database);
    add_setting(arena, url, "UID", parts->user);
    add_setting(arena, url, "PWD", parts->password);
    for (size_t i = 0; i < parts->parameters.count; i++)
        add_setting(arena, url, parts->parameters.items[i].name, parts->parameters.items[i].value);
}

static splitplan_status rewrite_pymssql(sp_arena *arena, const sp_url *parts, sp_buffer *url,
                                        splitplan_error *error)
{
    sp_buffer_add(url, "jdbc:sqlserver://");
    add_setting(arena, url, "serverName", parts->addresses[0].host);
    add_setting(arena, url, "portNumber", parts->addresses[0].port);
    add_setting(arena, url, "databaseName", parts->database);
    add_setting(arena, url, "user", parts->user);
    add_setting(arena, url, "password", parts->password);
    return sp_url_refuse_other_security(&parts->parameters, "", error);
}

/* The path is a SID, and a lone host is an alias. */
static splitplan_status rewrite_oracle(const sp_url *parts, sp_buffer *url, splitplan_error *error)
{
    const sp_address *address = &parts->addresses[0];
    const char *service = sp_settings_get(&parts->parameters, "service_name");
    sp_buffer_printf(url, "jdbc:oracle:thin:%s", parts->user ? parts->user : "");
    if (parts->password)
        sp_buffer_printf(url, "/\"%s\"", parts->password);
    sp_buffer_printf(url, strchr(address->host, ':') ? "@[%s]" : "@%s", address->host);
    if (service || parts->database)
        sp_buffer_printf(url, ":%s%c%s", *address->port ? address->port : "1521",
                         service ? '/' : ':', service ? service : parts->database);
    if (sp_settings_get(&parts->parameters, "protocol"))
        return sp_url_refuse_security(&parts->parameters, "protocol", error);
    return sp_url_refuse_other_security(&parts->parameters, "", error);
}

/* Writes nothing if the URL needs no change. `rest` follows the scheme, from the two slashes on. */
static splitplan_status rewrite(sp_arena *arena, const char *database, const char *driver,
                                const char *rest, sp_buffer *url, splitplan_error *error)
{
    const bool is_mysql = sp_is_one_of(database, "mysql|mariadb");
    if (sp_is_one_of(database, "mssql|oracle") || (is_mysql && sp_is_one_of(driver, "+pyodbc"))) {
        sp_url parts;
        SP_TRY(sp_url_parse(arena, rest, SP_URL_FORM, &parts, error));
        if (sp_is_one_of(database, "oracle"))
            return rewrite_oracle(&parts, url, error);
        if (sp_is_one_of(driver, "+pymssql"))
            return rewrite_pymssql(arena, &parts, url, error);
        rewrite_pyodbc(arena, &parts, url);
    } else if (*driver && is_mysql) {
        sp_buffer_printf(url, "mysql:%s", rest);
    } else if (*driver && sp_is_one_of(database, "postgresql|postgres")) {
        rewrite_postgres(arena, rest, url);
    } else if (*driver && sp_is_one_of(database, "sqlite")) {
        /* Three slashes come before the path, so an absolute one makes four. */
        const char *path = rest + (sp_starts_with(rest, "///") ? 3 : 2);
        const size_t size = sp_starts_with(path, "file:") ? strlen(path) : strcspn(path, "?");
        sp_buffer_printf(url, "sqlite:%.*s", (int)size, path);
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_url_from_sqlalchemy(sp_arena *arena, const char **url, splitplan_error *error)
{
    const char *driver = *url + strspn(*url, LETTERS);
    const char *end =
        *driver == '+' ? driver + 1 + strspn(driver + 1, LETTERS "0123456789_") : driver;
    if (!sp_starts_with(end, "://"))
        return SPLITPLAN_OK;
    sp_buffer text = {0};
    const splitplan_status status =
        rewrite(arena, sp_arena_bytes(arena, *url, (size_t)(driver - *url)),
                sp_arena_bytes(arena, driver, (size_t)(end - driver)), end + 1, &text, error);
    const char *rewritten = sp_arena_take(arena, &text);
    SP_TRY(status);
    *url = *rewritten ? rewritten : *url;
    return sp_arena_check(arena, error);
}

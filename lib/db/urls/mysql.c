#include "db/urls/mysql.h"

#include "db/drivers/transport.h"

#include <stdlib.h>
#include <string.h>

#define SOCKET_NAMES "socket|unix_socket|localSocket"
#define TIMEOUT_NAMES "connect_timeout|connect-timeout|connection_timeout"
#define COMPRESS_NAMES "compress|useCompression"
#define OPTION_FILE_NAMES "read_default_file|option_files"

static const char login_names[] =
    SOCKET_NAMES "|" TIMEOUT_NAMES "|" COMPRESS_NAMES "|" OPTION_FILE_NAMES
                 "|user|password|connectTimeout|odbcDriver";

/* Workers must all reach one server, so of several hosts only the first is used. */
static splitplan_status read_address(const sp_url *url, bool is_jdbc, sp_mysql_login *parsed,
                                     splitplan_error *error)
{
    const sp_address *address = &url->addresses[0];
    if (strpbrk(address->host, "(=")) {
        sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                        "the URL gives its host as a list of settings");
        return sp_hint(error, "write //HOST:PORT/DATABASE?NAME=VALUE");
    }
    parsed->socket = sp_settings_get(&url->parameters, SOCKET_NAMES);
    if (*address->host == '/')
        parsed->socket = address->host;
    if (parsed->socket) {
        parsed->host = "localhost";
        return SPLITPLAN_OK;
    }
    parsed->host = *address->host ? address->host : NULL;
    parsed->port = (unsigned)strtoul(address->port, NULL, 10);
    parsed->needs_tcp = is_jdbc || parsed->port > 0;
    return SPLITPLAN_OK;
}

static unsigned connect_seconds(const sp_settings *parameters, unsigned otherwise)
{
    const char *seconds = sp_settings_get(parameters, TIMEOUT_NAMES);
    const char *milliseconds = sp_settings_get(parameters, "connectTimeout");
    if (seconds)
        return (unsigned)strtoul(seconds, NULL, 10);
    return milliseconds ? (unsigned)((strtoul(milliseconds, NULL, 10) + 999) / 1000) : otherwise;
}

/* A JDBC URL is shared with Java programs, so a parameter that is not known gets only a warning. */
static splitplan_status check_parameter(sp_arena *arena, const char *name, bool is_jdbc,
                                        sp_mysql_login *parsed, splitplan_error *error)
{
    if (sp_is_one_of(name, login_names) || sp_mysql_is_tls_parameter(name) ||
        sp_mysql_is_session_parameter(name))
        return SPLITPLAN_OK;
    if (sp_url_is_about_security(name))
        return sp_url_refuse_security(&parsed->parameters, name, error);
    sp_url_refuse(&parsed->parameters, name, "is not known", error);
    if (!is_jdbc)
        return sp_hint(error, "the usual ones are socket, ssl-mode, ssl-ca and sql_mode");
    parsed->warning =
        sp_arena_printf(arena, "%s%s%s, and is ignored", parsed->warning ? parsed->warning : "",
                        parsed->warning ? "; " : "", error->message);
    return SPLITPLAN_OK;
}

static const char *first_of(const char *a, const char *b, const char *c)
{
    if (a)
        return a;
    return b ? b : c;
}

static splitplan_status read_url(sp_arena *arena, const splitplan_login *login,
                                 sp_mysql_login *parsed, splitplan_error *error)
{
    const bool is_jdbc = sp_url_after(login->url, "jdbc") != NULL;
    const bool is_mariadb_jdbc = sp_url_after(login->url, "jdbc:mariadb") != NULL;
    const char *text = sp_url_after(login->url, SP_MYSQL_SCHEMES);
    const char *after_policy =
        sp_url_after(text, "loadbalance|replication|sequential|failover|aurora");
    sp_url_encoding encoding = SP_URL_PERCENT;
    if (is_jdbc)
        encoding = is_mariadb_jdbc ? SP_URL_PLAIN : SP_URL_FORM;
    sp_url url;
    SP_TRY(sp_url_parse(arena, after_policy ? after_policy : text, encoding, &url, error));

    const sp_settings *parameters = &url.parameters;
    *parsed = (sp_mysql_login){
        .user = first_of(login->user, sp_settings_get(parameters, "user"), url.user),
        .password =
            first_of(login->password, sp_settings_get(parameters, "password"), url.password),
        .database = url.database,
        .connect_seconds = connect_seconds(parameters, sp_login_seconds(login)),
        .odbc_driver = sp_settings_get(parameters, "odbcDriver"),
        .verifies_by_default = is_mariadb_jdbc,
        .parameters = *parameters,
    };
    for (size_t i = 0; i < parameters->count; i++)
        SP_TRY(check_parameter(arena, parameters->items[i].name, is_jdbc, parsed, error));
    SP_TRY(read_address(&url, is_jdbc, parsed, error));
    SP_TRY(sp_url_flag(parameters, COMPRESS_NAMES, &parsed->compress, error));
    SP_TRY(sp_mysql_read_session(arena, parsed, error));
    return sp_arena_check(arena, error);
}

splitplan_status sp_mysql_login_parse(sp_arena *arena, const splitplan_login *login,
                                      sp_mysql_login *parsed, splitplan_error *error)
{
    SP_TRY(read_url(arena, login, parsed, error));
    return sp_mysql_read_tls(parsed, error);
}

/* NULL for an option that is bare or empty. */
static const char *option(const sp_mysql_login *parsed, const char *names)
{
    const char *value = sp_settings_get(&parsed->options, names);
    return value && *value ? value : NULL;
}

static void fill_from_options(sp_mysql_login *parsed)
{
    parsed->user = first_of(parsed->user, option(parsed, "user"), NULL);
    parsed->password = option(parsed, "password");
    parsed->database = first_of(parsed->database, option(parsed, "database"), NULL);
    parsed->host = first_of(parsed->host, option(parsed, "host"), NULL);
    const char *port = option(parsed, "port");
    if (parsed->port == 0 && port)
        parsed->port = (unsigned)strtoul(port, NULL, 10);
    parsed->needs_tcp |= !parsed->socket && sp_is_one_of(option(parsed, "protocol"), "tcp");
    if (!parsed->needs_tcp && (!parsed->host || sp_is_one_of(parsed->host, "localhost")))
        parsed->socket = first_of(parsed->socket, option(parsed, "socket"), NULL);
}

splitplan_status sp_mysql_login_complete(sp_arena *arena, const splitplan_login *login,
                                         sp_mysql_login *parsed, splitplan_error *error)
{
    SP_TRY(read_url(arena, login, parsed, error));
    const char *file = sp_settings_get(&parsed->parameters, OPTION_FILE_NAMES);
    SP_TRY(sp_read_option_files(arena, file, &parsed->options, error));
    parsed->uses_options = !parsed->password;
    if (parsed->uses_options)
        fill_from_options(parsed);
    return sp_mysql_read_tls(parsed, error);
}

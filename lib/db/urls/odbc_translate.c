/* The translation of each kind of URL for ODBC. Oracle and SQL Server have files of their own. */
#include "db/urls/mysql.h"
#include "db/urls/odbc.h"

#include <string.h>

static splitplan_status translate_plain(const splitplan_login *login, sp_odbc_target *target,
                                        splitplan_error *error)
{
    SP_TRY(sp_settings_read(&target->settings, target->arena, sp_url_after(login->url, "odbc"),
                            error));
    if (sp_settings_get(&target->settings, "DSN|Driver|FileDSN"))
        return SPLITPLAN_OK;
    (void)sp_refuse(error, "the ODBC URL has neither DSN= nor Driver=");
    return sp_hint(error, "write odbc:DSN=NAME, or odbc:Driver={NAME};Server=HOST;...");
}

/* MySQL's own driver has modes, and MariaDB's has switches. */
static void set_mysql_tls(const sp_mysql_login *parsed, sp_odbc_target *target)
{
    static const char *const modes[] = {"DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA",
                                        "VERIFY_IDENTITY"};
    static const char *const details[SP_TLS_DETAIL_COUNT] = {
        "SSLCA",     "SSLCAPATH",     "SSLCERT",   "SSLKEY",     "SSLCRL",   "SSLCRLPATH",
        "TLSPEERFP", "TLSPEERFPLIST", "SSLCIPHER", "TLSVERSION", "TLSKEYPWD"};
    for (size_t i = 0; i < SP_TLS_DETAIL_COUNT; i++)
        sp_odbc_set(target, details[i], parsed->tls_details[i]);
    if (sp_mentions(sp_settings_get(&target->settings, "Driver"), "mysql|myodbc")) {
        sp_odbc_set(target, "SSLMODE", modes[parsed->tls]);
        sp_odbc_set(target, "tls-versions", parsed->tls_details[SP_TLS_VERSIONS]);
    } else {
        sp_odbc_set(target, "FORCETLS", parsed->tls > SP_TLS_DISABLED ? "1" : "0");
        /* On libmariadb 3.4 it checks the authority only together with the host's name. */
        const bool verifies = parsed->tls >= SP_TLS_VERIFY_CA ||
                              (parsed->tls == SP_TLS_REQUIRED && sp_mysql_has_authorities(parsed));
        sp_odbc_set(target, "SSLVERIFY", verifies ? "1" : "0");
    }
    target->needs_tls = parsed->tls >= SP_TLS_REQUIRED;
    target->prefers_tls = parsed->tls == SP_TLS_PREFERRED;
}

static splitplan_status translate_mysql(const splitplan_login *login, sp_odbc_target *target,
                                        splitplan_error *error)
{
    sp_mysql_login parsed;
    SP_TRY(sp_mysql_login_complete(target->arena, login, &parsed, error));
    SP_TRY(
        sp_odbc_set_driver(target, parsed.odbc_driver, "MariaDB|MySQL", SP_MYSQL_ODBC_HINT, error));
    const bool is_local = !parsed.host || strcmp(parsed.host, "localhost") == 0;
    sp_odbc_set(target, "Server", is_local && parsed.needs_tcp ? "127.0.0.1" : parsed.host);
    if (parsed.port > 0)
        sp_odbc_set(target, "Port", sp_arena_printf(target->arena, "%u", parsed.port));
    sp_odbc_set(target, "Socket", parsed.socket);
    sp_odbc_set(target, "Database", parsed.database);
    set_mysql_tls(&parsed, target);
    target->user = parsed.user;
    target->password = parsed.password;
    target->setup = parsed.setup;
    target->warning = parsed.warning;
    return SPLITPLAN_OK;
}

/* This driver does not understand braces, but takes a URI, in which anything can be escaped. */
static splitplan_status translate_sqlite(const splitplan_login *login, sp_odbc_target *target,
                                         splitplan_error *error)
{
    const char *name = NULL;
    SP_TRY(sp_sqlite_name(target->arena, login->url, &name, error));
    SP_TRY(sp_odbc_set_driver(target, NULL, "SQLite3", SP_SQLITE_ODBC_HINT, error));
    sp_odbc_set(target, "Database",
                strpbrk(name, ";{} ") ? sp_sqlite_uri(target->arena, name, ";{} ") : name);
    return SPLITPLAN_OK;
}

static const struct {
    const char *schemes;
    splitplan_status (*translate)(const splitplan_login *, sp_odbc_target *, splitplan_error *);
} translations[] = {
    {"odbc", translate_plain},
    {SP_MYSQL_SCHEMES, translate_mysql},
    {SP_SQLITE_SCHEMES, translate_sqlite},
    {SP_ORACLE_SCHEMES, sp_oracle_translate},
    {SP_SQLSERVER_SCHEMES, sp_sqlserver_translate},
};

splitplan_status sp_odbc_translate(const splitplan_login *login, sp_odbc_target *target,
                                   splitplan_error *error)
{
    for (size_t i = 0; i < SP_COUNT(translations); i++) {
        if (sp_url_after(login->url, translations[i].schemes))
            SP_TRY(translations[i].translate(login, target, error));
    }
    target->user = login->user ? login->user : target->user;
    target->password = login->password ? login->password : target->password;
    SP_TRY(sp_settings_check(&target->settings, error));
    return sp_arena_check(target->arena, error);
}

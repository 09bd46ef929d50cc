/* PostgreSQL's URLs, as libpq's keywords. */
#include "db/urls/url.h"

static const struct {
    const char *jdbc;
    const char *keyword;
} renamed[] = {
    {"service", "service"},
    {"host|PGHOST", "host"},
    {"port|PGPORT", "port"},
    {"dbname|PGDBNAME", "dbname"},
    {"user", "user"},
    {"password", "password"},
    {"options", "options"},
    {"ApplicationName", "application_name"},
    {"connectTimeout|loginTimeout", "connect_timeout"},
    {"kerberosServerName", "krbsrvname"},
    {"channelBinding", "channel_binding"},
    {"requireAuth", "require_auth"},
    {"sslcert", "sslcert"},
    {"sslkey", "sslkey"},
    {"sslpassword", "sslpassword"},
    {"sslrootcert", "sslrootcert"},
    {"sslNegotiation", "sslnegotiation"},
};

static const struct {
    const char *jdbc;
    const char *attribute;
} server_types[] = {
    {"any|preferPrimary", "any"},
    {"primary|master", "read-write"},
    {"secondary|slave", "read-only"},
    {"preferSecondary|preferSlave", "prefer-standby"},
};

static void set_addresses(sp_arena *arena, const sp_url *url, const char *default_host,
                          sp_settings *keywords)
{
    sp_buffer hosts = {0};
    sp_buffer ports = {0};
    for (size_t i = 0; i < url->address_count; i++) {
        const sp_address *address = &url->addresses[i];
        const char *comma = i > 0 ? "," : "";
        sp_buffer_printf(&hosts, "%s%s", comma, *address->host ? address->host : default_host);
        sp_buffer_printf(&ports, "%s%s", comma, address->port);
    }
    const char *host = sp_arena_take(arena, &hosts);
    const char *port = sp_arena_take(arena, &ports);
    sp_settings_set(keywords, "host", *host ? host : NULL);
    sp_settings_set(keywords, "port", *port ? port : NULL);
}

static splitplan_status set_jdbc_security(sp_arena *arena, const sp_settings *parameters,
                                          sp_settings *keywords, splitplan_error *error)
{
    SP_TRY(sp_url_refuse_other_security(parameters,
                                        "ssl|sslmode|sslcert|sslkey|sslpassword|sslrootcert|"
                                        "sslfactory|sslNegotiation|sslResponseTimeout",
                                        error));
    const char *factory = sp_settings_get(parameters, "sslfactory");
    const bool trusting = sp_is_one_of(factory, "org.postgresql.ssl.NonValidatingFactory");
    if (factory && !trusting &&
        !sp_is_one_of(factory,
                      "org.postgresql.ssl.LibPQFactory|org.postgresql.ssl.jdbc4.LibPQFactory")) {
        sp_url_refuse(parameters, "sslfactory", "names a Java class that cannot be used", error);
        return sp_hint(error, "use sslmode=verify-full and sslrootcert=FILE");
    }

    /* To the JDBC driver, unlike libpq, ssl=true means that the server is verified. */
    bool ssl = false;
    SP_TRY(sp_url_flag(parameters, "ssl", &ssl, error));
    if (ssl)
        sp_settings_set(keywords, "sslmode", trusting ? "require" : "verify-full");
    sp_settings_set(keywords, "sslmode",
                    sp_lower_case(arena, sp_settings_get(parameters, "sslmode")));

    const char *gss = sp_lower_case(arena, sp_settings_get(parameters, "gssEncMode"));
    sp_settings_set(keywords, "gssencmode", sp_is_one_of(gss, "allow") ? "prefer" : gss);
    return SPLITPLAN_OK;
}

static splitplan_status set_jdbc_parameters(sp_arena *arena, const sp_settings *parameters,
                                            sp_settings *keywords, splitplan_error *error)
{
    for (size_t i = 0; i < SP_COUNT(renamed); i++)
        sp_settings_set(keywords, renamed[i].keyword, sp_settings_get(parameters, renamed[i].jdbc));
    const char *type = sp_settings_get(parameters, "targetServerType");
    for (size_t i = 0; i < SP_COUNT(server_types); i++) {
        if (sp_is_one_of(type, server_types[i].jdbc))
            sp_settings_set(keywords, "target_session_attrs", server_types[i].attribute);
    }
    if (type && !sp_settings_get(keywords, "target_session_attrs"))
        return sp_url_refuse(parameters, "targetServerType",
                             "must be any, primary, secondary or preferSecondary", error);
    return set_jdbc_security(arena, parameters, keywords, error);
}

/* libpq's URLs have two older spellings of sslmode=require. */
static splitplan_status set_parameters(const sp_settings *parameters, sp_settings *keywords,
                                       splitplan_error *error)
{
    bool ssl = false;
    SP_TRY(sp_url_flag(parameters, "ssl|requiressl", &ssl, error));
    if (ssl)
        sp_settings_set(keywords, "sslmode", "require");
    for (size_t i = 0; i < parameters->count; i++)
        sp_settings_set(keywords, parameters->items[i].name, parameters->items[i].value);
    sp_settings_remove(keywords, "ssl|requiressl");
    return SPLITPLAN_OK;
}

splitplan_status sp_postgres_keywords(sp_arena *arena, const splitplan_login *login,
                                      sp_settings *keywords, splitplan_error *error)
{
    const bool is_jdbc = sp_url_after(login->url, "jdbc") != NULL;
    sp_url url;
    SP_TRY(sp_url_parse(arena, sp_url_after(login->url, SP_POSTGRES_SCHEMES),
                        is_jdbc ? SP_URL_FORM : SP_URL_PERCENT, &url, error));

    *keywords = (sp_settings){0};
    const bool means_localhost = is_jdbc && !sp_settings_get(&url.parameters, "service");
    set_addresses(arena, &url, means_localhost ? "localhost" : "", keywords);
    sp_settings_set(keywords, "dbname", url.database);
    sp_settings_set(keywords, "user", url.user);
    SP_TRY(is_jdbc ? set_jdbc_parameters(arena, &url.parameters, keywords, error)
                   : set_parameters(&url.parameters, keywords, error));
    sp_settings_default(keywords, "password", url.password);
    sp_settings_set(keywords, "user", login->user);
    sp_settings_set(keywords, "password", login->password);
    SP_TRY(sp_settings_check(keywords, error));
    return sp_arena_check(arena, error);
}

const char *sp_postgres_search_path(sp_arena *arena, const char *url)
{
    const char *rest = url ? sp_url_after(url, "jdbc:postgresql") : NULL;
    sp_url parsed;
    splitplan_error ignored;
    if (!rest || sp_url_parse(arena, rest, SP_URL_FORM, &parsed, &ignored) != SPLITPLAN_OK)
        return NULL;
    return sp_settings_get(&parsed.parameters, "currentSchema");
}

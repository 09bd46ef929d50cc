/* The TLS settings of a MySQL or MariaDB login, in the words of each client. */
#include "db/urls/mysql.h"

#include <string.h>

#define MODE_NAMES "ssl-mode|ssl_mode|sslMode"
#define SWITCH_NAMES "ssl|useSSL"
#define REQUIRE_NAMES "requireSSL|ssl-enforce|tls-enforce"
#define CHAIN_NAMES "verifyServerCertificate|ssl_verify_cert"
#define VERIFY_NAMES CHAIN_NAMES "|ssl-verify-server-cert|tls-verify-peer"
#define IDENTITY_NAMES "ssl_verify_identity|ssl_check_hostname"

/* In the order of sp_tls_detail. */
static const char *const detail_names[SP_TLS_DETAIL_COUNT] = {
    "ssl-ca|ssl_ca|tls-ca|serverSslCert",
    "ssl-capath|ssl_capath|tls-capath",
    "ssl-cert|ssl_cert|tls-cert",
    "ssl-key|ssl_key|tls-key",
    "ssl-crl|ssl_crl|tls-crl",
    "ssl-crlpath|ssl_crlpath|tls-crlpath",
    "ssl-fp|tls-fp",
    "ssl-fplist|ssl-fp-list|tls-fplist",
    "ssl-cipher|ssl_cipher|tls-cipher",
    "tls-version|tls_version|tlsVersions|enabledTLSProtocols|enabledSslProtocolSuites",
    "ssl-passphrase|tls-passphrase",
};

/* In the order of sp_tls_mode. */
static const char *const mode_names[] = {"disabled|disable", "preferred|prefer",
                                         "required|require|trust", "verify_ca|verify-ca",
                                         "verify_identity|verify-identity|verify-full"};

bool sp_mysql_is_tls_parameter(const char *name)
{
    /* The password in a URL is hidden from messages, but a key's passphrase would not be. */
    for (size_t i = 0; i < SP_TLS_PASSPHRASE; i++) {
        if (sp_is_one_of(name, detail_names[i]))
            return true;
    }
    return sp_is_one_of(name, MODE_NAMES
                        "|" SWITCH_NAMES "|" REQUIRE_NAMES "|" VERIFY_NAMES "|" IDENTITY_NAMES
                        "|ssl_disabled|trustServerCertificate|disableSslHostnameVerification");
}

/* Derives the mode from the switches that clients had before there were modes. */
static splitplan_status mode_from_switches(const sp_settings *parameters, bool verifies_by_default,
                                           sp_tls_mode *mode, splitplan_error *error)
{
    bool use = false;
    bool require = false;
    bool verify = false;
    bool trust = !verifies_by_default;
    bool any_name = false;
    bool identify = false;
    bool disable = false;
    SP_TRY(sp_url_flag(parameters, SWITCH_NAMES, &use, error));
    SP_TRY(sp_url_flag(parameters, REQUIRE_NAMES, &require, error));
    SP_TRY(sp_url_flag(parameters, VERIFY_NAMES, &verify, error));
    SP_TRY(sp_url_flag(parameters, "trustServerCertificate", &trust, error));
    SP_TRY(sp_url_flag(parameters, "disableSslHostnameVerification", &any_name, error));
    SP_TRY(sp_url_flag(parameters, IDENTITY_NAMES, &identify, error));
    SP_TRY(sp_url_flag(parameters, "ssl_disabled", &disable, error));

    if (disable || (!use && !require && sp_settings_get(parameters, SWITCH_NAMES)))
        *mode = SP_TLS_DISABLED;
    else if (identify)
        *mode = SP_TLS_VERIFY_IDENTITY;
    else if (verify || ((use || require) && !trust))
        *mode = any_name || sp_settings_get(parameters, CHAIN_NAMES) ? SP_TLS_VERIFY_CA
                                                                     : SP_TLS_VERIFY_IDENTITY;
    else if (use || require)
        *mode = SP_TLS_REQUIRED;
    return SPLITPLAN_OK;
}

/* Adds what one source of settings says. Any of its first `implying` details asks for TLS. */
static splitplan_status read_source(const sp_settings *settings, size_t implying,
                                    bool verifies_by_default, sp_mysql_login *parsed,
                                    splitplan_error *error)
{
    for (size_t i = 0; i < SP_TLS_DETAIL_COUNT; i++) {
        const char *value = sp_settings_text(settings, detail_names[i]);
        if (value)
            parsed->tls_details[i] = value;
        if (value && i < implying)
            parsed->tls = SP_TLS_REQUIRED;
    }
    SP_TRY(mode_from_switches(settings, verifies_by_default, &parsed->tls, error));
    const char *name = sp_settings_get(settings, MODE_NAMES);
    for (size_t i = 0; i < SP_COUNT(mode_names); i++) {
        if (sp_is_one_of(name, mode_names[i]))
            parsed->tls = (sp_tls_mode)i;
    }
    if (!name || sp_is_one_of(name, mode_names[parsed->tls]))
        return SPLITPLAN_OK;
    return sp_refuse(error, "the TLS mode must be disabled, preferred, required, verify_ca or "
                            "verify_identity");
}

splitplan_status sp_mysql_read_tls(sp_mysql_login *parsed, splitplan_error *error)
{
    const bool is_local = !parsed->host || sp_is_one_of(parsed->host, "localhost|127.0.0.1|::1");
    parsed->tls = is_local ? SP_TLS_DISABLED : SP_TLS_PREFERRED;
    if (read_source(&parsed->options, SP_TLS_CIPHERS, false, parsed, error) != SPLITPLAN_OK)
        return sp_refuse(
            error, "an option file such as ~/.my.cnf has a TLS mode or switch that is not known");
    const sp_tls_mode of_files = parsed->tls;
    SP_TRY(read_source(&parsed->parameters, SP_TLS_DETAIL_COUNT, parsed->verifies_by_default,
                       parsed, error));

    /* Only a mode that the URL names, or its switching TLS off, weakens that of the files. */
    if (parsed->tls != SP_TLS_DISABLED && parsed->tls < of_files &&
        !sp_settings_get(&parsed->parameters, MODE_NAMES))
        parsed->tls = of_files;
    /* The system's authorities vouch for anyone, so they are trusted only with the host's name. */
    if (parsed->tls == SP_TLS_VERIFY_CA && !sp_mysql_has_authorities(parsed))
        parsed->tls = SP_TLS_VERIFY_IDENTITY;
    if (parsed->tls == SP_TLS_DISABLED)
        memset((void *)parsed->tls_details, 0, sizeof parsed->tls_details);

    /* The library allows every version if it knows none of those named. */
    const char *versions = parsed->tls_details[SP_TLS_VERSIONS];
    if (!versions || strstr(versions, "TLSv1.1") || strstr(versions, "TLSv1.2") ||
        strstr(versions, "TLSv1.3"))
        return SPLITPLAN_OK;
    return sp_refuse(error, "the TLS versions must be such as TLSv1.2,TLSv1.3");
}

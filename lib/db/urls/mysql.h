/* A login to MySQL or MariaDB, and the parts that read it from a URL and from option files. */
#ifndef SP_DB_URLS_MYSQL_H
#define SP_DB_URLS_MYSQL_H

#include "db/urls/url.h"

typedef enum sp_tls_mode {
    SP_TLS_DISABLED,
    SP_TLS_PREFERRED,
    SP_TLS_REQUIRED,
    SP_TLS_VERIFY_CA, /* only with a file or directory of authorities */
    SP_TLS_VERIFY_IDENTITY
} sp_tls_mode;

typedef enum sp_tls_detail {
    SP_TLS_CA,
    SP_TLS_CA_PATH,
    SP_TLS_CERTIFICATE,
    SP_TLS_KEY,
    SP_TLS_CRL,
    SP_TLS_CRL_PATH,
    SP_TLS_FINGERPRINT,
    SP_TLS_FINGERPRINTS,
    SP_TLS_CIPHERS, /* from here on, they only say how TLS is used if it is */
    SP_TLS_VERSIONS,
    SP_TLS_PASSPHRASE,
    SP_TLS_DETAIL_COUNT
} sp_tls_detail;

/* A login in its parts. What the URL leaves open is NULL or 0. */
typedef struct sp_mysql_login {
    const char *host;
    unsigned port;
    const char *socket;
    bool needs_tcp; /* even to "localhost" */
    const char *user;
    const char *password;
    const char *database;
    bool verifies_by_default; /* TLS means verified TLS, as it does to MariaDB's JDBC driver */
    sp_tls_mode tls;
    const char *tls_details[SP_TLS_DETAIL_COUNT];
    bool compress;
    unsigned connect_seconds;
    const char *setup; /* a SET statement to start with */
    const char *zone; /* the time_zone that the URL forces on the session, for the dialect to set */
    const char *odbc_driver;
    sp_settings parameters; /* all of the URL's */
    sp_settings options;    /* all of the option files' */
    bool uses_options;      /* they count for more than TLS, as no password was given */
    const char *warning;    /* about parameters that are ignored */
} sp_mysql_login;

static inline bool sp_mysql_has_authorities(const sp_mysql_login *login)
{
    return login->tls_details[SP_TLS_CA] || login->tls_details[SP_TLS_CA_PATH];
}

/* Reads what the URL alone says. */
splitplan_status sp_mysql_login_parse(sp_arena *arena, const splitplan_login *login,
                                      sp_mysql_login *parsed, splitplan_error *error);

/* Reads the URL, and what the option files add to it. */
splitplan_status sp_mysql_login_complete(sp_arena *arena, const splitplan_login *login,
                                         sp_mysql_login *parsed, splitplan_error *error);

/* mysql_tls.c */

bool sp_mysql_is_tls_parameter(const char *name);

/* Sets `tls` and `tls_details` afresh, from the options and then the parameters. */
splitplan_status sp_mysql_read_tls(sp_mysql_login *parsed, splitplan_error *error);

/* option_files.c */

/*
 * Adds the options for clients in `path`, which must exist, or in the usual files if that is NULL.
 * Later ones win. Names have hyphens, and a bare one has no text.
 */
splitplan_status sp_read_option_files(sp_arena *arena, const char *path, sp_settings *options,
                                      splitplan_error *error);

#endif

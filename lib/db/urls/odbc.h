/* Any URL that ODBC can serve, as the settings of a connection string. */
#ifndef SP_DB_URLS_ODBC_H
#define SP_DB_URLS_ODBC_H

#include "db/urls/url.h"

#define SP_ODBC_SCHEMES \
    "odbc|" SP_MYSQL_SCHEMES "|" SP_SQLITE_SCHEMES "|" SP_ORACLE_SCHEMES "|" SP_SQLSERVER_SCHEMES

/* A connection string in the making. Zero-initialise it, and set the first two fields. */
typedef struct sp_odbc_target {
    sp_arena *arena;
    const sp_settings *installed; /* the names of the system's drivers */

    sp_settings settings; /* with any braces that they need */
    const char *user;     /* NULL, or to go in place of the settings' own; without braces */
    const char *password;
    const char *setup;   /* NULL, or a statement to start with */
    const char *warning; /* NULL, or what the user should hear of the URL */
    bool needs_tls;      /* on MySQL or MariaDB */
    bool prefers_tls;    /* the settings ask for it, but the login may go on without */
} sp_odbc_target;

splitplan_status sp_odbc_translate(const splitplan_login *login, sp_odbc_target *target,
                                   splitplan_error *error);

/* What each database's translation builds on. */

/* Sets a value, in braces if it needs them. A NULL value changes nothing. */
void sp_odbc_set(sp_odbc_target *target, const char *name, const char *value);

/*
 * Sets Driver to `named`, or if that is NULL to the newest installed one whose name mentions the
 * earliest of "a|b|c". `hint` says how to install one.
 */
splitplan_status sp_odbc_set_driver(sp_odbc_target *target, const char *named, const char *wanted,
                                    const char *hint, splitplan_error *error);

splitplan_status sp_oracle_translate(const splitplan_login *login, sp_odbc_target *target,
                                     splitplan_error *error);
splitplan_status sp_sqlserver_translate(const splitplan_login *login, sp_odbc_target *target,
                                        splitplan_error *error);

#define SP_MYSQL_ODBC_HINT "install odbc-mariadb"
#define SP_SQLITE_ODBC_HINT "install libsqliteodbc"
#define SP_ORACLE_ODBC_HINT \
    "install Oracle Instant Client's Basic and ODBC packages, and run its odbc_update_ini.sh"
#define SP_SQLSERVER_ODBC_HINT "install Microsoft's msodbcsql18, or tdsodbc"

#endif

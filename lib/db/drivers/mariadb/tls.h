/*
 * Makes libmariadb meet a login's TLS settings before it sends a password, or a scramble of one.
 *
 * The library has one switch, to verify the server. While it is off, the library goes on without
 * TLS if the server has none, and since 3.4 ignores the authorities that it was given. While it is
 * on, 3.3 also demands the host's name. 3.4 then checks less on a local address, and tries the
 * password on a certificate that signed itself. So each version is held to the settings in its own
 * way.
 */
#ifndef SP_DB_DRIVERS_MARIADB_TLS_H
#define SP_DB_DRIVERS_MARIADB_TLS_H

#include "db/urls/mysql.h"

#include <mysql.h>

/* Set `login`. It stays where it is until the login is over. */
typedef struct sp_mariadb_tls {
    const sp_mysql_login *login;
    const char *refusal; /* static; why the server's certificate was refused, or NULL */
} sp_mariadb_tls;

/* Before the login. */
splitplan_status sp_mariadb_demand_tls(MYSQL *mysql, sp_mariadb_tls *tls, splitplan_error *error);

#endif

/* The parts of the driver that uses libmariadb. */
#ifndef SP_DB_DRIVERS_MARIADB_MARIADB_H
#define SP_DB_DRIVERS_MARIADB_MARIADB_H

#include "db/drivers/transport.h"
#include "db/urls/mysql.h"

#include <mysql.h>

/* Logs in, and takes the lock of `kill`. The login's `cancel` ends the wait. */
splitplan_status sp_mariadb_open(const splitplan_login *login, const sp_mysql_kill *kill,
                                 MYSQL **mysql, splitplan_error *error);

/* Stops that connection's query, as far as that can be done in SP_STOP_SECONDS. */
void sp_mariadb_kill_query(const splitplan_login *login, const sp_mysql_kill *kill);

/* Fails with the connection's last failure. */
splitplan_status sp_mariadb_failure(MYSQL *mysql, splitplan_error *error);

/* Describes a column of a result. Its text is in `arena`, which the caller checks. */
splitplan_column sp_mariadb_column(sp_arena *arena, const MYSQL_FIELD *field);

/* The TLS check of one login. Set `login`, and keep the struct in place until that is over. */
typedef struct sp_mariadb_tls {
    const sp_mysql_login *login;
    const char *refusal; /* static; why the server's certificate was refused, or NULL */
} sp_mariadb_tls;

/* Applies the TLS settings, before the login. */
splitplan_status sp_mariadb_demand_tls(MYSQL *mysql, sp_mariadb_tls *tls, splitplan_error *error);

#endif

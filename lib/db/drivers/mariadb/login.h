/* Logging in with libmariadb. */
#ifndef SP_DB_DRIVERS_MARIADB_LOGIN_H
#define SP_DB_DRIVERS_MARIADB_LOGIN_H

#include "db/drivers/mysql/mark.h"
#include "db/drivers/transport.h"

#include <mysql.h>

/* A cancel ends the wait. */
splitplan_status sp_mariadb_open(const splitplan_login *login, const sp_mysql_mark *mark,
                                 MYSQL **mysql, splitplan_error *error);

/* Stops the marked connection's query, as far as that can be done in SP_STOP_SECONDS. */
void sp_mariadb_kill_query(const splitplan_login *login, const sp_mysql_mark *mark);

/* The connection's last failure. */
splitplan_status sp_mariadb_failure(MYSQL *mysql, splitplan_error *error);

#endif

/* The URLs of MySQL and MariaDB, for whichever driver serves them. */
#ifndef SP_DB_URLS_MYSQL_H
#define SP_DB_URLS_MYSQL_H

#include "db/urls/mysql_login.h"

#define SP_MYSQL_SCHEMES "mysql|mariadb|jdbc:mysql|jdbc:mariadb"

/* Reads what the URL alone says. */
splitplan_status sp_mysql_login_parse(sp_arena *arena, const splitplan_login *login,
                                      sp_mysql_login *parsed, splitplan_error *error);

/* Likewise, with what the option files add. */
splitplan_status sp_mysql_login_complete(sp_arena *arena, const splitplan_login *login,
                                         sp_mysql_login *parsed, splitplan_error *error);

#endif

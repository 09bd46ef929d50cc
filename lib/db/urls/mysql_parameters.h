/* What the parameters of a MySQL or MariaDB URL mean. */
#ifndef SP_DB_URLS_MYSQL_PARAMETERS_H
#define SP_DB_URLS_MYSQL_PARAMETERS_H

#include "db/urls/mysql.h"

bool sp_mysql_is_tls_parameter(const char *name);

/* Sets `tls` and `tls_details`. To MariaDB's JDBC driver, TLS means verified TLS by default. */
splitplan_status sp_mysql_read_tls(bool verifies_by_default, sp_mysql_login *parsed,
                                   splitplan_error *error);

/* Whether it is known to bear on the session's values, or known not to. */
bool sp_mysql_is_session_parameter(const char *name);

/* Sets `setup` and `zone`, and refuses a parameter that would change values in a way that is not
 * honoured. */
splitplan_status sp_mysql_read_session(sp_arena *arena, sp_mysql_login *parsed,
                                       splitplan_error *error);

#endif

/*
 * MySQL and MariaDB cut a value short, replace it by NULL or end a result early with no more than a
 * warning. So the warnings are read after each query, and only those known to be harmless pass.
 */
#ifndef SP_DB_DIALECTS_MYSQL_WARNINGS_H
#define SP_DB_DIALECTS_MYSQL_WARNINGS_H

#include "db/connection.h"

/* Sets `check_warnings`, if the connection's server is MySQL or MariaDB. */
void sp_mysql_heed_warnings(sp_connection *connection);

#endif

/* From a URL to an open connection, with the settings that its driver needs. */
#ifndef SP_DB_DRIVERS_ODBC_LOGIN_H
#define SP_DB_DRIVERS_ODBC_LOGIN_H

#include "db/drivers/odbc/connection.h"

/* How to log in again. */
typedef struct sp_odbc_address {
    const char *connection_string;
    const char *verifying; /* NULL, or one to try first, which shows that the server has TLS */
    const char *excused;   /* "a|b": in the failures of that one after which the other is tried */
} sp_odbc_address;

/*
 * Logs in, or takes the host's connection, and describes the server. The results are in `arena`.
 * A host's connection gets no address.
 */
splitplan_status sp_odbc_open(sp_odbc_connection *odbc, sp_arena *arena,
                              const splitplan_login *login, sp_odbc_address *address,
                              splitplan_server *server, splitplan_error *error);

/* Connects a connection whose handles are allocated. */
splitplan_status sp_odbc_reach(sp_odbc_connection *odbc, const sp_odbc_address *address,
                               unsigned seconds, splitplan_error *error);

#endif

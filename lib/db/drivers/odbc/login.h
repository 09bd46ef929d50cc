/* From a URL to an open link, with the settings that its driver needs. */
#ifndef SP_DB_DRIVERS_ODBC_LOGIN_H
#define SP_DB_DRIVERS_ODBC_LOGIN_H

#include "db/drivers/odbc/link.h"

/* How to log in again. */
typedef struct sp_odbc_address {
    const char *connection_string;
    const char *verifying; /* NULL, or one to try first, which shows that the server has TLS */
    const char *excused;   /* "a|b": in the failures of that one after which the other is tried */
} sp_odbc_address;

/* Its results are in `arena`. It sets the server's `warning` and `file`. */
splitplan_status sp_odbc_log_in(sp_odbc_link *link, sp_arena *arena, const splitplan_login *login,
                                sp_odbc_address *address, splitplan_server *server,
                                splitplan_error *error);

/* Connects a link whose handles are allocated. */
splitplan_status sp_odbc_reach(sp_odbc_link *link, const sp_odbc_address *address, unsigned seconds,
                               splitplan_error *error);

#endif

/*
 * What an ODBC call reported. A return code alone proves nothing: once some rows of a block have
 * come, a driver gives a server's error as SQL_SUCCESS_WITH_INFO, and then reports no more rows. So
 * every diagnostic record is read, and a call fails unless each is known to be harmless.
 */
#ifndef SP_DB_DRIVERS_ODBC_DIAGNOSTICS_H
#define SP_DB_DRIVERS_ODBC_DIAGNOSTICS_H

#include "db/drivers/odbc/link.h"

/* Turns the result of a call on the link's statement into a status. SQL_NO_DATA may pass. */
splitplan_status sp_odbc_check(const sp_odbc_link *link, SQLRETURN result, splitplan_error *error);

/* Likewise, for a call that fills buffers. The caller answers for a buffer that `*was_short`. */
splitplan_status sp_odbc_check_filled(const sp_odbc_link *link, SQLRETURN result, bool *was_short,
                                      splitplan_error *error);

/* Why a call on the link's connection failed. */
splitplan_status sp_odbc_connection_failure(const sp_odbc_link *link, splitplan_error *error);

#endif

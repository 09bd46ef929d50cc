/* From the options to an open connection: chooses the driver, and translates the URL for it. */
#ifndef SP_DB_CONNECT_H
#define SP_DB_CONNECT_H

#include "db/connection.h"

splitplan_status sp_connect(const sp_config *config, splitplan_cancel *cancel,
                            sp_connection **connection, splitplan_error *error);

/* Whether the values of its batches are copies that were made for us, and so may be overwritten. */
bool sp_lends_copies(const sp_connection *connection);

#endif

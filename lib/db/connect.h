/* From a configuration to an open connection: chooses the driver, and then the dialect. */
#ifndef SP_DB_CONNECT_H
#define SP_DB_CONNECT_H

#include "db/dialects/dialect.h"

/*
 * Logs in, chooses the dialect and applies its settings. `config` and `hooks` must outlive the
 * connection and its clones. `cancel`, which may be NULL, stops the login and every later call.
 */
splitplan_status sp_connect(const sp_connection_config *config, const sp_hooks *hooks,
                            splitplan_cancel *cancel, sp_connection **connection,
                            splitplan_error *error);

/* The two halves of sp_connect. Between them the connection has no dialect. */
splitplan_status sp_connect_unprepared(const sp_connection_config *config, const sp_hooks *hooks,
                                       splitplan_cancel *cancel, sp_connection **connection,
                                       splitplan_error *error);
splitplan_status sp_connection_prepare(sp_connection *connection, splitplan_error *error);

/* Whether the values of its batches are copies that were made for us, and so may be overwritten. */
bool sp_lends_copies(const sp_connection *connection);

#endif

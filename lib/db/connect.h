/* From the options to an open connection: chooses the driver, and translates the URL for it. */
#ifndef SP_DB_CONNECT_H
#define SP_DB_CONNECT_H

#include "db/dialects/registry.h"

/*
 * Logs in, chooses the dialect and applies its settings. `config` and `hooks` must outlive the
 * connection and its clones. `cancel`, which may be NULL, stops the login and every later call.
 */
splitplan_status sp_connect(const sp_connection_config *config, const sp_hooks *hooks,
                            splitplan_cancel *cancel, sp_connection **connection,
                            splitplan_error *error);

/* The first half of sp_connect: the connection has no dialect until sp_connection_prepare. */
splitplan_status sp_connect_unprepared(const sp_connection_config *config, const sp_hooks *hooks,
                                       splitplan_cancel *cancel, sp_connection **connection,
                                       splitplan_error *error);

/* TEMPORARY */
static inline splitplan_status sp_old_connect(const sp_config *config, splitplan_cancel *cancel,
                                              sp_connection **connection, splitplan_error *error)
{
    SP_TRY(sp_connect_unprepared(&config->connection, &config->hooks, cancel, connection, error));
    (*connection)->config = config;
    return SPLITPLAN_OK;
}
#define SP_SIXTH(a, b, c, d, e, f, ...) f
#define sp_connect(...) SP_SIXTH(__VA_ARGS__, (sp_connect), sp_old_connect, 0)(__VA_ARGS__)

/* Whether the values of its batches are copies that were made for us, and so may be overwritten. */
bool sp_lends_copies(const sp_connection *connection);

#endif

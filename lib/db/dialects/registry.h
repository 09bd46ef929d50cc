/* The table of dialects. */
#ifndef SP_DB_DIALECTS_REGISTRY_H
#define SP_DB_DIALECTS_REGISTRY_H

#include "db/dialects/dialect.h"

/* Finds the dialect with this name, or that serves this product. */
splitplan_status sp_dialect_named(const char *name, const sp_dialect **dialect,
                                  splitplan_error *error);

/* Chooses the dialect of a connection that has just logged in, and applies its settings. */
splitplan_status sp_connection_prepare(sp_connection *connection, splitplan_error *error);

#endif

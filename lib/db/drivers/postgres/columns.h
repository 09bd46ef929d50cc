/* The columns of a result. */
#ifndef SP_DB_DRIVERS_POSTGRES_COLUMNS_H
#define SP_DB_DRIVERS_POSTGRES_COLUMNS_H

#include "db/drivers/postgres/link.h"

/* Fills in PQnfields(result) columns. It asks the server for the names of unusual types. */
splitplan_status sp_pg_columns(sp_pg_link *link, sp_arena *arena, const PGresult *result,
                               splitplan_column *columns, splitplan_error *error);

#endif

/* The columns of a result. */
#ifndef SP_DB_DRIVERS_MARIADB_COLUMNS_H
#define SP_DB_DRIVERS_MARIADB_COLUMNS_H

#include "base/arena.h"

#include <mysql.h>
#include <splitplan/batch.h>

/* Its text is in `arena`, which the caller checks. */
splitplan_column sp_mariadb_column(sp_arena *arena, const MYSQL_FIELD *field);

#endif

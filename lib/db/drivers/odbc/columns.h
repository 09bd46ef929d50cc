/* The columns of the result that a link's statement has open. */
#ifndef SP_DB_DRIVERS_ODBC_COLUMNS_H
#define SP_DB_DRIVERS_ODBC_COLUMNS_H

#include "db/drivers/odbc/link.h"

splitplan_status sp_odbc_describe(sp_odbc_link *link, sp_arena *arena,
                                  const splitplan_column **columns, size_t *count,
                                  splitplan_error *error);

/* How to fetch a column. */
typedef struct sp_odbc_shape {
    bool is_binary;
    size_t longest; /* bytes that no value exceeds, or 0 if there is no such promise */
} sp_odbc_shape;

splitplan_status sp_odbc_shape_of(sp_odbc_link *link, size_t index, sp_odbc_shape *shape,
                                  splitplan_error *error);

#endif

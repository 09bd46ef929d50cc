/* One query's rows, through a cursor of our own where the driver cannot stream safely. */
#ifndef SP_DB_DRIVERS_ODBC_RESULT_H
#define SP_DB_DRIVERS_ODBC_RESULT_H

#include "db/drivers/odbc/reader.h"

/* Zero-initialise it. */
typedef struct sp_odbc_result {
    sp_odbc_reader reader;
    bool has_cursor;
    size_t page_rows; /* asked of the cursor */
    size_t rows_seen; /* in this page */
    size_t bytes_seen;
} sp_odbc_result;

/* Whatever the outcome, sp_odbc_result_close follows. */
splitplan_status sp_odbc_result_open(sp_odbc_result *result, sp_odbc_connection *odbc,
                                     const char *sql, bool bulk, splitplan_error *error);

splitplan_status sp_odbc_result_next(sp_odbc_result *result, sp_odbc_connection *odbc,
                                     sp_batcher *batcher, splitplan_error *error);

void sp_odbc_result_close(sp_odbc_result *result, sp_odbc_connection *odbc);

#endif

/* One query's rows, through a cursor of our own where the driver cannot stream safely. */
#ifndef SP_DB_DRIVERS_ODBC_RESULT_H
#define SP_DB_DRIVERS_ODBC_RESULT_H

#include "db/drivers/batcher.h"
#include "db/drivers/odbc/connection.h"

/* Reads the rows that a statement has open. Zero-initialise it. */
typedef struct sp_odbc_reader {
    sp_arena arena;
    struct sp_odbc_binding *bindings;
    size_t column_count;
    size_t block_rows;
    SQLUSMALLINT *statuses; /* NULL if rows come one at a time */
    SQLULEN fetched;        /* rows in the block */
    size_t next;
    bool ended;
    bool measures; /* set before opening, if values may be huge: each is measured, and then read */
} sp_odbc_reader;

/* Binds the columns. The reader then stays where it is until it is closed. */
splitplan_status sp_odbc_reader_open(sp_odbc_reader *reader, sp_odbc_connection *odbc,
                                     splitplan_error *error);

/* Adds rows until the batch is full or the result has `ended`. */
splitplan_status sp_odbc_reader_read(sp_odbc_reader *reader, sp_odbc_connection *odbc,
                                     sp_batcher *batcher, splitplan_error *error);

/* Closes the reader, and the statement's result. */
void sp_odbc_reader_close(sp_odbc_reader *reader, sp_odbc_connection *odbc);

/* A whole result, which a cursor gives in pages. Zero-initialise it. */
typedef struct sp_odbc_result {
    sp_odbc_reader reader;
    bool has_cursor;
    size_t page_rows; /* asked of the cursor */
    size_t rows_seen; /* in this page */
    size_t bytes_seen;
} sp_odbc_result;

/* Starts a query. Whatever the outcome, sp_odbc_result_close must follow. */
splitplan_status sp_odbc_result_open(sp_odbc_result *result, sp_odbc_connection *odbc,
                                     const char *sql, bool bulk, splitplan_error *error);

splitplan_status sp_odbc_result_next(sp_odbc_result *result, sp_odbc_connection *odbc,
                                     sp_batcher *batcher, splitplan_error *error);

void sp_odbc_result_close(sp_odbc_result *result, sp_odbc_connection *odbc);

#endif

/* The rows of the result that a connection's statement has open. */
#ifndef SP_DB_DRIVERS_ODBC_READER_H
#define SP_DB_DRIVERS_ODBC_READER_H

#include "db/drivers/batcher.h"
#include "db/drivers/odbc/connection.h"

/* Zero-initialise it. */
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

/* Closes the result too. */
void sp_odbc_reader_close(sp_odbc_reader *reader, sp_odbc_connection *odbc);

#endif

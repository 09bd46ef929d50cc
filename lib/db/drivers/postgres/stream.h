/* A large result, read through COPY. */
#ifndef SP_DB_DRIVERS_POSTGRES_STREAM_H
#define SP_DB_DRIVERS_POSTGRES_STREAM_H

#include "db/drivers/batcher.h"
#include "db/drivers/postgres/connection.h"

/* Zero-initialise it once for a connection. */
typedef struct sp_pg_stream {
    size_t column_count;
    uint64_t rows;
    uint64_t bytes;
    uint64_t bytes_at_last_read;
    size_t last_waiting;
    size_t largest_read; /* libpq's buffer is known to hold this much */
    bool ended;
} sp_pg_stream;

splitplan_status sp_pg_stream_start(sp_pg_stream *stream, sp_pg_connection *pg, const char *select,
                                    splitplan_error *error);

/* Fills `batcher`. It has no rows once the server has confirmed the result and its size. */
splitplan_status sp_pg_stream_next(sp_pg_stream *stream, sp_pg_connection *pg, sp_batcher *batcher,
                                   splitplan_error *error);

#endif

/* What a executor's calling thread and its workers share. */
#ifndef SP_EXEC_WORKER_H
#define SP_EXEC_WORKER_H

#include "exec/executor.h"

#include <pthread.h>

typedef struct sp_worker {
    struct sp_executor *executor;
    size_t index;
    pthread_t thread;
    bool has_thread;
    sp_router *router;
    sp_connection *connection;
    sp_buffer sql;
    sp_chunk chunk;
    uint64_t held_bytes;
    unsigned attempts; /* to replace its connection, since it last kept a chunk */
    bool confirms;     /* its work is to confirm the snapshot, and not to read a chunk */
    bool is_busy;      /* under the lock: it may be waiting for the server */
} sp_worker;

typedef struct sp_executor {
    const sp_exec_request *request;
    sp_pool *pool;
    sp_router_config round;
    splitplan_progress progress;

    pthread_mutex_t lock; /* over all that follows */
    pthread_cond_t changed;
    sp_queue *queue;
    sp_exec_stats *stats;
    size_t spare_seats; /* worker 0 always has one, since the survey was made in its transaction */
    size_t running;
    size_t connected;
    size_t confirmed;   /* the splits that had finished when the snapshot was last confirmed */
    bool is_confirming; /* one worker at a time does that */
    bool *timed_out;    /* for each range: a query that began there has outlasted the timeout */
    splitplan_error failure; /* the first */
    splitplan_error loss;    /* the latest */

    size_t worker_count;
    sp_worker workers[];
} sp_executor;

/* A thread's body. Its argument is an sp_worker. */
void *sp_worker_main(void *context);

/* Records the first failure, which ends the executor. Takes the lock. */
void sp_executor_fail(sp_executor *executor, splitplan_status status, const splitplan_error *error);

/* With the lock: whether every range has been read and, if the orders say so, confirmed. */
bool sp_executor_is_complete(const sp_executor *executor);

/* With the lock: waits until something changes, or for this long. */
void sp_executor_wait(sp_executor *executor, double seconds);

#endif

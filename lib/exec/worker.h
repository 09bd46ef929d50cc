/* What an executor's calling thread and its workers share. */
#ifndef SP_EXEC_WORKER_H
#define SP_EXEC_WORKER_H

#include "db/session.h"
#include "exec/router.h"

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
    bool checks;       /* its work is to check the snapshot, and not to read a chunk */
    bool is_busy;      /* under the lock: it may be waiting for the server */
} sp_worker;

typedef struct sp_executor {
    const sp_exec_request *request;
    sp_session *session;
    sp_pool *pool;
    size_t planning_slot; /* always reads, since the plan was made in its transaction */
    bool checks_splits;   /* the request asks for it, and the dialect has a check */
    splitplan_progress progress;

    pthread_mutex_t lock; /* over all that follows */
    pthread_cond_t changed;
    sp_queue *queue;
    sp_exec_stats *stats;
    size_t spare_connections; /* how many more may read, beside the planning slot */
    size_t running;
    size_t connected;
    size_t checked_splits; /* the splits that had finished when the snapshot was last checked */
    bool is_checking;      /* one worker at a time does that */
    bool *timed_out;       /* for each range: a query that began there has outlasted the timeout */
    splitplan_error failure; /* the first */
    splitplan_error loss;    /* the latest */

    size_t worker_count;
    sp_worker workers[];
} sp_executor;

/* The body of a worker's thread. Its argument is the sp_worker. */
void *sp_worker_main(void *context);

/* Records the first failure, which ends the read. Takes the lock. */
void sp_executor_fail(sp_executor *executor, splitplan_status status, const splitplan_error *error);

/* With the lock: whether every range has been read and, if need be, checked. */
bool sp_executor_is_complete(const sp_executor *executor);

#endif

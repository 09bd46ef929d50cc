/* Following a read plan: a thread for each connection, retries, and progress. */
#ifndef SP_EXEC_EXECUTOR_H
#define SP_EXEC_EXECUTOR_H

#include "db/pool.h"
#include "exec/router.h"

typedef struct sp_exec_request {
    const sp_config *config;
    const sp_snapshot *snapshot;
    const sp_source *source;
    const splitplan_plan *plan;
    const sp_read_plan *read_plan;
    const char *sql; /* the query of a read plan of one range; NULL for the source's own ranges */
    const splitplan_sink *sink; /* begun */
    const bool *wanted;         /* for each split */
    double started;             /* the run, for progress */
    bool may_race;        /* two writers may receive the same rows, of which one then drops them */
    bool confirms_splits; /* a split ends only once the snapshot has been confirmed */
    bool only_compares;   /* the rows are held against a copy, and not kept */
} sp_exec_request;

/* A executor adds to these, even one that fails. */
typedef struct sp_exec_stats {
    uint64_t *split_rows;
    uint64_t rows;
    size_t connections;
    size_t retries;
    bool is_rejected;      /* a check has found that what was read must not be used */
    bool is_too_slow;      /* a query outlasted the timeout each time that it was tried */
    bool met_silence;      /* a query outlasted the timeout */
    double warning_excess; /* as in sp_connection, of a query that failed for it; otherwise 0 */
} sp_exec_stats;

/* Whether a check that ended like this said no, and was not merely prevented. */
static inline bool sp_is_rejection(splitplan_status status)
{
    return status == SPLITPLAN_ERROR_DATABASE || status == SPLITPLAN_ERROR_MISMATCH;
}

/* Reads the wanted splits into the sink, and ends each. The pool can then work another executor. */
splitplan_status sp_exec_run(sp_pool *pool, const sp_exec_request *request, sp_exec_stats *stats,
                             splitplan_error *error);

#endif

/*
 * Sinks: where a run's rows go.
 *
 * Each connection has a writer, which one thread uses at a time; writers run at the same time, and
 * several may write to one split. A writer receives chunks, each the result of one query, as any
 * number of `write` calls for any splits. Every other call comes from one thread at a time.
 *
 * All functions but `write` are optional. With no `open_writer`, a writer is `context`.
 *
 * A sink can be all or nothing. Once `begin` has succeeded, the last call of the run is either a
 * `commit` that succeeds or an `abort`. If the run fails before `begin`, or in it, or if an
 * increment has no rows to read, neither is called. `begin`, `commit` and `abort` are each called
 * at most once, on the thread that started the run, while no writer is open.
 */
#ifndef SPLITPLAN_SINK_H
#define SPLITPLAN_SINK_H

#include <splitplan/batch.h>
#include <splitplan/plan.h>

SPLITPLAN_BEGIN_DECLS

/* What a sink is asked to commit. The library makes it, and may add fields at its end. */
typedef struct splitplan_commit_info {
    splitplan_consistency consistency;

    /*
     * For an increment, the "last-value" of the next run; otherwise NULL. A sink that stores it in
     * the same transaction as the rows needs no state file, and no crash can then double a row.
     */
    const char *last_value;
} splitplan_commit_info;

typedef struct splitplan_sink {
    size_t size; /* sizeof(splitplan_sink), so that the table can grow */
    void *context;

    /* First. The plan and the columns are lent until the run returns. */
    splitplan_status (*begin)(void *context, const splitplan_plan *plan,
                              const splitplan_column *columns, size_t column_count,
                              splitplan_error *error);

    splitplan_status (*open_writer)(void *context, void **writer, splitplan_error *error);

    /* The batch is lent for the call. */
    splitplan_status (*write)(void *writer, size_t split, const splitplan_batch *batch,
                              splitplan_error *error);

    /* The rows since the last chunk's end are a whole chunk, and stand. */
    splitplan_status (*keep_chunk)(void *writer, splitplan_error *error);

    /*
     * The rows since the last chunk's end are void, and will be sent again once this call has
     * returned, to any writer. No two writers hold the same row at once. Without this function, a
     * connection that is lost after part of a chunk was written fails the run.
     */
    splitplan_status (*drop_chunk)(void *writer, splitplan_error *error);

    void (*close_writer)(void *writer);

    /* Every row of the split has been kept. Writers may be at work on other splits. */
    splitplan_status (*end_split)(void *context, size_t split, splitplan_error *error);

    /*
     * Every split has ended, and every check of the snapshot has passed, so the rows are the whole
     * result. If this fails, the run fails and `abort` follows. `info` is lent for the call.
     */
    splitplan_status (*commit)(void *context, const splitplan_commit_info *info,
                               splitplan_error *error);

    /* The run has failed or was cancelled. All of its rows are void, even those of ended splits. */
    void (*abort)(void *context);
} splitplan_sink;

SPLITPLAN_END_DECLS

#endif

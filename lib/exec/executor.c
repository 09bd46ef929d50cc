/*
 * The calling thread starts the workers, reports progress and makes all of the sink's calls that
 * are not a writer's, so no worker waits while a finished part is synced.
 */
#include "exec/executor.h"

#include "base/thread.h"
#include "db/connect.h"
#include "exec/worker.h"

#include <stdlib.h>

static const double progress_seconds = 0.1;

static splitplan_status end_split(sp_executor *executor, size_t split, splitplan_error *error)
{
    const sp_exec_request *request = executor->request;
    const int64_t counted = request->read_plan->plan->info.splits[split].rows;
    const uint64_t rows = executor->stats->split_rows[split];
    if (request->read_plan->counts_are_exact && counted >= 0 && rows != (uint64_t)counted)
        return sp_fail(error, SPLITPLAN_ERROR_MISMATCH,
                       "split %zu gave %llu rows, but %lld were counted in the same snapshot",
                       split, (unsigned long long)rows, (long long)counted);
    executor->progress.splits_done++;
    const splitplan_sink *sink = request->sink;
    return sink->end_split ? sink->end_split(sink->context, split, error) : SPLITPLAN_OK;
}

/* Calls the host's hook. The caller holds the lock, which is released meanwhile. */
static void report_progress(sp_executor *executor)
{
    const sp_config *config = executor->request->config;
    splitplan_progress *progress = &executor->progress;
    const uint64_t rows = executor->stats->rows + sp_queue_rows_under_way(executor->queue);
    if (rows > progress->rows || sp_queue_is_done(executor->queue))
        progress->rows = rows;
    progress->connections =
        sp_queue_is_done(executor->queue) ? executor->stats->connections : executor->connected;
    progress->seconds = sp_now() - executor->request->started;
    pthread_mutex_unlock(&executor->lock);
    if (config->hooks.progress)
        config->hooks.progress(config->hooks.progress_context, progress);
    pthread_mutex_lock(&executor->lock);
}

static bool may_end_split(const sp_executor *executor)
{
    return !executor->checks_splits || executor->progress.splits_done < executor->checked_splits;
}

/* Ends splits as they finish, until the read is over. The caller holds the lock. */
static splitplan_status supervise(sp_executor *executor, splitplan_error *error)
{
    for (double report_due = 0; executor->failure.status == SPLITPLAN_OK;) {
        size_t split = 0;
        if (sp_cancel_requested(executor->request->config->hooks.cancel))
            return sp_cancelled(error);
        if (sp_now() >= report_due) {
            report_progress(executor);
            report_due = sp_now() + progress_seconds;
        } else if (may_end_split(executor) && sp_queue_next_finished(executor->queue, &split)) {
            pthread_mutex_unlock(&executor->lock);
            const splitplan_status status = end_split(executor, split, error);
            pthread_mutex_lock(&executor->lock);
            SP_TRY(status);
        } else if (sp_executor_is_complete(executor)) {
            report_progress(executor);
            return SPLITPLAN_OK;
        } else if (executor->running == 0) {
            *error = executor->loss;
            return sp_error_prefix(error, "every connection was lost");
        } else {
            sp_cond_wait_for(&executor->changed, &executor->lock, report_due - sp_now());
        }
    }
    *error = executor->failure;
    return error->status;
}

static splitplan_status start_workers(sp_executor *executor, splitplan_error *error)
{
    const bool may_overwrite = sp_lends_copies(sp_pool_first(executor->pool));
    for (size_t i = 0; i < executor->worker_count; i++)
        SP_TRY(
            sp_router_open(executor->request, may_overwrite, &executor->workers[i].router, error));
    executor->running = executor->worker_count;
    for (size_t i = 0; i < executor->worker_count; i++) {
        sp_worker *worker = &executor->workers[i];
        worker->executor = executor;
        worker->index = i;
        worker->has_thread = sp_thread_start(&worker->thread, sp_worker_main, worker);
        if (!worker->has_thread) {
            sp_error_format(error, SPLITPLAN_ERROR_MEMORY, "cannot start thread %zu", i + 1);
            return sp_hint(error, "ask for fewer --jobs");
        }
    }
    return SPLITPLAN_OK;
}

static void stop_workers(sp_executor *executor)
{
    sp_session_end_read(executor->session);
    for (size_t i = 0; i < executor->worker_count; i++) {
        pthread_mutex_lock(&executor->lock);
        const bool is_busy = executor->workers[i].is_busy;
        pthread_mutex_unlock(&executor->lock);
        if (is_busy)
            sp_pool_cancel(executor->pool, i);
    }
    for (size_t i = 0; i < executor->worker_count; i++) {
        if (executor->workers[i].has_thread)
            pthread_join(executor->workers[i].thread, NULL);
    }
    for (size_t i = 0; i < executor->worker_count; i++) {
        sp_router_close(executor->workers[i].router);
        sp_buffer_free(&executor->workers[i].sql);
    }
}

static splitplan_progress first_progress(const sp_exec_request *request)
{
    const splitplan_plan_info *plan = &request->read_plan->plan->info;
    splitplan_progress progress = {0};
    for (size_t i = 0; i < plan->split_count; i++) {
        const splitplan_split *split = &plan->splits[i];
        const int64_t rows = split->rows >= 0 ? split->rows : split->estimated_rows;
        progress.split_count += request->wanted[i];
        progress.estimated_rows += request->wanted[i] && rows > 0 ? (uint64_t)rows : 0;
    }
    return progress;
}

static splitplan_status run_workers(sp_executor *executor, splitplan_error *error)
{
    sp_cond_init(&executor->changed);
    pthread_mutex_init(&executor->lock, NULL);

    splitplan_status status = start_workers(executor, error);
    if (status == SPLITPLAN_OK) {
        pthread_mutex_lock(&executor->lock);
        status = supervise(executor, error);
        pthread_mutex_unlock(&executor->lock);
    }
    if (status != SPLITPLAN_OK)
        sp_executor_fail(executor, status, error);
    stop_workers(executor);

    pthread_mutex_destroy(&executor->lock);
    pthread_cond_destroy(&executor->changed);
    return status;
}

splitplan_status sp_exec_run(sp_session *session, const sp_exec_request *request,
                             sp_exec_stats *stats, splitplan_error *error)
{
    const sp_read_plan *read_plan = request->read_plan;
    sp_pool *pool = sp_session_pool(session);
    const size_t count = sp_pool_size(pool);
    sp_executor *executor = calloc(1, sizeof *executor + count * sizeof executor->workers[0]);
    if (!executor)
        return sp_out_of_memory(error);
    executor->request = request;
    executor->session = session;
    executor->pool = pool;
    executor->planning_slot = sp_session_begin_read(session);
    executor->checks_splits =
        request->checks_splits && sp_pool_first(pool)->dialect->check_snapshot;
    executor->progress = first_progress(request);
    executor->stats = stats;
    executor->spare_connections =
        (read_plan->max_connections < request->connections ? read_plan->max_connections
                                                           : request->connections) -
        1;
    executor->worker_count = count;
    (void)sp_fail(&executor->loss, SPLITPLAN_ERROR_CONNECTION, "none could be made");
    executor->queue =
        sp_queue_new(read_plan, request->wanted, read_plan->plan->info.split_count, count);
    executor->timed_out = calloc(read_plan->range_count + 1, sizeof *executor->timed_out);

    const splitplan_status status = executor->queue && executor->timed_out
                                        ? run_workers(executor, error)
                                        : sp_out_of_memory(error);
    free(executor->timed_out);
    sp_queue_free(executor->queue);
    free(executor);
    return status;
}

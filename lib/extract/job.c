#include "extract/job.h"

#include "extract/probe.h"
#include "extract/run.h"
#include "extract/state.h"
#include "extract/window.h"
#include "targets/publisher.h"

#include <stdlib.h>

struct splitplan_job {
    splitplan_job_info info;
    splitplan_report *report;
    sp_arena arena;
};

typedef struct runner {
    sp_config config; /* as splitplan_run gets them */
    const splitplan_plan *plan;
    const sp_hadoop *hadoop;
    const char *merge_key;
    splitplan_job *job;
    sp_arena *arena;
    sp_state state; /* holds the options as they were given */
    sp_commit_log log;
} runner;

/* `config` as they are for one window, with nothing left for splitplan_run to refuse. */
static void narrow(sp_config *config, sp_arena *arena, const sp_window *window)
{
    config->source.where = sp_both_conditions(arena, config->source.where, window->condition);
    config->target.append = config->target.append || sp_window_appends(config);
    config->increment.mode = config->increment.check_column = config->increment.last_value =
        config->increment.state = NULL;
}

static splitplan_status note_pending(void *context, const sp_pending_run *pending,
                                     splitplan_error *error)
{
    runner *run = context;
    run->state.pending =
        (sp_pending){run->job->info.last_value, pending->run_id, pending->target, pending->owner};
    return sp_state_write(&run->state, error);
}

static splitplan_status note_outcome(void *context, bool is_published, splitplan_error *error)
{
    sp_state *state = &((runner *)context)->state;
    if (is_published)
        state->last_value = state->pending.last_value;
    state->pending = (sp_pending){0};
    return sp_state_write(state, error);
}

static splitplan_status settle_pending(runner *run, splitplan_error *error)
{
    const sp_pending pending = run->state.pending;
    if (sp_publisher_recover(&run->config, run->hadoop, &run->log,
                             &(sp_pending_run){pending.label, pending.target, pending.owner},
                             error))
        return sp_error_prefix(error, "cannot settle the run that \"%s\" notes as pending",
                               run->log.path);
    if (run->state.last_value == pending.last_value)
        sp_log_info(&run->config.hooks,
                    "an interrupted run's rows up to %s are in place; going on from there",
                    pending.last_value);
    return SPLITPLAN_OK;
}

/* A merge and standard output keep no commit log, so the state may not have advanced yet. */
static splitplan_status advance(runner *run, splitplan_error *error)
{
    if (!run->state.is_locked || run->state.last_value == run->job->info.last_value)
        return SPLITPLAN_OK;
    run->state.last_value = run->job->info.last_value;
    return sp_state_write(&run->state, error);
}

static splitplan_status find_window(runner *run, sp_window *window, splitplan_error *error)
{
    const sp_config *given = run->state.config;
    if (run->plan)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                       "--incremental plans each run afresh, so it takes no saved plan");
    if (given->increment.state) {
        run->log = (sp_commit_log){given->increment.state, run, note_pending, note_outcome};
        SP_TRY(sp_state_lock(&run->state, error));
        SP_TRY(sp_state_read(&run->state, error));
        if (run->state.pending.last_value)
            SP_TRY(settle_pending(run, error));
    }
    const char *last_value =
        run->state.last_value ? run->state.last_value : given->increment.last_value;
    return sp_window_find(given, run->arena, last_value, true, window, error);
}

static splitplan_status run_job(runner *run, splitplan_error *error)
{
    const sp_config *given = run->state.config;
    SP_TRY(sp_window_check(given, error));
    if (!given->target.directory)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "--target-dir is missing");
    sp_place place = {0};
    SP_TRY(sp_hadoop_reach(run->hadoop, run->arena, given->target.directory, &place, error));

    sp_window window = {0};
    if (given->increment.mode)
        SP_TRY(find_window(run, &window, error));
    run->job->info.last_value = window.last_value;
    if (window.is_empty)
        return SPLITPLAN_OK;

    narrow(&run->config, run->arena, &window);
    SP_TRY(sp_arena_check(run->arena, error));
    const sp_run_request request = {.config = &run->config,
                                    .plan = run->plan,
                                    .hadoop = run->hadoop,
                                    .merge_key = run->merge_key,
                                    .log = run->log.path ? &run->log : NULL};
    if (sp_run(&request, &run->job->report, error) != SPLITPLAN_OK) {
        const bool is_full = error->reason == SPLITPLAN_REASON_TARGET_HOLDS_EXTRACT ||
                             error->reason == SPLITPLAN_REASON_TARGET_HOLDS_OTHERS;
        return given->increment.mode && is_full
                   ? sp_hint(error, "use --append to add the changed rows to it")
                   : error->status;
    }
    run->job->info.report = splitplan_report_get_info(run->job->report);
    return advance(run, error);
}

splitplan_status sp_job_run(const sp_config *config, const splitplan_plan *plan,
                            const sp_hadoop *hadoop, const char *merge_key, splitplan_job **job,
                            splitplan_error *error)
{
    if (job)
        *job = NULL;
    splitplan_job *made = calloc(1, sizeof *made);
    if (!made)
        return sp_out_of_memory(error);

    runner run = {.config = *config,
                  .plan = plan,
                  .hadoop = hadoop,
                  .merge_key = merge_key,
                  .job = made,
                  .arena = &made->arena,
                  .state = {.config = config, .arena = &made->arena}};
    const splitplan_status status = run_job(&run, error);
    sp_state_close(&run.state);
    if (status == SPLITPLAN_OK && job)
        *job = made;
    else
        splitplan_job_free(made);
    return status;
}

static splitplan_status plan_job(const sp_config *config, sp_arena *arena, splitplan_plan **plan,
                                 splitplan_error *error)
{
    SP_TRY(sp_window_check(config, error));
    sp_state state = {.config = config, .arena = arena};
    if (config->increment.state)
        SP_TRY(sp_state_read(&state, error));
    sp_window window = {0};
    if (config->increment.mode)
        SP_TRY(sp_window_find(config, arena,
                              state.last_value ? state.last_value : config->increment.last_value,
                              false, &window, error));
    sp_config narrowed = *config;
    narrow(&narrowed, arena, &window);
    SP_TRY(sp_arena_check(arena, error));
    return splitplan_plan_source(&narrowed, plan, error);
}

splitplan_status sp_job_plan(const sp_config *config, splitplan_plan **plan, splitplan_error *error)
{
    sp_arena arena = {0};
    const splitplan_status status = plan_job(config, &arena, plan, error);
    sp_arena_free(&arena);
    return status;
}

splitplan_status splitplan_job_run(const sp_config *config, const splitplan_plan *plan,
                                   splitplan_job **job, splitplan_error *error)
{
    return sp_job_run(config, plan, &(sp_hadoop){0}, NULL, job, error);
}

const splitplan_job_info *splitplan_job_get_info(const splitplan_job *job)
{
    return &job->info;
}

void splitplan_job_free(splitplan_job *job)
{
    if (!job)
        return;
    splitplan_report_free(job->report);
    sp_arena_free(&job->arena);
    free(job);
}

#include "extract/job.h"

#include "base/text.h"
#include "base/text_file.h"
#include "extract/probe.h"
#include "extract/state.h"
#include "extract/window.h"
#include "targets/hadoop/remote.h"
#include "targets/hadoop/spool.h"
#include "targets/manifest.h"
#include "targets/merge.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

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
} runner;

/* `config` as they are for one window, with nothing left for splitplan_run to refuse. */
static void narrow(sp_config *config, sp_arena *arena, const sp_window *window)
{
    config->source.where = sp_both_conditions(arena, config->source.where, window->condition);
    config->target.append = config->target.append || sp_window_appends(config);
    config->increment.mode = config->increment.check_column = config->increment.last_value =
        config->increment.state = NULL;
}

static splitplan_status make_label(runner *run, splitplan_error *error)
{
    unsigned char bytes[12];
    if (getentropy(bytes, sizeof bytes) != 0)
        return sp_fail(error, SPLITPLAN_ERROR_OUTPUT, "no random numbers: %s", strerror(errno));
    sp_buffer label = {0};
    sp_buffer_add_hex(&label, bytes, sizeof bytes);
    run->config.target.label = sp_arena_take(run->arena, &label);
    return sp_arena_check(run->arena, error);
}

static splitplan_status note_pending(runner *run, const char *target, const char *owner,
                                     splitplan_error *error)
{
    run->state.pending =
        (sp_pending){run->job->info.last_value, run->config.target.label, target, owner};
    return sp_state_write(&run->state, error);
}

static splitplan_status end_pending(sp_state *state, bool landed, splitplan_error *error)
{
    if (landed)
        state->last_value = state->pending.last_value;
    state->pending = (sp_pending){0};
    return sp_state_write(state, error);
}

static sp_remote remote_for(runner *run, const char *target, const char *owner, const char *label)
{
    return (sp_remote){.hadoop = run->hadoop,
                       .config = &run->config,
                       .arena = run->arena,
                       .target = target,
                       .owner = owner,
                       .label = label};
}

/* A local run either landed whole or not at all. One on Hadoop was uploaded, and is finished now.
 */
static splitplan_status settle_pending(runner *run, splitplan_error *error)
{
    const sp_pending pending = run->state.pending;
    bool landed = true;
    sp_remote remote = remote_for(run, pending.target, pending.owner, pending.label);
    splitplan_status status =
        pending.owner ? sp_remote_finish(&remote, error)
                      : sp_manifest_has_label(pending.target, pending.label, &landed, error);
    if (status == SPLITPLAN_OK)
        status = end_pending(&run->state, landed, error);
    remote.keep_staging = status != SPLITPLAN_OK;
    sp_remote_close(&remote);
    if (status != SPLITPLAN_OK)
        return sp_error_prefix(error, "cannot settle the run that \"%s\" notes as pending",
                               run->state.config->increment.state);
    if (landed)
        sp_log_info(&run->config.hooks,
                    "an interrupted run's rows up to %s are in place; going on from there",
                    pending.last_value);
    return SPLITPLAN_OK;
}

/* With no pending note: there is no state, or the run was a merge, which can be repeated. */
static splitplan_status advance(runner *run, splitplan_error *error)
{
    run->state.last_value = run->job->info.last_value;
    return run->state.is_locked ? sp_state_write(&run->state, error) : SPLITPLAN_OK;
}

static splitplan_status run_locally(runner *run, const char *target, splitplan_error *error)
{
    run->config.target.directory = target;
    if (run->merge_key) {
        SP_TRY(
            sp_merge_locally(&run->config, run->arena, run->merge_key, &run->job->report, error));
        return advance(run, error);
    }
    if (!run->state.is_locked)
        return splitplan_run(&run->config, run->plan, NULL, &run->job->report, error);

    SP_TRY(sp_absolute_path(run->arena, target, &target, error));
    SP_TRY(note_pending(run, target, NULL, error));
    SP_TRY(splitplan_run(&run->config, run->plan, NULL, &run->job->report, error));
    return end_pending(&run->state, true, error);
}

/* A refusal should not have to wait for the extract. A saved plan names no source to ask. */
static splitplan_status check_addition(runner *run, sp_remote *remote, splitplan_error *error)
{
    if (!sp_remote_adds(remote) || remote->held.count == 0 || run->plan)
        return SPLITPLAN_OK;
    sp_probe probe = {.config = &run->config, .arena = run->arena};
    splitplan_status status = sp_probe_open(&probe, error);
    if (status == SPLITPLAN_OK) {
        const sp_source *source = probe.source;
        status = sp_remote_check_addition(remote, source->columns, source->column_count, error);
    }
    sp_probe_close(&probe);
    return status;
}

static splitplan_status fill_remote(runner *run, sp_remote *remote, splitplan_error *error)
{
    SP_TRY(sp_remote_open(remote, error));
    SP_TRY(check_addition(run, remote, error));
    sp_config spooled = run->config;
    spooled.target.directory = remote->spool;
    spooled.target.append = spooled.target.overwrite = false;
    SP_TRY(splitplan_run(&spooled, run->plan, NULL, &run->job->report, error));
    if (run->merge_key && remote->held.count > 0)
        SP_TRY(sp_merge_spool(remote, run->merge_key, run->job->report, error));
    const splitplan_report_info *report = splitplan_report_get_info(run->job->report);
    SP_TRY(sp_remote_upload(remote, report->columns, report->column_count, error));
    if (run->merge_key || !run->state.is_locked) {
        SP_TRY(sp_remote_publish(remote, error));
        return advance(run, error);
    }

    remote->keep_staging = true;
    SP_TRY(note_pending(run, remote->target, remote->owner, error));
    SP_TRY(sp_remote_publish(remote, error));
    SP_TRY(end_pending(&run->state, true, error));
    remote->keep_staging = false;
    return SPLITPLAN_OK;
}

static splitplan_status run_remotely(runner *run, const char *target, splitplan_error *error)
{
    /* The owner is whatever this run's local locks keep to one run at a time. */
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    const char *state = "";
    if (run->state.is_locked)
        SP_TRY(sp_absolute_path(run->arena, run->state.config->increment.state, &state, error));
    const char *owner = sp_arena_printf(run->arena, "%s %u %s %s", host, (unsigned)geteuid(),
                                        sp_temporary_directory(), state);

    sp_remote remote =
        remote_for(run, target, sp_spool_fingerprint(run->arena, owner), run->config.target.label);
    const splitplan_status status = fill_remote(run, &remote, error);
    sp_remote_close(&remote);
    return status;
}

static splitplan_status find_window(runner *run, sp_window *window, splitplan_error *error)
{
    const sp_config *given = run->state.config;
    if (run->plan)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                       "--incremental plans each run afresh, so it takes no saved plan");
    if (given->increment.state) {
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
    run->config.target.overwrite = run->config.target.overwrite || run->merge_key;
    if (given->increment.state || place.on_hadoop)
        SP_TRY(make_label(run, error));
    SP_TRY(sp_arena_check(run->arena, error));
    if (place.on_hadoop ? run_remotely(run, place.path, error)
                        : run_locally(run, place.path, error))
        return given->increment.mode && sp_job_met_full_target(error)
                   ? sp_hint(error, "use --append to add the changed rows to it")
                   : error->status;
    run->job->info.report = splitplan_report_get_info(run->job->report);
    return SPLITPLAN_OK;
}

bool sp_job_met_full_target(const splitplan_error *error)
{
    return sp_starts_with(error->message, "the target \"") &&
           strstr(error->message, "is not empty");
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

#include "base/clock.h"
#include "extract/compare.h"
#include "extract/report.h"
#include "extract/task.h"
#include "planner/access.h"

typedef struct coordination {
    sp_config config;
    sp_store *store;
    sp_reader reader;
    splitplan_report *report;
    sp_arena arena;
} coordination;

static splitplan_status publish(coordination *self, splitplan_error *error)
{
    const splitplan_plan *plan = self->reader.plan;
    SP_TRY(sp_store_gather(self->store, plan, error));
    size_t column_count = 0;
    const splitplan_column *columns = sp_store_columns(self->store, &column_count);
    SP_TRY(sp_report_new(plan, columns, column_count, &self->report, error));
    for (size_t split = 0; split < plan->info.split_count; split++)
        sp_report_add_part(self->report, split, sp_store_part(self->store, split));

    splitplan_report_info *info = &self->report->info;
    info->connections = 1;
    /* Tasks with no snapshot to share have made their own checks. */
    const bool is_snapshot = info->consistency == SPLITPLAN_CONSISTENCY_SNAPSHOT;
    if (is_snapshot)
        SP_TRY(sp_reader_check_snapshot(&self->reader, error));
    if (self->config.read.verify)
        SP_TRY(sp_compare_store(&self->reader, self->store, NULL, info->consistency, error));
    if (is_snapshot)
        SP_TRY(sp_reader_check_after_snapshot(&self->reader, error));
    info->verified = self->config.read.verify;
    info->seconds = sp_now() - self->reader.started;
    const sp_outcome outcome = sp_report_outcome(self->report);
    return sp_store_publish(self->store, &outcome, error);
}

/* The plan states what one process could do, and the tasks are several. */
static splitplan_status state_consistency(coordination *self, bool is_snapshot,
                                          splitplan_error *error)
{
    splitplan_plan *plan = self->reader.plan;
    if (is_snapshot)
        sp_state_consistency(plan, SPLITPLAN_CONSISTENCY_SNAPSHOT, "");
    else
        sp_state_consistency(plan, SPLITPLAN_CONSISTENCY_KEY_RANGES,
                             self->config.read.no_snapshot
                                 ? "with --no-snapshot, each task reads its own point in time"
                                 : "this database cannot share a snapshot with other processes, so "
                                   "each task reads its own point in time");
    SP_TRY(sp_arena_check(&plan->arena, error));
    if (!self->config.read.no_snapshot)
        sp_reader_warn_of_consistency(&self->reader);
    return SPLITPLAN_OK;
}

static splitplan_status coordinate(coordination *self, const splitplan_plan *plan,
                                   splitplan_job_fn job, void *context, splitplan_error *error)
{
    sp_config *config = &self->config;
    SP_TRY(sp_task_settle_options(config, error));
    if (!plan || config->read.split || config->read.snapshot || config->read.resume)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                       "a coordinator needs a plan, and takes no --split, --snapshot or --resume");
    SP_TRY(sp_store_open(config, SP_STORE_GATHER, &self->store, error));
    const sp_reader_request request = {.saved = plan, .connections = 1};
    SP_TRY(sp_reader_open(&self->reader, config, &request, error));

    const char *token = sp_task_new_token(&self->reader, &self->arena);
    SP_TRY(sp_arena_check(&self->arena, error));
    SP_TRY(sp_task_check_plan(&self->reader, token, error));
    SP_TRY(sp_task_name_job(&self->reader, token, self->store, error));
    SP_TRY(sp_store_discard_tasks(self->store, error));
    SP_TRY(state_consistency(self, sp_task_token_is_snapshot(token), error));

    (void)sp_fail(error, SPLITPLAN_ERROR_OUTPUT, "the job failed");
    const splitplan_status status = job(context, token, error);
    if (sp_cancel_requested(config->hooks.cancel))
        return sp_cancelled(error);
    error->status = status;
    SP_TRY(status);

    const splitplan_status outcome = publish(self, error);
    splitplan_error ignored;
    if (outcome == SPLITPLAN_ERROR_MISMATCH || self->reader.is_rejected)
        (void)sp_store_discard_tasks(self->store, &ignored);
    return outcome;
}

splitplan_status splitplan_coordinate(const sp_config *config, const splitplan_plan *plan,
                                      splitplan_job_fn job, void *context,
                                      splitplan_report **report, splitplan_error *error)
{
    if (report)
        *report = NULL;
    coordination self = {.config = *config};
    splitplan_error failure;
    const splitplan_status status = coordinate(&self, plan, job, context, &failure);
    if (status != SPLITPLAN_OK)
        *error = failure;
    sp_store_close(self.store, status);
    sp_report_deliver(self.report, status, &self.reader.plan, report);
    sp_reader_close(&self.reader);
    sp_arena_free(&self.arena);
    return status;
}

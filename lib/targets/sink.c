#include "targets/sink.h"

#include <stdlib.h>
#include <string.h>

typedef struct sink_target {
    sp_target base;
    bool has_begun;
} sink_target;

static splitplan_status begin(sp_target *target, const sp_origin *origin, splitplan_error *error)
{
    (void)origin;
    const splitplan_sink *sink = &target->sink;
    /* This stands if the sink fails and gives no message. */
    sp_error_format(error, SPLITPLAN_ERROR_OUTPUT, "the sink failed");
    if (sink->begin)
        SP_TRY(
            sink->begin(sink->context, target->plan, target->columns, target->column_count, error));
    ((sink_target *)target)->has_begun = true;
    return SPLITPLAN_OK;
}

static splitplan_status commit(sp_target *target, const sp_outcome *outcome, splitplan_error *error)
{
    const splitplan_sink *sink = &target->sink;
    const splitplan_commit_info info = {outcome->consistency, NULL};
    sp_error_format(error, SPLITPLAN_ERROR_OUTPUT, "the sink failed to commit");
    return sink->commit ? sink->commit(sink->context, &info, error) : SPLITPLAN_OK;
}

static void abort_sink(sp_target *target, splitplan_status status)
{
    (void)status;
    if (((sink_target *)target)->has_begun && target->sink.abort)
        target->sink.abort(target->sink.context);
}

static void free_sink(sp_target *target)
{
    free(target);
}

splitplan_status sp_sink_open(const sp_target_request *request, sp_target **target,
                              splitplan_error *error)
{
    static const sp_target_calls calls = {
        .begin = begin, .commit = commit, .abort = abort_sink, .free = free_sink};
    sink_target *self = calloc(1, sizeof *self);
    if (!self)
        return sp_out_of_memory(error);
    self->base = (sp_target){.calls = &calls, .config = request->config};
    *target = &self->base;

    /* A table from an older header is shorter, and its missing functions are taken as unset. */
    const splitplan_sink *sink = request->sink;
    memcpy(&self->base.sink, sink, sink->size < sizeof *sink ? sink->size : sizeof *sink);
    return self->base.sink.write ? SPLITPLAN_OK
                                 : sp_refuse(error, "a sink needs its size and a write function");
}

/* The target that hands rows to a splitplan_sink: a host's, or that of an Arrow stream. */
#include "targets/target.h"

#include <string.h>

static bool takes(const sp_target_request *request)
{
    return request->sink != NULL;
}

static splitplan_status open_sink(sp_target *target, splitplan_error *error)
{
    /* A table from an older header is shorter, and its missing functions are taken as unset. */
    const splitplan_sink *sink = target->request.sink;
    memcpy(&target->sink, sink, sink->size < sizeof *sink ? sink->size : sizeof *sink);
    return target->sink.write ? SPLITPLAN_OK
                              : sp_refuse(error, "a sink needs its size and a write function");
}

static splitplan_status begin(sp_target *target, const sp_origin *origin, splitplan_error *error)
{
    (void)origin;
    const splitplan_sink *sink = &target->sink;
    /* This message stands if the sink fails and gives none. */
    sp_error_format(error, SPLITPLAN_ERROR_OUTPUT, "the sink failed");
    if (!sink->begin)
        return SPLITPLAN_OK;
    return sink->begin(sink->context, target->plan, target->columns, target->column_count, error);
}

static splitplan_status commit(sp_target *target, const sp_outcome *outcome, splitplan_error *error)
{
    const splitplan_sink *sink = &target->sink;
    const splitplan_commit_info info = {outcome->consistency, outcome->last_value};
    sp_error_format(error, SPLITPLAN_ERROR_OUTPUT, "the sink failed to commit");
    return sink->commit ? sink->commit(sink->context, &info, error) : SPLITPLAN_OK;
}

static void abort_sink(sp_target *target, splitplan_status status)
{
    (void)status;
    if (target->has_begun && target->sink.abort)
        target->sink.abort(target->sink.context);
}

const sp_target_kind sp_sink_kind = {
    .size = sizeof(sp_target),
    .streams = true,
    .takes = takes,
    .open = open_sink,
    .begin = begin,
    .commit = commit,
    .abort = abort_sink,
};

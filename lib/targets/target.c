#include "targets/target.h"

splitplan_status sp_target_begin(sp_target *target, const sp_origin *origin,
                                 const splitplan_plan *plan, const splitplan_column *columns,
                                 size_t column_count, splitplan_error *error)
{
    target->plan = plan;
    target->columns = columns;
    target->column_count = column_count;
    return target->calls->begin(target, origin, error);
}

bool sp_target_has_split(const sp_target *target, size_t split)
{
    return target->was_there && target->was_there[split];
}

splitplan_status sp_target_commit(sp_target *target, const sp_outcome *outcome,
                                  splitplan_error *error)
{
    if (target->calls->commit)
        SP_TRY(target->calls->commit(target, outcome, error));
    target->is_committed = true;
    return SPLITPLAN_OK;
}

void sp_target_close(sp_target *target, splitplan_status status)
{
    if (!target)
        return;
    if (!target->is_committed && target->calls->abort)
        target->calls->abort(target, status);
    target->calls->free(target);
}

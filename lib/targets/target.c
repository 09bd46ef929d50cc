#include "targets/target.h"

#include <stdlib.h>

splitplan_status sp_target_begin(sp_target *target, const sp_origin *origin,
                                 const splitplan_plan *plan, const splitplan_column *columns,
                                 size_t column_count, splitplan_error *error)
{
    target->plan = plan;
    target->columns = columns;
    target->column_count = column_count;
    SP_TRY(target->kind->begin(target, origin, error));
    target->has_begun = true;
    return SPLITPLAN_OK;
}

bool sp_target_has_split(const sp_target *target, size_t split)
{
    return target->was_there && target->was_there[split];
}

splitplan_status sp_target_commit(sp_target *target, const sp_outcome *outcome,
                                  splitplan_error *error)
{
    if (target->kind->commit)
        SP_TRY(target->kind->commit(target, outcome, error));
    target->is_committed = true;
    return SPLITPLAN_OK;
}

void sp_target_close(sp_target *target, splitplan_status status)
{
    if (!target)
        return;
    if (!target->is_committed && target->kind->abort)
        target->kind->abort(target, status);
    if (target->kind->free)
        target->kind->free(target);
    sp_arena_free(&target->arena);
    free(target);
}

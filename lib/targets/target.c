#include "targets/target.h"

#include <stdlib.h>

splitplan_status sp_target_new(const sp_target_kind *kind, const sp_target_request *request,
                               sp_target **target, splitplan_error *error)
{
    *target = calloc(1, kind->size);
    if (!*target)
        return sp_out_of_memory(error);
    **target = (sp_target){.kind = kind, .request = *request};
    return kind->open ? kind->open(*target, error) : SPLITPLAN_OK;
}

splitplan_status sp_target_begin(sp_target *target, const sp_origin *origin,
                                 const splitplan_plan *plan, const splitplan_column *columns,
                                 size_t column_count, splitplan_error *error)
{
    target->plan = plan;
    target->columns = columns;
    target->column_count = column_count;
    return target->kind->begin(target, origin, error);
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

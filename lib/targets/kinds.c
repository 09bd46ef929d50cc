/* The kinds of target, and the choice among them. */
#include "targets/target.h"

#include <stdlib.h>

extern const sp_target_kind sp_digests_kind, sp_sink_kind, sp_stdout_kind, sp_coordinator_kind,
    sp_task_kind, sp_directory_kind;

/* The first kind that takes a request gets it, and the last takes all. */
static const sp_target_kind *const kinds[] = {
    &sp_digests_kind,     &sp_sink_kind, &sp_stdout_kind,
    &sp_coordinator_kind, &sp_task_kind, &sp_directory_kind,
};

splitplan_status sp_target_open(const sp_target_request *request, sp_target **target,
                                splitplan_error *error)
{
    size_t i = 0;
    while (i + 1 < SP_COUNT(kinds) && !kinds[i]->takes(request))
        i++;
    const sp_target_kind *kind = kinds[i];
    *target = calloc(1, kind->size);
    if (!*target)
        return sp_out_of_memory(error);
    **target = (sp_target){.kind = kind, .request = *request, .is_staged = !kind->streams};
    return kind->open(*target, error);
}

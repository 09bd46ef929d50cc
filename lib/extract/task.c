#include "extract/task.h"

splitplan_status sp_task_check_plan(const sp_reader *reader, const char *token,
                                    splitplan_error *error)
{
    const char *obstacle = sp_token_names_snapshot(token) ? sp_reader_why_read_once(reader)
                                                          : sp_reader_why_snapshot_bound(reader);
    if (!obstacle || reader->plan->info.split_count == 1)
        return SPLITPLAN_OK;
    sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                    "the splits of %s cannot be read separately with this plan: %s",
                    reader->plan->info.source, obstacle);
    if (sp_reader_why_read_once(reader))
        return sp_hint(error, "read the whole plan in one run");
    return sp_hint(
        error, "make the plan with explain --json, on a --split-by column and with no row numbers");
}

splitplan_status sp_task_find_origin(const sp_reader *reader, const char *token, sp_arena *arena,
                                     sp_origin *origin, splitplan_error *error)
{
    *origin = (sp_origin){
        .name = token ? token : sp_session_origin(reader->session, arena),
        .server_id = token ? sp_session_connection(reader->session)->server_id : 0,
        .is_resumable = !token && !sp_reader_why_snapshot_bound(reader),
    };
    if (token || origin->is_resumable)
        SP_TRY(sp_session_identify(reader->session, &reader->source->snapshot, &origin->source,
                                   error));
    return sp_arena_check(arena, error);
}

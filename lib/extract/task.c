#include "extract/task.h"

#include <stdlib.h>
#include <string.h>

static const char spaces[] = " \t\r\n";

static splitplan_status choose_splits(const char *text, size_t split_count, bool *chosen,
                                      splitplan_error *error)
{
    for (const char *next = text;; next++) {
        next += strspn(next, spaces);
        const size_t digits = strspn(next, "0123456789");
        const unsigned long long split = strtoull(next, NULL, 10);
        if (digits > 0 && split >= split_count)
            return sp_refuse(error, "--split: the plan has no split %.*s; its splits are 0 to %zu",
                             (int)digits, next, split_count - 1);
        next += digits + strspn(next + digits, spaces);
        if (digits == 0 || (*next != ',' && *next != '\0'))
            return sp_refuse(
                error, "--split takes numbers separated by commas, such as 3,4, not \"%s\"", text);
        chosen[split] = true;
        if (*next == '\0')
            return SPLITPLAN_OK;
    }
}

splitplan_status sp_task_parse_splits(const char *text, size_t split_count, sp_arena *arena,
                                      const size_t **splits, size_t *count, splitplan_error *error)
{
    bool *chosen = sp_arena_array(arena, split_count, sizeof *chosen);
    size_t *list = sp_arena_array(arena, split_count, sizeof *list);
    if (!chosen || !list)
        return sp_out_of_memory(error);
    SP_TRY(choose_splits(text, split_count, chosen, error));
    *splits = list;
    *count = 0;
    for (size_t split = 0; split < split_count; split++) {
        if (chosen[split])
            list[(*count)++] = split;
    }
    return SPLITPLAN_OK;
}

bool *sp_split_flags(const size_t *splits, size_t count, size_t split_count, sp_arena *arena)
{
    bool *flags = sp_arena_array(arena, split_count, sizeof *flags);
    for (size_t i = 0; flags && i < (splits ? count : split_count); i++)
        flags[splits ? splits[i] : i] = true;
    return flags;
}

splitplan_status sp_task_check_plan(const sp_reader *reader, const char *token,
                                    splitplan_error *error)
{
    const char *obstacle = sp_token_names_snapshot(token) ? sp_reader_why_read_once(reader)
                                                          : sp_reader_why_snapshot_bound(reader);
    if (!obstacle || reader->plan->info.split_count == 1)
        return SPLITPLAN_OK;
    (void)sp_refuse(error, "the splits of %s cannot be read separately with this plan: %s",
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

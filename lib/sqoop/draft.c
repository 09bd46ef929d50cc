#include "sqoop/draft.h"

sp_draft sp_draft_of(sp_arena *arena, const sp_arguments *arguments, splitplan_options *options)
{
    sp_draft draft = {.arena = arena, .arguments = arguments, .options = options};
    sp_config_read(options, &draft.config);
    return draft;
}

void sp_draft_set(sp_draft *draft, const char *name, const char *value)
{
    if (draft->failure.status == SPLITPLAN_OK &&
        splitplan_options_set(draft->options, name, value, &draft->failure) == SPLITPLAN_OK)
        sp_config_read(draft->options, &draft->config);
}

void sp_draft_set_flag(sp_draft *draft, const char *name, bool value)
{
    sp_draft_set(draft, name, value ? "true" : NULL);
}

void sp_draft_append(sp_draft *draft, const char *name, const char *item)
{
    const char *list = splitplan_options_get(draft->options, name);
    sp_draft_set(draft, name, list ? sp_arena_printf(draft->arena, "%s,%s", list, item) : item);
}

splitplan_status sp_draft_check(const sp_draft *draft, splitplan_error *error)
{
    if (draft->failure.status == SPLITPLAN_OK)
        return sp_arena_check(draft->arena, error);
    *error = draft->failure;
    return error->status;
}

#include "source/source.h"

#include <stdlib.h>

void sp_source_free(const sp_source *source)
{
    sp_source *owned = (sp_source *)source;
    if (owned)
        sp_arena_free(&owned->arena);
    free(owned);
}

sp_plan_source sp_plan_source_copy(sp_arena *arena, const sp_plan_source *named)
{
    return (sp_plan_source){.table = sp_arena_text(arena, named->table),
                            .columns = sp_arena_text(arena, named->columns),
                            .where = sp_arena_text(arena, named->where),
                            .query = sp_arena_text(arena, named->query),
                            .split_by = sp_arena_text(arena, named->split_by),
                            .key_min = sp_arena_text(arena, named->key_min),
                            .key_max = sp_arena_text(arena, named->key_max),
                            .dialect = sp_arena_text(arena, named->dialect)};
}

splitplan_status sp_refuse_other_source(splitplan_error *error)
{
    (void)sp_refuse(error, "the plan is for another source or key than the options name");
    return sp_hint(error, "a plan names its own source and key, so leave them out");
}

const char *sp_quote_name(const sp_dialect *dialect, sp_arena *arena, const char *name)
{
    sp_buffer quoted = {0};
    dialect->write_name(&quoted, name);
    return sp_arena_take(arena, &quoted);
}

const char *sp_join_conditions(sp_arena *arena, const char *users, const char *added)
{
    /* The line break ends any comment that the user's condition ends in. */
    if (users && added)
        return sp_arena_printf(arena, "(%s\n) AND %s", users, added);
    return users ? users : added;
}

#include "db/dialects/snapshot.h"

#include <string.h>

static void include_texts(sp_arena *arena, const char *const **texts, size_t *count,
                          const char *const *others, size_t other_count)
{
    const char **all = sp_arena_array(arena, *count + other_count + 1, sizeof *all);
    size_t used = 0;
    for (size_t i = 0; all && i < other_count + *count; i++) {
        all[used] = i < other_count ? others[i] : (*texts)[i - other_count];
        size_t same = 0;
        while (strcmp(all[same], all[used]) != 0)
            same++;
        used += same == used;
    }
    *texts = all;
    *count = used;
}

static void include_tables(sp_arena *arena, const sp_table *const **tables, size_t *count,
                           const sp_table *const *others, size_t other_count)
{
    const sp_table **all = sp_arena_array(arena, *count + other_count + 1, sizeof(sp_table *));
    size_t used = 0;
    for (size_t i = 0; all && i < other_count + *count; i++) {
        all[used] = i < other_count ? others[i] : (*tables)[i - other_count];
        size_t same = 0;
        while (strcmp(all[same]->sql, all[used]->sql) != 0)
            same++;
        used += same == used;
    }
    *tables = all;
    *count = used;
}

/* Adds a query to a list of EXISTS tests, which stays flat however many sources there are. */
static const char *include_query(sp_arena *arena, const char *query, const char *others,
                                 bool is_list)
{
    if (is_list)
        return sp_arena_printf(arena, "%s OR EXISTS (%s\n)", others, query);
    return sp_arena_printf(arena, "SELECT EXISTS (%s\n) OR EXISTS (%s\n)", others, query);
}

void sp_snapshot_include(sp_snapshot *snapshot, const sp_snapshot *others, size_t source_count,
                         sp_arena *arena)
{
    include_tables(arena, &snapshot->tables, &snapshot->table_count, others->tables,
                   others->table_count);
    include_tables(arena, &snapshot->beneath, &snapshot->beneath_count, others->beneath,
                   others->beneath_count);
    include_texts(arena, &snapshot->names, &snapshot->name_count, others->names,
                  others->name_count);
    include_texts(arena, &snapshot->calls, &snapshot->call_count, others->calls,
                  others->call_count);
    snapshot->probe = include_query(arena, snapshot->probe, others->probe, source_count > 1);
    snapshot->query = include_query(arena, snapshot->query, others->query, source_count > 1);
    snapshot->all_tables_known &= others->all_tables_known;
    snapshot->takes_as_of &= others->takes_as_of;
}

#include "source/readings.h"

#include "source/names.h"
#include "source/proof/proof.h"

#include <string.h>

static sp_column_read plan_reading(sp_source *source, const char *alias, splitplan_column *column,
                                   size_t index)
{
    const sp_dialect *dialect = source->dialect;
    sp_column_read reading =
        dialect->read_column(source->connection, &source->arena, alias, column);
    if (!dialect->semantics->read_known_column || index >= source->info.column_count)
        return reading;
    const char *known = dialect->semantics->read_known_column(source->connection, &source->arena,
                                                              alias, column, &source->info.snapshot,
                                                              sp_is_stored_column(source, index));
    if (known)
        reading.expression = known;
    return reading;
}

const char *sp_plan_readings(sp_source *source, splitplan_column *columns, size_t count,
                             sp_decoder *decoders)
{
    sp_buffer list = {0};
    bool is_guarded = false;
    for (size_t i = 0; i < count; i++) {
        const char *alias = sp_arena_printf(&source->arena, "sp_c%zu", i);
        const sp_column_read reading = plan_reading(source, alias, &columns[i], i);
        sp_buffer_printf(&list, "%s%s", i > 0 ? ", " : "",
                         reading.expression ? reading.expression : alias);
        is_guarded |= reading.expression != NULL;
        if (decoders)
            decoders[i] = reading.decoder;
    }
    const char *guards = sp_arena_take(&source->arena, &list);
    return is_guarded ? guards : NULL;
}

static size_t count_stars(sp_span list)
{
    size_t count = 0;
    for (sp_span item; sp_next_item(&list, &item);)
        count += sp_is_star(item);
    return count;
}

/* The stored column behind an item of the list, or NULL. A table's list has empty items. */
static const char *stored_column(sp_source *source, sp_span item, const char *name)
{
    if (sp_span_size(item) == 0 || (sp_span_size(item) == 1 && sp_is_star(item)))
        return source->shape.table ? sp_quote(source, name) : NULL;
    if (sp_is_star(item))
        return sp_arena_printf(&source->arena, "%s%s",
                               sp_span_text(&source->arena, (sp_span){item.first, item.end - 1}),
                               sp_quote(source, name));
    const sp_path path = sp_parse_path(item.first);
    const sp_token *alias = NULL;
    if (path.parts == 0 || sp_token_is(item.first, "not|binary") ||
        !sp_parse_alias((sp_span){path.end, item.end}, &alias))
        return NULL;
    return sp_span_text(&source->arena, (sp_span){item.first, path.end});
}

/* Whether the shape's list reads tables directly, and nothing else refers to that list. */
static bool can_read_in_place(const sp_source *source, sp_span list)
{
    const sp_shape *shape = &source->shape;
    const bool has_only_tables =
        sp_base_table(source) ||
        (!source->has_subquery && source->info.snapshot.beneath_count == 0);
    return has_only_tables && !shape->is_wrapped && !shape->order && !source->numbered &&
           count_stars(list) <= 1 && !strstr(shape->list, "/*+");
}

const char *sp_plan_readings_in_place(sp_source *source, const splitplan_column *columns,
                                      size_t count)
{
    const sp_span list =
        source->named.query ? sp_parse_select(sp_span_unwrap(source->query)).list : (sp_span){0};
    if (!source->dialect->semantics->guards_need_columns || !can_read_in_place(source, list))
        return NULL;
    sp_buffer exact = {0};
    bool is_possible = true;
    for (size_t i = 0; i < count && is_possible; i++) {
        splitplan_column column = columns[i];
        const sp_span item = source->named.query ? sp_item_of_column(list, i, count) : list;
        const char *stored = stored_column(source, item, column.name);
        const char *guard =
            source->dialect
                ->read_column(source->connection, &source->arena, stored ? stored : "", &column)
                .expression;
        is_possible = stored || (!guard && !sp_is_star(item));
        sp_buffer_printf(&exact, "%s%s", i > 0 ? ", " : "", guard ? guard : "");
        if (!guard && is_possible)
            sp_buffer_add(&exact, sp_span_size(item) == 0 || sp_is_star(item)
                                      ? stored
                                      : sp_span_text(&source->arena, item));
    }
    const char *text = sp_arena_take(&source->arena, &exact);
    return is_possible ? text : NULL;
}

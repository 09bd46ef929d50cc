#include "values/types.h"

#include <string.h>

static const char *const type_names[] = {
    [SPLITPLAN_TYPE_OTHER] = "other",         [SPLITPLAN_TYPE_BOOLEAN] = "boolean",
    [SPLITPLAN_TYPE_INTEGER] = "integer",     [SPLITPLAN_TYPE_DECIMAL] = "decimal",
    [SPLITPLAN_TYPE_FLOAT] = "float",         [SPLITPLAN_TYPE_TEXT] = "text",
    [SPLITPLAN_TYPE_BINARY] = "binary",       [SPLITPLAN_TYPE_DATE] = "date",
    [SPLITPLAN_TYPE_TIME] = "time",           [SPLITPLAN_TYPE_TIME_TZ] = "time_tz",
    [SPLITPLAN_TYPE_TIMESTAMP] = "timestamp", [SPLITPLAN_TYPE_TIMESTAMP_TZ] = "timestamp_tz",
    [SPLITPLAN_TYPE_UUID] = "uuid",           [SPLITPLAN_TYPE_JSON] = "json",
};

const char *splitplan_type_name(splitplan_type type)
{
    return type_names[(size_t)type < SP_COUNT(type_names) ? type : SPLITPLAN_TYPE_OTHER];
}

bool sp_type_parse(const char *name, splitplan_type *type)
{
    for (size_t i = 0; i < SP_COUNT(type_names); i++) {
        if (strcmp(name, type_names[i]) == 0) {
            *type = (splitplan_type)i;
            return true;
        }
    }
    return false;
}

splitplan_value sp_value_copy(sp_arena *arena, splitplan_value value)
{
    if (value.data)
        value.data = sp_arena_bytes(arena, value.data, value.size);
    if (arena->failed)
        value.size = 0;
    return value;
}

bool sp_value_same(const splitplan_value *a, const splitplan_value *b)
{
    if (!a->data || !b->data)
        return a->data == b->data;
    return a->type == b->type && a->size == b->size && memcmp(a->data, b->data, a->size) == 0;
}

splitplan_column *sp_columns_copy(sp_arena *arena, const splitplan_column *columns, size_t count)
{
    splitplan_column *copies = sp_arena_array(arena, count, sizeof *copies);
    for (size_t i = 0; copies && i < count; i++) {
        copies[i] = columns[i];
        copies[i].name = sp_arena_text(arena, columns[i].name ? columns[i].name : "");
        copies[i].native_type =
            sp_arena_text(arena, columns[i].native_type ? columns[i].native_type : "");
    }
    return arena->failed ? NULL : copies;
}

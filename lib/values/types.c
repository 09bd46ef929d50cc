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

json_t *sp_column_to_json(const splitplan_column *column)
{
    return json_pack("{so ss so sI si sb sb}", "name", sp_json_text(column->name), "type",
                     splitplan_type_name(column->type), "native_type",
                     sp_json_text(column->native_type ? column->native_type : ""), "precision",
                     (json_int_t)column->precision, "scale", column->scale, "unsigned",
                     column->is_unsigned, "dynamic", column->is_dynamic);
}

splitplan_status sp_column_from_json(const json_t *object, sp_arena *arena,
                                     splitplan_column *column, splitplan_error *error)
{
    const char *type = "";
    int64_t precision = 0;
    *column = (splitplan_column){.name = "", .native_type = ""};
    SP_TRY(sp_json_read_text(object, "name", arena, &column->name, error));
    SP_TRY(sp_json_read_text(object, "native_type", arena, &column->native_type, error));
    SP_TRY(sp_json_read_text(object, "type", arena, &type, error));
    SP_TRY(sp_json_read_count(object, "precision", UINT32_MAX, &precision, error));
    SP_TRY(sp_json_read_flag(object, "unsigned", &column->is_unsigned, error));
    SP_TRY(sp_json_read_flag(object, "dynamic", &column->is_dynamic, error));
    const json_int_t scale = json_integer_value(json_object_get(object, "scale"));
    if (scale < INT32_MIN || scale > INT32_MAX)
        return sp_refuse(error, "\"scale\" is out of range");
    column->precision = (uint32_t)precision;
    column->scale = (int32_t)scale;
    if (!sp_type_parse(type, &column->type))
        return sp_refuse(error, "\"type\" has the unknown value \"%.60s\"", type);
    return SPLITPLAN_OK;
}

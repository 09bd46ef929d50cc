#include "values/column_json.h"

#include "values/types.h"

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

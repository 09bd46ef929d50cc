#include "formats/text/java_types.h"

#include "base/text.h"
#include "formats/text/convert.h"
#include "values/names.h"
#include "values/types.h"

static const sp_java_type java_types[] = {
    {"String|java.lang.String", NULL, true},
    {"Integer|java.lang.Integer", sp_convert_to_java_integer, false},
    {"Long|java.lang.Long", sp_convert_to_java_long, false},
    {"Float|java.lang.Float", sp_convert_to_java_float, false},
    {"Double|java.lang.Double", sp_convert_to_java_double, false},
    {"Boolean|java.lang.Boolean", sp_convert_to_boolean, false},
    {"BigDecimal|java.math.BigDecimal", sp_convert_to_plain_decimal, false},
    {"Date|java.sql.Date", sp_convert_to_java_date, false},
    {"Time|java.sql.Time", sp_convert_to_java_time, false},
    {"Timestamp|java.sql.Timestamp", sp_convert_to_java_timestamp, false},
    {"BytesWritable|org.apache.hadoop.io.BytesWritable", sp_convert_to_spaced_hex, false},
};

static splitplan_status map_column(const sp_part_spec *parts, sp_arena *arena, const char *item,
                                   const sp_java_type **mapped, splitplan_error *error)
{
    const char *name = NULL;
    const char *type = NULL;
    size_t column = 0;
    if (!sp_split_pair(arena, item, &name, &type))
        return sp_refuse(error, "--map-column-java takes COLUMN=TYPE, not \"%s\"", item);
    name = sp_unquote_name(arena, name);
    SP_TRY(sp_arena_check(arena, error));
    if (sp_column_index(parts->columns, parts->column_count, name, &column, error) != SPLITPLAN_OK)
        return sp_error_reword(
            error, "--map-column-java names \"%s\", which is not a column of the source", name);

    for (size_t i = 0; i < SP_COUNT(java_types); i++) {
        mapped[column] = &java_types[i];
        if (sp_is_one_of(type, java_types[i].names))
            return SPLITPLAN_OK;
    }
    (void)sp_refuse(error, "--map-column-java does not know the type \"%s\"", type);
    return sp_hint(error,
                   "use String, Integer, Long, Float, Double, Boolean, java.math.BigDecimal, "
                   "java.sql.Date, java.sql.Time or java.sql.Timestamp");
}

splitplan_status sp_java_map_columns(const sp_part_spec *parts, sp_arena *arena,
                                     const sp_java_type **mapped, splitplan_error *error)
{
    const sp_sqoop_settings *settings = parts->spec->settings;
    const sp_texts items = sp_split_names(arena, settings->map_column_java);
    for (size_t i = 0; i < items.count; i++)
        SP_TRY(map_column(parts, arena, items.items[i], mapped, error));
    return sp_arena_check(arena, error);
}

static sp_java_type natural_type(const sp_sqoop_settings *settings, const splitplan_column *column,
                                 splitplan_type type)
{
    static const sp_convert_fn converters[SPLITPLAN_TYPE_JSON + 1] = {
        [SPLITPLAN_TYPE_BOOLEAN] = sp_convert_to_boolean,
        [SPLITPLAN_TYPE_FLOAT] = sp_convert_to_java_notation,
        [SPLITPLAN_TYPE_BINARY] = sp_convert_to_spaced_hex,
        [SPLITPLAN_TYPE_DATE] = sp_convert_to_java_date,
        [SPLITPLAN_TYPE_TIME] = sp_convert_to_java_time,
        [SPLITPLAN_TYPE_TIME_TZ] = sp_convert_to_java_time,
        [SPLITPLAN_TYPE_TIMESTAMP] = sp_convert_to_java_timestamp,
        [SPLITPLAN_TYPE_TIMESTAMP_TZ] = sp_convert_to_java_timestamp,
    };
    sp_convert_fn convert = (size_t)type < SP_COUNT(converters) ? converters[type] : NULL;
    if (sp_is_bit_flag(settings, column))
        convert = sp_convert_to_boolean_if_bit;
    else if (type == SPLITPLAN_TYPE_DECIMAL && settings->decimal_exponents)
        convert = sp_convert_to_java_decimal;
    else if (type == SPLITPLAN_TYPE_FLOAT && column->precision == 32 && !column->is_dynamic)
        convert = sp_convert_real_to_java_notation;
    return (sp_java_type){.convert = convert, .is_string = !convert && !sp_type_is_number(type)};
}

sp_java_type sp_java_type_of(const sp_sqoop_settings *settings, const splitplan_column *column,
                             splitplan_type type, const sp_java_type *mapped)
{
    if (!mapped)
        return natural_type(settings, column, type);
    sp_java_type result = *mapped;
    /* A String is the server's own text, which for most binary types is their bytes. */
    if (result.is_string && sp_is_one_of(column->native_type, "bytea"))
        result.convert = sp_convert_to_hex;
    if (result.is_string && type == SPLITPLAN_TYPE_TIMESTAMP_TZ && settings->connection_zone)
        result.convert = sp_convert_to_zoneless_text;
    if (result.convert == sp_convert_to_plain_decimal && settings->decimal_exponents)
        result.convert = sp_convert_to_java_decimal;
    return result;
}

#include "formats/text/java_types.h"

#include "base/text.h"
#include "formats/text/convert.h"

#include <strings.h>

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

/* The exact name, or else the only one that differs in case. */
static splitplan_status find_column(const sp_text_layout *layout, sp_slice name, size_t *column,
                                    splitplan_error *error)
{
    size_t near_misses = 0;
    for (size_t i = 0; i < layout->column_count; i++) {
        const sp_slice candidate = sp_slice_of(layout->columns[i].name);
        if (candidate.size != name.size || strncasecmp(candidate.data, name.data, name.size) != 0)
            continue;
        *column = i;
        if (sp_slice_equal(candidate, name))
            return SPLITPLAN_OK;
        near_misses++;
    }
    if (near_misses == 1)
        return SPLITPLAN_OK;
    return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                   "--map-column-java names \"%.*s\", which is not a column of the source",
                   (int)name.size, name.data);
}

static splitplan_status map_column(const sp_text_layout *layout, sp_slice entry,
                                   const sp_java_type **mapped, splitplan_error *error)
{
    const char *equals = memrchr(entry.data, '=', entry.size);
    if (!equals)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                       "--map-column-java takes COLUMN=TYPE, not \"%.*s\"", (int)entry.size,
                       entry.data);
    const size_t name_size = (size_t)(equals - entry.data);
    const sp_slice type = sp_slice_trim((sp_slice){equals + 1, entry.size - name_size - 1});
    size_t column = 0;
    SP_TRY(find_column(layout, sp_slice_trim((sp_slice){entry.data, name_size}), &column, error));

    for (size_t i = 0; i < SP_COUNT(java_types); i++) {
        if (sp_word_index(java_types[i].names, type.data, type.size) >= 0) {
            mapped[column] = &java_types[i];
            return SPLITPLAN_OK;
        }
    }
    sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                    "--map-column-java does not know the type \"%.*s\"", (int)type.size, type.data);
    return sp_hint(error,
                   "use String, Integer, Long, Float, Double, Boolean, java.math.BigDecimal, "
                   "java.sql.Date, java.sql.Time or java.sql.Timestamp");
}

splitplan_status sp_java_map_columns(const sp_text_layout *layout, const sp_java_type **mapped,
                                     splitplan_error *error)
{
    for (const char *rest = layout->config->format.map_column_java; rest && *rest;) {
        const size_t size = strcspn(rest, ",");
        const sp_slice entry = sp_slice_trim((sp_slice){rest, size});
        if (entry.size > 0)
            SP_TRY(map_column(layout, entry, mapped, error));
        rest += size + (rest[size] == ',');
    }
    return SPLITPLAN_OK;
}

static bool is_named(const splitplan_column *column, const char *native_type)
{
    return column->native_type && strcmp(column->native_type, native_type) == 0;
}

static sp_java_type natural_type(const sp_config *config, const splitplan_column *column,
                                 splitplan_type type)
{
    if ((is_named(column, "bit") && column->precision == 1) || is_named(column, "bit(1)") ||
        (is_named(column, "tinyint(1)") && config->format.tinyint1_is_bit))
        return (sp_java_type){.convert = sp_convert_to_boolean_if_bit};

    switch (type) {
    case SPLITPLAN_TYPE_BOOLEAN:
        return (sp_java_type){.convert = sp_convert_to_boolean};
    case SPLITPLAN_TYPE_INTEGER:
        return (sp_java_type){0};
    case SPLITPLAN_TYPE_DECIMAL:
        return (sp_java_type){
            .convert = config->format.decimal_exponents ? sp_convert_to_java_decimal : NULL};
    case SPLITPLAN_TYPE_FLOAT:
        return (sp_java_type){.convert = column->precision == 32 && !column->is_dynamic
                                             ? sp_convert_real_to_java_layout
                                             : sp_convert_to_java_layout};
    case SPLITPLAN_TYPE_BINARY:
        return (sp_java_type){.convert = sp_convert_to_spaced_hex};
    case SPLITPLAN_TYPE_DATE:
        return (sp_java_type){.convert = sp_convert_to_java_date};
    case SPLITPLAN_TYPE_TIME:
    case SPLITPLAN_TYPE_TIME_TZ:
        return (sp_java_type){.convert = sp_convert_to_java_time};
    case SPLITPLAN_TYPE_TIMESTAMP:
    case SPLITPLAN_TYPE_TIMESTAMP_TZ:
        return (sp_java_type){.convert = sp_convert_to_java_timestamp};
    default:
        return java_types[0];
    }
}

sp_java_type sp_java_type_of(const sp_config *config, const splitplan_column *column,
                             splitplan_type type, const sp_java_type *mapped)
{
    if (!mapped)
        return natural_type(config, column, type);
    sp_java_type result = *mapped;
    /* A String is the server's own text, which for most binary types is their bytes. */
    if (result.is_string && is_named(column, "bytea"))
        result.convert = sp_convert_to_hex;
    if (result.is_string && type == SPLITPLAN_TYPE_TIMESTAMP_TZ && config->format.connection_zone)
        result.convert = sp_convert_to_zoneless_text;
    if (result.convert == sp_convert_to_plain_decimal && config->format.decimal_exponents)
        result.convert = sp_convert_to_java_decimal;
    return result;
}

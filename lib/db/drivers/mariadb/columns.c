/* The columns of a result. */
#include "db/drivers/mariadb/mariadb.h"

#include <string.h>

enum {
    BINARY_CHARACTER_SET = 63,
    BYTES_PER_CHARACTER = 4,
    UNKNOWN_DECIMALS = 31, /* and above */
    TYPE_VECTOR = 242      /* MySQL's */
};

static const struct {
    int code;
    splitplan_type type;
    const char *name;
    uint32_t bits;
} types[] = {
    {MYSQL_TYPE_TINY, SPLITPLAN_TYPE_INTEGER, "tinyint", 8},
    {MYSQL_TYPE_SHORT, SPLITPLAN_TYPE_INTEGER, "smallint", 16},
    {MYSQL_TYPE_INT24, SPLITPLAN_TYPE_INTEGER, "mediumint", 24},
    {MYSQL_TYPE_LONG, SPLITPLAN_TYPE_INTEGER, "int", 32},
    {MYSQL_TYPE_LONGLONG, SPLITPLAN_TYPE_INTEGER, "bigint", 64},
    {MYSQL_TYPE_YEAR, SPLITPLAN_TYPE_INTEGER, "year", 16},
    {MYSQL_TYPE_DECIMAL, SPLITPLAN_TYPE_DECIMAL, "decimal", 0},
    {MYSQL_TYPE_NEWDECIMAL, SPLITPLAN_TYPE_DECIMAL, "decimal", 0},
    {MYSQL_TYPE_FLOAT, SPLITPLAN_TYPE_FLOAT, "float", 32},
    {MYSQL_TYPE_DOUBLE, SPLITPLAN_TYPE_FLOAT, "double", 64},
    {MYSQL_TYPE_DATE, SPLITPLAN_TYPE_DATE, "date", 0},
    {MYSQL_TYPE_NEWDATE, SPLITPLAN_TYPE_DATE, "date", 0},
    {MYSQL_TYPE_TIME, SPLITPLAN_TYPE_TIME, "time", 0},
    {MYSQL_TYPE_DATETIME, SPLITPLAN_TYPE_TIMESTAMP, "datetime", 0},
    {MYSQL_TYPE_TIMESTAMP, SPLITPLAN_TYPE_TIMESTAMP, "timestamp", 0},
    {MYSQL_TYPE_BIT, SPLITPLAN_TYPE_BINARY, "bit", 0},
    {MYSQL_TYPE_JSON, SPLITPLAN_TYPE_JSON, "json", 0},
    {MYSQL_TYPE_GEOMETRY, SPLITPLAN_TYPE_BINARY, "geometry", 0},
    {TYPE_VECTOR, SPLITPLAN_TYPE_BINARY, "vector", 0},
    {MYSQL_TYPE_NULL, SPLITPLAN_TYPE_OTHER, "null", 0},
};

/* MariaDB sends its newer types as strings, and names them on the side. */
static const char *attribute(sp_arena *arena, const MYSQL_FIELD *field,
                             enum mariadb_field_attr_t which)
{
    MARIADB_CONST_STRING text = {0};
    mariadb_field_attr(&text, field, which);
    return text.length > 0 ? sp_arena_bytes(arena, text.str, text.length) : "";
}

static void describe_string(sp_arena *arena, const MYSQL_FIELD *field, splitplan_column *column)
{
    const bool is_binary = field->charsetnr == BINARY_CHARACTER_SET;
    const unsigned long size = field->length / (is_binary ? 1 : BYTES_PER_CHARACTER);
    const char *special = attribute(arena, field, MARIADB_FIELD_ATTR_DATA_TYPE_NAME);
    column->type = is_binary ? SPLITPLAN_TYPE_BINARY : SPLITPLAN_TYPE_TEXT;

    if (*special) {
        column->native_type = special;
        column->type = strcmp(special, "uuid") == 0 ? SPLITPLAN_TYPE_UUID : SPLITPLAN_TYPE_OTHER;
    } else if (strcmp(attribute(arena, field, MARIADB_FIELD_ATTR_FORMAT_NAME), "json") == 0) {
        column->native_type = "json";
        column->type = SPLITPLAN_TYPE_JSON;
    } else if (field->flags & (ENUM_FLAG | SET_FLAG)) {
        column->native_type = field->flags & ENUM_FLAG ? "enum" : "set";
        column->type = SPLITPLAN_TYPE_OTHER;
    } else if (field->type >= MYSQL_TYPE_TINY_BLOB && field->type <= MYSQL_TYPE_BLOB) {
        static const char *const names[][2] = {{"tinytext", "tinyblob"},
                                               {"text", "blob"},
                                               {"mediumtext", "mediumblob"},
                                               {"longtext", "longblob"}};
        column->native_type = names[(size > 0xFF) + (size > 0xFFFF) + (size > 0xFFFFFF)][is_binary];
    } else {
        static const char *const names[][2] = {{"varchar", "varbinary"}, {"char", "binary"}};
        column->native_type = names[field->type == MYSQL_TYPE_STRING][is_binary];
        column->precision = (uint32_t)size;
    }
}

static void describe_number(sp_arena *arena, const MYSQL_FIELD *field, splitplan_column *column)
{
    column->is_unsigned = (field->flags & UNSIGNED_FLAG) != 0;
    if (column->type == SPLITPLAN_TYPE_DECIMAL) /* its length counts the point and the sign */
        column->precision = (uint32_t)field->length - (field->decimals > 0) - !column->is_unsigned;
    if (field->type == MYSQL_TYPE_TINY && field->length == 1)
        column->native_type = "tinyint(1)";
    else if (field->type != MYSQL_TYPE_YEAR && (field->flags & ZEROFILL_FLAG))
        column->native_type = sp_arena_printf(arena, "%s zerofill", column->native_type);
}

splitplan_column sp_mariadb_column(sp_arena *arena, const MYSQL_FIELD *field)
{
    splitplan_column column = {.name = sp_arena_text(arena, field->name)};
    for (size_t i = 0; i < SP_COUNT(types); i++) {
        if (types[i].code == (int)field->type) {
            column.native_type = types[i].name;
            column.type = types[i].type;
            column.precision = types[i].bits;
        }
    }
    if (!column.native_type) {
        describe_string(arena, field, &column);
        return column;
    }
    if (field->decimals < UNKNOWN_DECIMALS || column.type == SPLITPLAN_TYPE_DECIMAL)
        column.scale = (int32_t)field->decimals;
    if (field->type == MYSQL_TYPE_BIT)
        column.precision = (uint32_t)field->length;
    else if (column.precision > 0 || column.type == SPLITPLAN_TYPE_DECIMAL)
        describe_number(arena, field, &column);
    return column;
}

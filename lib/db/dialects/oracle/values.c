/* Values and literals name their formats, since a connection's NLS settings are the user's. */
#include "db/dialects/oracle/oracle.h"

#include "base/utf8.h"
#include "values/moment.h"
#include "values/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SECONDS "SYYYY-MM-DD HH24:MI:SS"
#define GREGORIAN "'NLS_CALENDAR = GREGORIAN'"
#define BEFORE_CHRIST " BC"

enum {
    MOST_INTEGER_DIGITS = 18,
    FIRST_SURROGATE_PAIR = 0x10000,
    CHARACTERS_A_STRING = 400 /* a literal ends at 4,000 bytes, and an escaped pair takes ten */
};

static bool is_national(const splitplan_column *column)
{
    return sp_has_native_type(column, "nchar|nvarchar2|nclob");
}

/* N'...' would pass through the database's own character set, which may lack the characters. */
static void write_national(sp_buffer *sql, splitplan_value value)
{
    sp_buffer_add(sql, "UNISTR('");
    for (size_t count = 0; value.size > 0; count++) {
        if (count > 0 && count % CHARACTERS_A_STRING == 0)
            sp_buffer_add(sql, "') || UNISTR('");
        uint32_t code = 0;
        const size_t size = sp_utf8_decode(value.data, value.size, &code);
        code = size > 0 ? code : '?';
        const uint32_t above = code - FIRST_SURROGATE_PAIR;
        if (sp_is_plain_text(&(splitplan_value){.data = value.data, .size = 1}))
            sp_buffer_add_char(sql, value.data[0]);
        else if (code < FIRST_SURROGATE_PAIR)
            sp_buffer_printf(sql, "\\%04X", code);
        else
            sp_buffer_printf(sql, "\\%04X\\%04X", 0xD800 + (above >> 10), 0xDC00 + (above & 0x3FF));
        sp_value_skip(&value, size > 0 ? size : 1);
    }
    sp_buffer_add(sql, "')");
}

static void write_float(sp_buffer *sql, const splitplan_value *value)
{
    double number = NAN;
    (void)sp_parse_double(value->data, value->size, &number);
    if (sp_is_numeral(value))
        sp_buffer_printf(sql, "%.*sd", (int)value->size, value->data);
    else if (isinf(number))
        sp_buffer_printf(sql, "%sBINARY_DOUBLE_INFINITY", number < 0 ? "-" : "");
    else
        sp_buffer_add(sql, "BINARY_DOUBLE_NAN");
}

/*
 * A TIMESTAMP literal needs a time, and a space before any offset. It would keep a DATE, which has
 * no fraction, from using its index.
 */
static void write_moment(sp_buffer *sql, const splitplan_column *column, sp_moment moment)
{
    const bool is_date = sp_has_native_type(column, "date");
    const sp_moment local = {
        .has_date = true,
        .has_time = true,
        .date = {moment.is_bc ? 1 - moment.date.year : moment.date.year, moment.date.month,
                 moment.date.day},
        .seconds = moment.seconds,
        .fraction = {moment.fraction.data, is_date ? 0 : moment.fraction.size}};
    const int minutes = abs((int)moment.offset) / 60;
    sp_buffer_printf(sql, "%s'%s", is_date ? "TO_DATE(" : "TIMESTAMP ", moment.is_bc ? "-" : "");
    sp_buffer_add_moment(sql, &local);
    if (moment.has_offset && !is_date)
        sp_buffer_printf(sql, " %c%02d:%02d", moment.offset < 0 ? '-' : '+', minutes / 60,
                         minutes % 60);
    sp_buffer_add(sql, is_date ? "', '" SECONDS "', " GREGORIAN ")" : "'");
}

/* A UNION does not convert text to these types, as a comparison would. NULL for any other. */
static const char *conversion_to(const sp_key_part *part)
{
    const char *type = part->column.native_type ? part->column.native_type : "";
    if (part->is_address || strcmp(type, "rowid") == 0)
        return "CHARTOROWID";
    if (sp_starts_with(type, "interval year"))
        return "TO_YMINTERVAL";
    return sp_starts_with(type, "interval day") ? "TO_DSINTERVAL" : NULL;
}

/* An empty string is NULL, so an empty cut is written as the least value that is not. */
void sp_oracle_write_literal(sp_buffer *sql, const sp_key_part *part, const splitplan_value *value)
{
    static const splitplan_value least = {.data = "", .size = 1};
    const splitplan_column *column = &part->column;
    const splitplan_value *cut = value->size > 0 ? value : &least;
    sp_moment moment;
    if (conversion_to(part)) {
        sp_buffer_printf(sql, "%s(", conversion_to(part));
        sp_write_string(sql, cut);
        sp_buffer_add_char(sql, ')');
    } else if (column->type == SPLITPLAN_TYPE_FLOAT) {
        write_float(sql, cut);
    } else if (sp_type_is_number(column->type) && sp_is_numeral(cut)) {
        sp_write_numeral(sql, column->type, cut);
    } else if (column->type == SPLITPLAN_TYPE_BINARY) {
        sp_write_hex(sql, "HEXTORAW('", cut, "')");
    } else if (column->type == SPLITPLAN_TYPE_DATE || column->type == SPLITPLAN_TYPE_BOOLEAN) {
        sp_standard_style.write_literal(sql, part, cut);
    } else if (sp_type_has_date(column->type) && sp_moment_parse(sp_value_text(cut), &moment) &&
               moment.has_date) {
        write_moment(sql, column, moment);
    } else if (is_national(column)) {
        write_national(sql, *cut);
    } else {
        sp_write_spliced(sql, cut, &(sp_splicing){"", " || ", "CHR", ' '});
    }
}

/* Decodes a sign, the date and the time, any nine digits of a fraction, and any offset. */
static size_t decode_moment(splitplan_value *value, char *scratch)
{
    const bool is_bc = value->size > 0 && value->data[0] == '-';
    sp_value_skip(value, is_bc || (value->size > 0 && value->data[0] == ' '));
    const char *end = value->data + value->size;
    const char *point = memchr(value->data, '.', value->size);
    const char *offset = point ? point + 1 : end;
    while (offset < end && *offset >= '0' && *offset <= '9')
        offset++;
    const char *kept = offset;
    while (point && kept > point && (kept[-1] == '0' || kept[-1] == '.'))
        kept--;

    const size_t head = (size_t)(kept - value->data);
    const size_t size = head + (size_t)(end - offset);
    memcpy(scratch, value->data, head);
    memcpy(scratch + head, offset, size - head);
    memcpy(scratch + size, BEFORE_CHRIST, sizeof BEFORE_CHRIST);
    return sp_decoded(value, scratch, size + (is_bc ? strlen(BEFORE_CHRIST) : 0));
}

static sp_column_read read_moment(sp_arena *arena, const char *expression, splitplan_column *column)
{
    const char *pattern = "TO_CHAR(@, '" SECONDS ".FF9', " GREGORIAN ")";
    column->type = SPLITPLAN_TYPE_TIMESTAMP;
    if (sp_has_native_type(column, "date")) {
        pattern = "TO_CHAR(@, '" SECONDS "', " GREGORIAN ")";
    } else if (strstr(column->native_type, "time zone")) {
        pattern = "TO_CHAR(CAST(@ AS TIMESTAMP(9) WITH TIME ZONE), '" SECONDS
                  ".FF9TZH:TZM', " GREGORIAN ")";
        column->type = SPLITPLAN_TYPE_TIMESTAMP_TZ;
    }
    return (sp_column_read){sp_fill(arena, pattern, expression), {.decode = decode_moment}};
}

/* The driver calls a NUMBER with no precision a double, and would round it to one. */
static sp_column_read read_number(sp_arena *arena, const char *expression, splitplan_column *column)
{
    if (sp_has_native_type(column, "binary_float|binary_double|real")) {
        column->type = SPLITPLAN_TYPE_FLOAT;
        return (sp_column_read){sp_fill(arena,
                                        "TO_CHAR(TO_BINARY_DOUBLE(@), '9.9999999999999999EEEE',"
                                        " 'NLS_NUMERIC_CHARACTERS = ''.,''')",
                                        expression),
                                {.decode = sp_decode_double}};
    }
    if (column->type == SPLITPLAN_TYPE_FLOAT || column->scale < 0 || column->precision == 0)
        *column = (splitplan_column){.name = column->name, .native_type = column->native_type};
    else if (column->type == SPLITPLAN_TYPE_INTEGER ||
             (column->scale == 0 && column->precision <= MOST_INTEGER_DIGITS))
        return (sp_column_read){0};
    column->type = SPLITPLAN_TYPE_DECIMAL;
    return (sp_column_read){
        sp_fill(arena, "TO_CHAR(@, 'TM9', 'NLS_NUMERIC_CHARACTERS = ''.,''')", expression),
        {.decode = sp_decode_decimal}};
}

sp_column_read sp_oracle_read_column(const sp_connection *connection, sp_arena *arena,
                                     const char *expression, splitplan_column *column)
{
    if (!connection->server.alters_values)
        return (sp_column_read){0};
    if (sp_type_is_number(column->type))
        return read_number(arena, expression, column);
    if (sp_has_native_type(column, "date") || sp_starts_with(column->native_type, "timestamp"))
        return read_moment(arena, expression, column);
    return (sp_column_read){
        NULL, {.decode = column->type == SPLITPLAN_TYPE_BOOLEAN ? sp_decode_boolean : NULL}};
}

/* VSIZE does not take a large object, and no function takes a LONG or a user's own type. */
const char *sp_oracle_size_pattern(const splitplan_column *column)
{
    const bool is_text = column->type == SPLITPLAN_TYPE_TEXT;
    if (sp_has_native_type(column, "long|long raw|bfile") || column->type == SPLITPLAN_TYPE_OTHER)
        return "0";
    return is_text || sp_has_native_type(column, "blob") ? "LENGTH(@)" : "VSIZE(@)";
}

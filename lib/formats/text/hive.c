/* Hive reads a field that does not fit its column as NULL, or rounds or cuts it, all in silence. */
#include "formats/text/hive.h"

#include "base/text.h"
#include "base/utf8.h"
#include "values/decimal.h"
#include "values/moment.h"
#include "values/names.h"
#include "values/number.h"
#include "values/types.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum {
    DATE_SIZE = sizeof "2024-02-29" - 1,
    WHOLE_SECONDS_SIZE = sizeof "2024-02-29 13:14:15" - 1,
    NANOSECONDS_SIZE = sizeof "2024-02-29 13:14:15.123456789" - 1
};

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct sp_hive_column {
    const sp_delimiters *delimiters; /* the first marker for NULL is the table's */
    const char *name;
    sp_slice type_name;
    sp_hive_type type;
    bool is_first;
    bool always_fits; /* the source's own type keeps every value within the Hive type */
};

sp_hive_type sp_hive_type_parse(sp_slice name)
{
    static const struct {
        const char *names;
        sp_hive_type type;
    } types[] = {
        {"string|varchar|char", {SPLITPLAN_TYPE_TEXT, 0, 0}},
        {"binary", {SPLITPLAN_TYPE_BINARY, 0, 0}},
        {"boolean", {SPLITPLAN_TYPE_BOOLEAN, 0, 0}},
        {"tinyint", {SPLITPLAN_TYPE_INTEGER, 8, 0}},
        {"smallint", {SPLITPLAN_TYPE_INTEGER, 16, 0}},
        {"int|integer", {SPLITPLAN_TYPE_INTEGER, 32, 0}},
        {"bigint", {SPLITPLAN_TYPE_INTEGER, 64, 0}},
        {"float", {SPLITPLAN_TYPE_FLOAT, 32, 0}},
        {"double|double precision", {SPLITPLAN_TYPE_FLOAT, 64, 0}},
        {"decimal|numeric", {SPLITPLAN_TYPE_DECIMAL, 10, 0}},
        {"date", {SPLITPLAN_TYPE_DATE, 0, 0}},
        {"timestamp", {SPLITPLAN_TYPE_TIMESTAMP, 0, 0}},
    };
    const sp_type_name parsed = sp_type_name_parse(name);
    for (size_t i = 0; i < SP_COUNT(types); i++) {
        const splitplan_type kind = types[i].type.kind;
        if (sp_word_index(types[i].names, parsed.word.data, parsed.word.size) < 0)
            continue;
        if (parsed.has_brackets && (kind == SPLITPLAN_TYPE_TEXT || kind == SPLITPLAN_TYPE_DECIMAL))
            return (sp_hive_type){kind, parsed.size, parsed.scale};
        return types[i].type;
    }
    return (sp_hive_type){.kind = SPLITPLAN_TYPE_OTHER};
}

/* Hive takes 12.00 for an integer, but not .0 or 1E1. */
static bool holds_integer(unsigned bits, sp_slice text)
{
    sp_numeral number;
    if (!sp_numeral_parse(text, &number) || number.suffix.size > 0 ||
        text.data[text.data[0] == '-' || text.data[0] == '+'] == '.')
        return false;
    const long end = sp_numeral_end(&number);
    return (end <= sp_numeral_point(&number) || end == sp_numeral_first(&number)) &&
           sp_numeral_fits(&number, bits);
}

static bool holds_decimal(sp_hive_type type, sp_slice text)
{
    sp_numeral number;
    if (!sp_numeral_parse(text, &number))
        return false;
    const long first = sp_numeral_first(&number);
    const long end = sp_numeral_end(&number);
    const long point = first < end ? sp_numeral_point(&number) : first;
    return point - first <= (long)type.size - (long)type.scale && end - point <= (long)type.scale;
}

/* The float that Hive makes of the text must round to the same digits. */
static bool holds_float(unsigned bits, sp_slice text)
{
    sp_numeral number;
    if (!sp_numeral_parse(text, &number))
        return sp_slice_equal(text, sp_slice_of("NaN")) ||
               sp_slice_equal(text, sp_slice_of("Infinity")) ||
               sp_slice_equal(text, sp_slice_of("-Infinity"));
    const long first = sp_numeral_first(&number);
    const long count = sp_numeral_end(&number) - first;
    const long magnitude = count > 0 ? sp_numeral_point(&number) - first : 0;
    if (count <= (bits == 32 ? FLT_DIG : DBL_DIG) && magnitude > FLT_MIN_10_EXP &&
        magnitude <= FLT_MAX_10_EXP)
        return true;

    double value = 0;
    if (count > DBL_DECIMAL_DIG || !sp_parse_double(text.data, text.size, &value))
        return false;
    value = fabs(bits == 32 ? (double)(float)value : value);
    char again[SP_DOUBLE_TEXT_SIZE];
    (void)snprintf(again, sizeof again, "%.*e", (int)count - 1, value);
    /* The locale's point, whatever it is, follows the first digit. */
    const char *rest = again + 1 + strcspn(again + 1, "0123456789");
    bool is_same = isfinite(value) && again[0] == sp_numeral_digit(&number, first);
    for (long i = 1; is_same && i < count; i++)
        is_same = rest[i - 1] == sp_numeral_digit(&number, first + i);
    return is_same;
}

/* Hive wants every field at its full width. Its calendar lacks the days that 1582 left out. */
static bool holds_moment(sp_slice text, bool has_time)
{
    sp_moment moment;
    if (!sp_moment_parse(text, &moment) || !sp_moment_is_real(&moment) || moment.is_bc ||
        moment.has_offset || moment.has_time != has_time || text.data[4] != '-')
        return false;
    const sp_date date = moment.date;
    if (date.year == 1582 && date.month == 10 && date.day > 4 && date.day < 15)
        return false;
    if (!has_time)
        return text.size == DATE_SIZE;
    return text.size >= WHOLE_SECONDS_SIZE && text.size <= NANOSECONDS_SIZE &&
           text.data[DATE_SIZE] == ' ' && text.data[16] == ':' && text.data[18] != '.';
}

static bool holds_string(unsigned most_characters, sp_slice text, char escape)
{
    size_t characters = 0;
    for (size_t i = 0; most_characters > 0 && i < text.size; i++) {
        i += escape && text.data[i] == escape && i + 1 < text.size;
        characters += !sp_utf8_is_continuation(text.data[i]);
    }
    return characters <= most_characters && sp_utf8_is_valid(text.data, text.size);
}

/* Whether Hive reads a field's text unchanged. `escape` is the table's escape character, or NUL. */
static bool holds(sp_hive_type type, sp_slice text, char escape)
{
    switch (type.kind) {
    case SPLITPLAN_TYPE_TEXT:
        return holds_string(type.size, text, escape);
    case SPLITPLAN_TYPE_BINARY:
        return !escape || !memchr(text.data, escape, text.size);
    case SPLITPLAN_TYPE_BOOLEAN:
        return sp_word_index("true|false", text.data, text.size) >= 0;
    case SPLITPLAN_TYPE_INTEGER:
        return holds_integer(type.size, text);
    case SPLITPLAN_TYPE_FLOAT:
        return holds_float(type.size, text);
    case SPLITPLAN_TYPE_DECIMAL:
        return holds_decimal(type, text);
    case SPLITPLAN_TYPE_DATE:
    case SPLITPLAN_TYPE_TIMESTAMP:
        return holds_moment(text, type.kind == SPLITPLAN_TYPE_TIMESTAMP);
    default:
        return true;
    }
}

static splitplan_status refuse_type(const sp_hive_column *column, sp_slice text,
                                    splitplan_error *error)
{
    if (!sp_utf8_is_valid(text.data, text.size)) {
        sp_error_format(error, SPLITPLAN_ERROR_VALUE,
                        "column \"%s\" holds text that is not UTF-8, which Hive would change",
                        column->name);
        return sp_hint(error, "make it a BINARY column, as with --map-column-hive");
    }
    sp_error_format(error, SPLITPLAN_ERROR_VALUE,
                    "column \"%s\" holds %s, which a Hive %.*s cannot hold", column->name,
                    sp_excerpt_of(text).text, (int)column->type_name.size, column->type_name.data);
    return sp_hint(error, "give the Hive column a type that can, such as STRING, with "
                          "--map-column-hive or ALTER TABLE; or round or cast it in --query");
}

static splitplan_status check(const void *context, sp_slice text, splitplan_error *error)
{
    const sp_hive_column *column = context;
    if (sp_slice_equal(text, column->delimiters->nulls[0])) {
        sp_error_format(error, SPLITPLAN_ERROR_VALUE,
                        "column \"%s\" holds the text \"%s\", which Hive would read as NULL",
                        column->name, column->delimiters->nulls[0].data);
        return sp_hint(error,
                       "with --null-string '\\\\N' --escaped-by '\\\\' no text can be taken for "
                       "NULL; --keep-raw-delimiters writes the value as Sqoop does");
    }
    if (!column->always_fits && !holds(column->type, text, column->delimiters->escape.data[0]))
        return refuse_type(column, text, error);
    if (!column->is_first || !sp_slice_starts_with(text, BYTE_ORDER_MARK))
        return SPLITPLAN_OK;
    sp_error_format(error, SPLITPLAN_ERROR_VALUE,
                    "column \"%s\" holds text that starts with a byte-order mark, which Hive drops "
                    "from the start of a file",
                    column->name);
    return sp_hint(error, "put another column first, or use --as-parquetfile");
}

/* A float's digits are the fewest that name it, so they need no slow proof. */
static bool always_fits(const splitplan_column *source, sp_hive_type type)
{
    return !source->is_dynamic && source->type == SPLITPLAN_TYPE_FLOAT &&
           type.kind == SPLITPLAN_TYPE_FLOAT && type.size == 64;
}

splitplan_status sp_hive_columns_read(const sp_text_schema *schema, const char *types,
                                      const sp_hive_column **columns, splitplan_error *error)
{
    const sp_part_spec *parts = &schema->parts;
    const char *rest = types;
    sp_hive_column *items = sp_arena_array(schema->arena, parts->column_count, sizeof *items);
    if (!items)
        return sp_out_of_memory(error);

    size_t count = 0;
    for (; *rest && count < parts->column_count; count++) {
        const sp_slice name = {rest, strcspn(rest, ";")};
        const sp_hive_type type = sp_hive_type_parse(name);
        items[count] = (sp_hive_column){.delimiters = &schema->delimiters,
                                        .name = parts->columns[count].name,
                                        .type_name = name,
                                        .type = type,
                                        .is_first = count == 0,
                                        .always_fits = always_fits(&parts->columns[count], type)};
        rest += name.size + (rest[name.size] == ';');
    }
    *columns = items;
    if (*rest || count < parts->column_count)
        return sp_refuse(error,
                         "--hive-types must have one type for each of the source's %zu columns",
                         parts->column_count);
    return SPLITPLAN_OK;
}

void sp_hive_column_adapt(const sp_hive_column *columns, size_t column, splitplan_type type,
                          sp_field_style *style)
{
    const sp_hive_column *hive = &columns[column];
    const splitplan_type kind = hive->type.kind;
    if (kind == SPLITPLAN_TYPE_BINARY)
        style->convert = sp_convert_to_base64;
    else if (kind == SPLITPLAN_TYPE_BOOLEAN)
        style->convert = sp_convert_to_boolean_if_bit;
    else if (sp_type_is_number(kind) && type == SPLITPLAN_TYPE_BOOLEAN)
        style->convert = sp_convert_to_java_integer;
    else if (sp_type_is_number(kind) && style->convert == sp_convert_to_boolean_if_bit)
        style->convert = NULL;
    /* These read any other marker as a value. */
    if (kind == SPLITPLAN_TYPE_TEXT || kind == SPLITPLAN_TYPE_BINARY)
        style->null = hive->delimiters->nulls[0];
    if (!hive->delimiters->may_be_in_values)
        style->check = (sp_field_check){check, hive};
}

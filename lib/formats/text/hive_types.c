/* Hive reads a field that does not fit its column as NULL, or rounds or cuts it, all in silence. */
#include "formats/text/hive_types.h"

#include "base/text.h"
#include "base/utf8.h"
#include "formats/typed/type_names.h"
#include "values/moment.h"
#include "values/number.h"
#include "values/numeral.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum {
    DATE_SIZE = sizeof "2024-02-29" - 1,
    WHOLE_SECONDS_SIZE = sizeof "2024-02-29 13:14:15" - 1,
    NANOSECONDS_SIZE = sizeof "2024-02-29 13:14:15.123456789" - 1
};

sp_hive_type sp_hive_type_parse(sp_slice name)
{
    static const struct {
        const char *names;
        sp_hive_type type;
    } types[] = {
        {"string|varchar|char", {SP_HIVE_STRING, 0, 0}},
        {"binary", {SP_HIVE_BINARY, 0, 0}},
        {"boolean", {SP_HIVE_BOOLEAN, 0, 0}},
        {"tinyint", {SP_HIVE_INTEGER, 8, 0}},
        {"smallint", {SP_HIVE_INTEGER, 16, 0}},
        {"int|integer", {SP_HIVE_INTEGER, 32, 0}},
        {"bigint", {SP_HIVE_INTEGER, 64, 0}},
        {"float", {SP_HIVE_FLOAT, 32, 0}},
        {"double|double precision", {SP_HIVE_FLOAT, 64, 0}},
        {"decimal|numeric", {SP_HIVE_DECIMAL, 10, 0}},
        {"date", {SP_HIVE_DATE, 0, 0}},
        {"timestamp", {SP_HIVE_TIMESTAMP, 0, 0}},
    };
    const sp_type_name parsed = sp_type_name_parse(name);
    for (size_t i = 0; i < SP_COUNT(types); i++) {
        const sp_hive_kind kind = types[i].type.kind;
        if (sp_word_index(types[i].names, parsed.word.data, parsed.word.size) < 0)
            continue;
        if (parsed.has_brackets && (kind == SP_HIVE_STRING || kind == SP_HIVE_DECIMAL))
            return (sp_hive_type){kind, parsed.size, parsed.scale};
        return types[i].type;
    }
    return (sp_hive_type){.kind = SP_HIVE_OTHER};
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

bool sp_hive_type_holds(sp_hive_type type, sp_slice text, char escape)
{

    switch (type.kind) {
    case SP_HIVE_STRING:
        return holds_string(type.size, text, escape);
    case SP_HIVE_BINARY:
        return !escape || !memchr(text.data, escape, text.size);
    case SP_HIVE_BOOLEAN:
        return sp_word_index("true|false", text.data, text.size) >= 0;
    case SP_HIVE_INTEGER:
        return holds_integer(type.size, text);
    case SP_HIVE_FLOAT:
        return holds_float(type.size, text);
    case SP_HIVE_DECIMAL:
        return holds_decimal(type, text);
    case SP_HIVE_DATE:
    case SP_HIVE_TIMESTAMP:
        return holds_moment(text, type.kind == SP_HIVE_TIMESTAMP);
    default:
        return true;
    }
}

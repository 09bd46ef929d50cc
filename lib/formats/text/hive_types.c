/* Hive reads a field that does not fit its column as NULL, or rounds or cuts it, all in silence. */
#include "formats/text/hive_types.h"

#include "base/text.h"
#include "base/utf8.h"
#include "values/calendar.h"
#include "values/cursor.h"
#include "values/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum {
    LARGEST_NUMBER = 100000000,
    MOST_FRACTION_DIGITS = 9
};

/* A decimal number, as 0.DIGITS times ten to `magnitude`. */
typedef struct decimal {
    char digits[DBL_DECIMAL_DIG]; /* the first of them */
    int64_t count;                /* with no zeros at either end */
    int64_t magnitude;
} decimal;

/* Passes a run of digits. A number that is too large stays too large. */
static unsigned take_number(sp_cursor *c)
{
    unsigned number = 0;
    for (unsigned digit = 0; sp_scan_digit(c, &digit);)
        number = number < LARGEST_NUMBER ? number * 10 + digit : number;
    return number;
}

static void skip_spaces(sp_cursor *c)
{
    while (sp_scan_symbol(c, ' '))
        continue;
}

static void take_arguments(sp_cursor *c, sp_hive_type *type)
{
    skip_spaces(c);
    type->size = take_number(c);
    skip_spaces(c);
    sp_scan_symbol(c, ',');
    skip_spaces(c);
    type->scale = take_number(c);
}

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
    const char *bracket = memchr(name.data, '(', name.size);
    const sp_slice word =
        sp_slice_trim((sp_slice){name.data, bracket ? (size_t)(bracket - name.data) : name.size});
    for (size_t i = 0; i < SP_COUNT(types); i++) {
        if (sp_word_index(types[i].names, word.data, word.size) < 0)
            continue;
        sp_hive_type type = types[i].type;
        if (bracket)
            take_arguments(&(sp_cursor){bracket + 1, name.data + name.size}, &type);
        return type;
    }
    return (sp_hive_type){.kind = SP_HIVE_OTHER};
}

static bool parse_decimal(sp_slice text, decimal *number)
{
    sp_cursor c = {text.data, text.data + text.size};
    *number = (decimal){0};
    sp_scan_sign(&c);
    bool has_digits = false;
    bool is_fraction = false;
    for (int64_t seen = 0; sp_at_digit(&c) || (!is_fraction && c.at < c.end && *c.at == '.');) {
        const char symbol = *c.at++;
        is_fraction |= symbol == '.';
        has_digits |= symbol != '.';
        if (symbol == '.' || (symbol == '0' && seen == 0)) {
            number->magnitude -= symbol == '0' && is_fraction;
            continue;
        }
        if (seen < DBL_DECIMAL_DIG)
            number->digits[seen] = symbol;
        seen++;
        number->count = symbol == '0' ? number->count : seen;
        number->magnitude += !is_fraction;
    }
    if (sp_scan_symbol(&c, 'E') || sp_scan_symbol(&c, 'e')) {
        const int sign = sp_scan_sign(&c) ? -1 : 1;
        has_digits &= sp_at_digit(&c);
        number->magnitude += sign * (int64_t)take_number(&c);
    }
    number->magnitude = number->count > 0 ? number->magnitude : 0;
    return has_digits && c.at == c.end;
}

static bool holds_integer(unsigned bits, sp_slice text)
{
    sp_cursor c = {text.data, text.data + text.size};
    const uint64_t most = (UINT64_C(1) << (bits - 1)) - !sp_scan_sign(&c);
    if (!sp_at_digit(&c))
        return false;
    uint64_t number = 0;
    for (unsigned digit = 0; sp_scan_digit(&c, &digit); number = number * 10 + digit) {
        if (number > (most - digit) / 10)
            return false;
    }
    for (bool more = sp_scan_symbol(&c, '.'); more;)
        more = sp_scan_symbol(&c, '0');
    return c.at == c.end;
}

static bool holds_decimal(sp_hive_type type, sp_slice text)
{
    decimal number;
    return parse_decimal(text, &number) && number.magnitude <= (int64_t)type.size - type.scale &&
           number.count - number.magnitude <= type.scale;
}

/* The float that Hive makes of the text must round to the same digits. */
static bool holds_float(unsigned bits, sp_slice text)
{
    decimal number;
    if (!parse_decimal(text, &number))
        return sp_slice_equal(text, sp_slice_of("NaN")) ||
               sp_slice_equal(text, sp_slice_of("Infinity")) ||
               sp_slice_equal(text, sp_slice_of("-Infinity"));
    if (number.count <= (bits == 32 ? FLT_DIG : DBL_DIG) && number.magnitude > FLT_MIN_10_EXP &&
        number.magnitude <= FLT_MAX_10_EXP)
        return true;

    double value = 0;
    if (number.count > DBL_DECIMAL_DIG || !sp_parse_double(text.data, text.size, &value))
        return false;
    value = fabs(bits == 32 ? (double)(float)value : value);
    char again[SP_DOUBLE_TEXT_SIZE];
    (void)snprintf(again, sizeof again, "%.*e", (int)number.count - 1, value);
    /* The locale's point, whatever it is, follows the first digit. */
    const char *rest = again + 1 + strcspn(again + 1, "0123456789");
    return isfinite(value) && again[0] == number.digits[0] &&
           memcmp(rest, number.digits + 1, (size_t)number.count - 1) == 0;
}

static bool take_part(sp_cursor *c, char before, long digits, unsigned most, int *part)
{
    if (before && !sp_scan_symbol(c, before))
        return false;
    const char *start = c->at;
    const unsigned number = take_number(c);
    *part = (int)number;
    return c->at - start == digits && number <= most;
}

/* Java's calendar lacks the ten days that Gregory's reform left out. */
static bool take_date(sp_cursor *c)
{
    int year = 0;
    sp_date date = {0};
    if (!take_part(c, 0, 4, 9999, &year) || !take_part(c, '-', 2, 12, &date.month) ||
        !take_part(c, '-', 2, 31, &date.day) || year == 0 || date.month == 0)
        return false;
    date.year = year;
    return sp_date_from_days(sp_days_from_date(date)).day == date.day &&
           !(year == 1582 && date.month == 10 && date.day > 4 && date.day < 15);
}

static bool take_time(sp_cursor *c)
{
    int part = 0;
    return take_part(c, ' ', 2, 23, &part) && take_part(c, ':', 2, 59, &part) &&
           take_part(c, ':', 2, 59, &part) &&
           (!sp_scan_symbol(c, '.') || sp_scan_digits(c) <= MOST_FRACTION_DIGITS);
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
    sp_cursor c = {text.data, text.data + text.size};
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
        return take_date(&c) && c.at == c.end;
    case SP_HIVE_TIMESTAMP:
        return take_date(&c) && take_time(&c) && c.at == c.end;
    default:
        return true;
    }
}

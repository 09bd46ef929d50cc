/* Dates and times. */
#include "formats/typed/scalar.h"

#include "values/calendar.h"

#include <string.h>

/* Hive's calendar is Julian before 1582-10-15, and it ends with the year 9999. */
enum {
    HIVE_FIRST_DAY = -141427,
    HIVE_END_DAY = 2932897
};

static inline bool scan_two_digits(sp_cursor *cursor, unsigned *number)
{
    unsigned tens = 0;
    if (!sp_scan_digit(cursor, &tens) || !sp_scan_digit(cursor, number))
        return false;
    *number += tens * 10;
    return true;
}

/* Takes " BC" off the end. */
static inline bool scan_era(sp_cursor *cursor)
{
    if (cursor->end - cursor->at < 3 || memcmp(cursor->end - 3, " BC", 3) != 0)
        return false;
    cursor->end -= 3;
    return true;
}

static inline bool scan_date(sp_cursor *cursor, int64_t *days)
{
    const bool is_bc = scan_era(cursor);
    const char *first = cursor->at;
    int64_t year = 0;
    for (unsigned digit = 0; cursor->at - first < 7 && sp_scan_digit(cursor, &digit);)
        year = year * 10 + digit;
    if (cursor->at - first < 4 || year == 0)
        return false;

    unsigned month = 0;
    unsigned day = 0;
    if (!sp_scan_symbol(cursor, '-') || !scan_two_digits(cursor, &month) ||
        !sp_scan_symbol(cursor, '-') || !scan_two_digits(cursor, &day) || month < 1 || month > 12 ||
        day < 1)
        return false;
    *days = sp_days_from_date((sp_date){is_bc ? 1 - year : year, (int)month, (int)day});
    return day <= 28 || sp_date_from_days(*days).day == (int)day;
}

/* HH, HH:MM or HH:MM:SS, with at least `least_parts` parts, as microseconds. */
static inline bool scan_clock(sp_cursor *cursor, int least_parts, int64_t *micros)
{
    unsigned seconds = 0;
    for (int part = 0; part < 3; part++) {
        unsigned number = 0;
        const bool is_there = part == 0 || sp_scan_symbol(cursor, ':');
        if (is_there ? !scan_two_digits(cursor, &number) : part < least_parts)
            return false;
        if (number >= (part == 0 ? 24 : 60))
            return false;
        seconds = seconds * 60 + number;
    }
    *micros = seconds * SP_MICROS_PER_SECOND;
    return true;
}

/* Stops short of a digit that is finer than a microsecond and is not zero. */
static inline bool scan_time(sp_cursor *cursor, int64_t *micros)
{
    if (!scan_clock(cursor, 3, micros))
        return false;
    if (!sp_scan_symbol(cursor, '.'))
        return true;
    unsigned digit = 0;
    for (unsigned unit = 100000; unit > 0 && sp_scan_digit(cursor, &digit); unit /= 10)
        *micros += (int64_t)digit * unit;
    while (sp_scan_symbol(cursor, '0'))
        continue;
    return true;
}

static inline bool scan_offset(sp_cursor *cursor, int64_t *micros)
{
    if (sp_scan_symbol(cursor, 'Z'))
        return true;
    sp_scan_symbol(cursor, ' ');
    const bool is_west = sp_scan_symbol(cursor, '-');
    if ((!is_west && !sp_scan_symbol(cursor, '+')) || !scan_clock(cursor, 1, micros))
        return false;
    *micros = is_west ? -*micros : *micros;
    return true;
}

bool sp_convert_date(const sp_field *field, const splitplan_value *value, char *out)
{
    sp_cursor cursor = sp_cursor_of(value);
    int64_t days = 0;
    const bool is_date = scan_date(&cursor, &days) && cursor.at == cursor.end;
    memcpy(out, &days, sizeof days);
    if (field->is_for_hive)
        return is_date && days >= HIVE_FIRST_DAY && days < HIVE_END_DAY;
    return is_date && days > INT32_MIN && days < INT32_MAX;
}

bool sp_convert_time(const sp_field *field, const splitplan_value *value, char *out)
{
    (void)field;
    sp_cursor cursor = sp_cursor_of(value);
    int64_t micros = 0;
    const bool is_time = scan_time(&cursor, &micros) && cursor.at == cursor.end;
    memcpy(out, &micros, sizeof micros);
    return is_time;
}

static int64_t zone_micros(const sp_zone *zone, int64_t micros)
{
    const int64_t instant = micros / SP_MICROS_PER_SECOND - (micros % SP_MICROS_PER_SECOND < 0);
    return sp_zone_offset(zone, instant) * SP_MICROS_PER_SECOND;
}

bool sp_convert_timestamp(const sp_field *field, const splitplan_value *value, char *out)
{
    sp_cursor cursor = sp_cursor_of(value);
    int64_t days = 0;
    int64_t time = 0;
    int64_t offset = 0;
    if (!scan_date(&cursor, &days))
        return false;
    if ((sp_scan_symbol(&cursor, ' ') || sp_scan_symbol(&cursor, 'T')) &&
        !scan_time(&cursor, &time))
        return false;
    if (field->kind == SP_FIELD_INSTANT && !scan_offset(&cursor, &offset))
        return false;

    int64_t micros = 0;
    if (cursor.at != cursor.end || __builtin_mul_overflow(days, SP_MICROS_PER_DAY, &micros) ||
        __builtin_add_overflow(micros, time - offset, &micros))
        return false;
    if (field->zone && __builtin_add_overflow(micros, zone_micros(field->zone, micros), &micros))
        return false;
    memcpy(out, &micros, sizeof micros);
    return !field->is_for_hive || (micros >= HIVE_FIRST_DAY * SP_MICROS_PER_DAY &&
                                   micros < HIVE_END_DAY * SP_MICROS_PER_DAY);
}

/* Dates and times. */
#include "formats/typed/scalar.h"

#include "values/moment.h"
#include "values/types.h"

#include <string.h>

/* Hive's calendar is Julian before 1582-10-15, and it ends with the year 9999. */
enum {
    HIVE_FIRST_DAY = -141427,
    HIVE_END_DAY = 2932897
};

enum {
    MICRO_PLACES = 6
};

/* False also for a time that is finer than a microsecond. */
static inline bool parse(const splitplan_value *value, sp_moment *moment)
{
    return sp_moment_parse(sp_value_text(value), moment) && moment->fraction.size <= MICRO_PLACES;
}

bool sp_convert_date(const sp_field *field, const splitplan_value *value, char *out)
{
    sp_moment moment;
    if (!parse(value, &moment) || !sp_moment_is_real(&moment) || moment.has_time)
        return false;
    const int64_t days = sp_days_from_date(moment.date);
    memcpy(out, &days, sizeof days);
    if (field->is_for_hive)
        return days >= HIVE_FIRST_DAY && days < HIVE_END_DAY;
    return days > INT32_MIN && days < INT32_MAX;
}

bool sp_convert_time(const sp_field *field, const splitplan_value *value, char *out)
{
    (void)field;
    sp_moment moment;
    if (!parse(value, &moment) || moment.has_date || moment.has_offset || moment.is_negative)
        return false;
    const int64_t micros =
        moment.seconds * SP_MICROS_PER_SECOND + sp_moment_fraction(&moment, MICRO_PLACES);
    memcpy(out, &micros, sizeof micros);
    return moment.seconds < SP_SECONDS_PER_DAY;
}

bool sp_convert_timestamp(const sp_field *field, const splitplan_value *value, char *out)
{
    sp_moment moment;
    if (!parse(value, &moment) || !sp_moment_is_real(&moment) ||
        moment.has_offset != (field->kind == SP_FIELD_INSTANT))
        return false;
    int64_t seconds = sp_moment_clock(&moment) - moment.offset;
    if (field->zone)
        seconds += sp_zone_offset(field->zone, seconds);

    int64_t micros = 0;
    if (__builtin_mul_overflow(seconds, SP_MICROS_PER_SECOND, &micros) ||
        __builtin_add_overflow(micros, sp_moment_fraction(&moment, MICRO_PLACES), &micros))
        return false;
    memcpy(out, &micros, sizeof micros);
    return !field->is_for_hive || (micros >= HIVE_FIRST_DAY * SP_MICROS_PER_DAY &&
                                   micros < HIVE_END_DAY * SP_MICROS_PER_DAY);
}

/* The proleptic Gregorian calendar. Year 0 is 1 BC. */
#ifndef SP_VALUES_CALENDAR_H
#define SP_VALUES_CALENDAR_H

#include <stdint.h>

typedef struct sp_date {
    int64_t year;
    int month; /* from 1 */
    int day;
} sp_date;

/* Rounds down, whatever the sign of `number`. */
static inline int64_t sp_floor_divide(int64_t number, int64_t divisor)
{
    return number / divisor - (number % divisor < 0);
}

/* Years are counted from March here, which puts each leap day last. */
static inline int64_t sp_days_before_march(int64_t year)
{
    return 365 * year + sp_floor_divide(year, 4) - sp_floor_divide(year, 100) +
           sp_floor_divide(year, 400) - 719468;
}

/* Days since 1970-01-01. */
static inline int64_t sp_days_from_date(sp_date date)
{
    const int months_since_march = (date.month + 9) % 12;
    return sp_days_before_march(date.year - (date.month < 3)) + (153 * months_since_march + 2) / 5 +
           date.day - 1;
}

static inline sp_date sp_date_from_days(int64_t days)
{
    int64_t year = sp_floor_divide((days + 719468) * 400, 146097) + 1;
    while (sp_days_before_march(year) > days)
        year--;
    const int day_of_year = (int)(days - sp_days_before_march(year));
    const int months_since_march = (5 * day_of_year + 2) / 153;
    const int month = (months_since_march + 2) % 12 + 1;
    return (sp_date){year + (month < 3), month,
                     day_of_year - (153 * months_since_march + 2) / 5 + 1};
}

#endif

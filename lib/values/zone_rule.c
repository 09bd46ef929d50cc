#include "values/zone_rule.h"

#include "values/calendar.h"

enum {
    HOUR = 60 * 60,
    DAY = 24 * HOUR,
    THURSDAY = 4, /* 1970-01-01 */
    DAYS_BEFORE_MARCH = 59
};

static bool take_number(sp_cursor *c, int least, int most, int *number)
{
    const char *start = c->at;
    *number = 0;
    for (unsigned digit = 0; *number <= most && sp_scan_digit(c, &digit);)
        *number = *number * 10 + (int)digit;
    return c->at > start && *number >= least && *number <= most;
}

/* Three letters or more, or anything between angle brackets. */
static bool take_abbreviation(sp_cursor *c)
{
    const char *start = c->at;
    if (sp_scan_symbol(c, '<')) {
        while (c->at < c->end && *c->at != '>')
            c->at++;
        return sp_scan_symbol(c, '>');
    }
    while (c->at < c->end && (unsigned)((*c->at | ' ') - 'a') < 26)
        c->at++;
    return c->at - start >= 3;
}

/* [+-]H[:M[:S]] */
static bool take_duration(sp_cursor *c, int32_t *seconds)
{
    const bool is_negative = sp_scan_sign(c);
    int hours = 0;
    int minutes = 0;
    int rest = 0;
    if (!take_number(c, 0, 167, &hours) ||
        (sp_scan_symbol(c, ':') && !take_number(c, 0, 59, &minutes)) ||
        (sp_scan_symbol(c, ':') && !take_number(c, 0, 59, &rest)))
        return false;
    *seconds = (hours * HOUR + minutes * 60 + rest) * (is_negative ? -1 : 1);
    return true;
}

static bool take_offset(sp_cursor *c, int32_t *offset)
{
    const bool is_taken = take_duration(c, offset);
    *offset = -*offset;
    return is_taken;
}

static bool take_day(sp_cursor *c, sp_zone_change *change)
{
    if (sp_scan_symbol(c, 'M'))
        return take_number(c, 1, 12, &change->month) && sp_scan_symbol(c, '.') &&
               take_number(c, 1, 5, &change->week) && sp_scan_symbol(c, '.') &&
               take_number(c, 0, 6, &change->day);
    change->skips_leap_day = sp_scan_symbol(c, 'J');
    if (!take_number(c, change->skips_leap_day, 365, &change->day))
        return false;
    change->day -= change->skips_leap_day;
    return true;
}

static bool take_change(sp_cursor *c, sp_zone_change *change)
{
    *change = (sp_zone_change){.seconds = 2 * HOUR};
    return sp_scan_symbol(c, ',') && take_day(c, change) &&
           (!sp_scan_symbol(c, '/') || take_duration(c, &change->seconds));
}

bool sp_zone_rule_parse(sp_cursor text, sp_zone_rule *rule)
{
    /* A rule that names no days has those of the United States. */
    *rule = (sp_zone_rule){.start = {.month = 3, .week = 2, .seconds = 2 * HOUR},
                           .end = {.month = 11, .week = 1, .seconds = 2 * HOUR}};
    if (!take_abbreviation(&text) || !take_offset(&text, &rule->standard))
        return false;
    rule->summer = rule->standard;
    if (text.at == text.end)
        return true;
    rule->summer += HOUR;
    if (!take_abbreviation(&text) ||
        (text.at < text.end && *text.at != ',' && !take_offset(&text, &rule->summer)))
        return false;
    return text.at == text.end || (take_change(&text, &rule->start) &&
                                   take_change(&text, &rule->end) && text.at == text.end);
}

static int64_t day_of(const sp_zone_change *change, int64_t year)
{
    if (change->skips_leap_day && change->day >= DAYS_BEFORE_MARCH)
        return sp_days_before_march(year) + change->day - DAYS_BEFORE_MARCH;
    if (change->month == 0)
        return sp_days_from_date((sp_date){year, 1, 1}) + change->day;

    const int64_t first = sp_days_from_date((sp_date){year, change->month, 1});
    const int64_t next_month =
        sp_days_from_date((sp_date){year + change->month / 12, change->month % 12 + 1, 1});
    const int64_t wait = ((change->day - THURSDAY - first) % 7 + 7) % 7;
    const int64_t day = first + wait + 7 * (int64_t)(change->week - 1);
    return day < next_month ? day : day - 7;
}

int32_t sp_zone_rule_offset(const sp_zone_rule *rule, int64_t instant)
{
    if (rule->summer == rule->standard)
        return rule->standard;
    const int64_t year = sp_date_from_days(sp_floor_divide(instant + rule->standard, DAY)).year;
    const int64_t start = day_of(&rule->start, year) * DAY + rule->start.seconds - rule->standard;
    const int64_t end = day_of(&rule->end, year) * DAY + rule->end.seconds - rule->summer;
    const bool is_summer =
        start < end ? instant >= start && instant < end : instant >= start || instant < end;
    return is_summer ? rule->summer : rule->standard;
}

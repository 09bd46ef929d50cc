/* The system's zone files have the format of RFC 8536: a list of changes, and a rule for later. */
#include "values/zone.h"

#include "base/files.h"
#include "base/text.h"
#include "values/moment.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define UTC_NAMES "UTC|GMT|UT|Z|Etc/UTC|Etc/GMT"

enum {
    HOUR = 60 * 60,
    DAY = 24 * HOUR,
    WESTWARD = -1, /* the sign of a rule's offsets */
    THURSDAY = 4,  /* 1970-01-01 */
    DAYS_BEFORE_MARCH = 59,
    LARGEST_FILE = 1024 * 1024,
    COUNTS_AT = 20,
    HEADER_SIZE = 44,
    TYPE_SIZE = 6
};

/* When in each year the clock changes. */
typedef struct yearly_change {
    int month; /* 0 if `day` counts from the start of the year */
    int week;  /* 5 is the last */
    int day;   /* of the week, from Sunday; or of the year, from 0 */
    bool skips_leap_day;
    int32_t seconds; /* after that day's midnight */
} yearly_change;

/* POSIX's rule for a time zone, such as CET-1CEST,M3.5.0,M10.5.0/3. */
typedef struct zone_rule {
    int32_t standard; /* seconds east of Greenwich, as is the next */
    int32_t summer;
    yearly_change start;
    yearly_change end;
} zone_rule;

struct sp_zone {
    int64_t *changes; /* rising instants */
    int32_t *offsets; /* before each change, and after the last */
    size_t count;
    bool has_rule; /* for the time after the last change */
    zone_rule rule;
};

static bool take_number(sp_cursor *c, int least, int most, int *number)
{
    *number = sp_scan_number(c, 1, 9);
    return *number >= least && *number <= most;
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
static bool take_duration(sp_cursor *c, int sign, int32_t *seconds)
{
    const bool is_negative = sp_scan_sign(c);
    int hours = 0;
    int minutes = 0;
    int rest = 0;
    if (!take_number(c, 0, 167, &hours) ||
        (sp_scan_symbol(c, ':') && !take_number(c, 0, 59, &minutes)) ||
        (sp_scan_symbol(c, ':') && !take_number(c, 0, 59, &rest)))
        return false;
    *seconds = (hours * HOUR + minutes * 60 + rest) * (is_negative ? -sign : sign);
    return true;
}

static bool take_day(sp_cursor *c, yearly_change *change)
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

static bool take_change(sp_cursor *c, yearly_change *change)
{
    *change = (yearly_change){.seconds = 2 * HOUR};
    return sp_scan_symbol(c, ',') && take_day(c, change) &&
           (!sp_scan_symbol(c, '/') || take_duration(c, 1, &change->seconds));
}

static bool parse_rule(sp_cursor text, zone_rule *rule)
{
    /* A rule that names no days has those of the United States. */
    *rule = (zone_rule){.start = {.month = 3, .week = 2, .seconds = 2 * HOUR},
                        .end = {.month = 11, .week = 1, .seconds = 2 * HOUR}};
    if (!take_abbreviation(&text) || !take_duration(&text, WESTWARD, &rule->standard))
        return false;
    rule->summer = rule->standard;
    if (text.at == text.end)
        return true;
    rule->summer += HOUR;
    if (!take_abbreviation(&text) ||
        (text.at < text.end && *text.at != ',' && !take_duration(&text, WESTWARD, &rule->summer)))
        return false;
    return text.at == text.end || (take_change(&text, &rule->start) &&
                                   take_change(&text, &rule->end) && text.at == text.end);
}

static int64_t day_of(const yearly_change *change, int64_t year)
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

static int32_t rule_offset(const zone_rule *rule, int64_t instant)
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

/* The data that follows one header. */
typedef struct block {
    const char *times;
    size_t time_count;
    size_t type_count;
    const char *end;
} block;

static uint64_t read_big_endian(const char *bytes, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | (unsigned char)bytes[i];
    return number;
}

static bool find_block(const char *at, const char *end, size_t time_size, block *found)
{
    if (end - at < HEADER_SIZE || memcmp(at, "TZif", 4) != 0)
        return false;
    /* What the header counts: two kinds of flags, leap seconds, times, types and letters. */
    const uint64_t item_sizes[] = {1, 1, time_size + 4, time_size + 1, TYPE_SIZE, 1};
    uint64_t counts[SP_COUNT(item_sizes)];
    uint64_t size = HEADER_SIZE;
    for (size_t i = 0; i < SP_COUNT(counts); i++) {
        counts[i] = read_big_endian(at + COUNTS_AT + 4 * i, 4);
        size += counts[i] * item_sizes[i];
    }
    if (size > (uint64_t)(end - at) || counts[4] == 0)
        return false;
    *found = (block){at + HEADER_SIZE, (size_t)counts[3], (size_t)counts[4], at + size};
    return true;
}

/* The first block has times of 32 bits, and the second repeats it with 64. */
static bool parse_file(sp_arena *arena, const char *bytes, const char *end, sp_zone *zone)
{
    block data;
    if (!find_block(bytes, end, 4, &data) || !find_block(data.end, end, 8, &data))
        return false;
    zone->count = data.time_count;
    zone->changes = sp_arena_array(arena, zone->count + 1, sizeof *zone->changes);
    zone->offsets = sp_arena_array(arena, zone->count + 1, sizeof *zone->offsets);
    if (!zone->changes || !zone->offsets)
        return false;

    const char *indexes = data.times + 8 * zone->count;
    const char *types = indexes + zone->count;
    zone->offsets[0] = (int32_t)read_big_endian(types, 4);
    for (size_t i = 0; i < zone->count; i++) {
        const size_t type = (unsigned char)indexes[i];
        if (type >= data.type_count)
            return false;
        zone->changes[i] = (int64_t)read_big_endian(data.times + 8 * i, 8);
        zone->offsets[i + 1] = (int32_t)read_big_endian(types + TYPE_SIZE * type, 4);
    }
    zone->has_rule = end - data.end > 2;
    return !zone->has_rule || parse_rule((sp_cursor){data.end + 1, end - 1}, &zone->rule);
}

static bool read_file(sp_arena *arena, const char *name, sp_zone *zone)
{
    const char *directory = getenv("TZDIR");
    const char *path = name;
    if (*name != '/')
        path = sp_arena_printf(arena, "%s/%s",
                               directory && *directory ? directory : "/usr/share/zoneinfo", name);
    sp_buffer file = {0};
    const bool is_read = sp_read_file(path, LARGEST_FILE, &file) == 0 && file.size > 0 &&
                         parse_file(arena, file.data, file.data + file.size, zone);
    arena->failed |= file.failed;
    sp_buffer_free(&file);
    return is_read;
}

static bool read_rule(const char *text, zone_rule *rule)
{
    const size_t size = strlen(text);
    *rule = (zone_rule){0};
    return sp_word_index(UTC_NAMES, text, size) >= 0 ||
           parse_rule((sp_cursor){text, text + size}, rule);
}

splitplan_status sp_zone_load(sp_arena *arena, const char *name, const sp_zone **zone,
                              splitplan_error *error)
{
    sp_zone *made = sp_arena_array(arena, 1, sizeof *made);
    if (!made)
        return sp_out_of_memory(error);
    *zone = made;
    if (read_file(arena, name, made))
        return SPLITPLAN_OK;
    SP_TRY(sp_arena_check(arena, error));
    *made = (sp_zone){.has_rule = true};
    if (read_rule(sp_zone_from_offset(arena, name), &made->rule))
        return SPLITPLAN_OK;
    (void)sp_refuse(error, "this system has no time zone \"%s\"", name);
    return sp_hint(error, "write it like America/Los_Angeles or -08:00, and install tzdata");
}

int32_t sp_zone_offset(const sp_zone *zone, int64_t instant)
{
    size_t passed = 0;
    for (size_t beyond = zone->count; passed < beyond;) {
        const size_t middle = passed + (beyond - passed) / 2;
        if (zone->changes[middle] <= instant)
            passed = middle + 1;
        else
            beyond = middle;
    }
    return passed == zone->count && zone->has_rule ? rule_offset(&zone->rule, instant)
                                                   : zone->offsets[passed];
}

int32_t sp_zone_clock_offset(const sp_zone *zone, int64_t clock)
{
    const int32_t before = sp_zone_offset(zone, clock - DAY);
    const int32_t after = sp_zone_offset(zone, clock + DAY);
    if (before == after || sp_zone_offset(zone, clock - before) == before)
        return before;
    return sp_zone_offset(zone, clock - after) == after ? after : before;
}

bool sp_zones_agree(const sp_zone *a, const sp_zone *b)
{
    const int64_t year_2040 = 2208988800;
    for (int64_t instant = 0; instant < year_2040; instant += HOUR) {
        if (sp_zone_offset(a, instant) != sp_zone_offset(b, instant))
            return false;
    }
    return true;
}

const char *sp_zone_local_name(sp_arena *arena)
{
    const char *name = getenv("TZ");
    name = name ? name + (*name == ':') : "/etc/localtime";
    if (*name != '/')
        return *name ? sp_arena_text(arena, name) : "UTC";
    char real[PATH_MAX];
    if (!realpath(name, real))
        return "UTC";
    const char *directory = strstr(real, "/zoneinfo/");
    return sp_arena_text(arena, directory ? directory + strlen("/zoneinfo/") : real);
}

const char *sp_zone_from_java(sp_arena *arena, const char *name)
{
    const size_t prefix = strcspn(name, "+-");
    if (!name[prefix] || (prefix > 0 && sp_word_index("GMT|UTC|UT", name, prefix) < 0))
        return name;
    const char *digits = name + prefix + 1;
    const size_t size = strlen(digits);
    if (size == 0 || size > strlen("08:00") || digits[strspn(digits, "0123456789:")])
        return name;
    const char sign = name[prefix] == '+' ? '-' : '+';
    if (size <= 2 || strchr(digits, ':'))
        return sp_arena_printf(arena, "GMT%c%s", sign, digits);
    return sp_arena_printf(arena, "GMT%c%.*s:%s", sign, (int)size - 2, digits, digits + size - 2);
}

const char *sp_zone_from_offset(sp_arena *arena, const char *name)
{
    return name && (*name == '+' || *name == '-') ? sp_zone_from_java(arena, name) : name;
}

const char *sp_zone_for_mysql(sp_arena *arena, const char *name)
{
    zone_rule rule;
    if (!read_rule(name, &rule) || rule.summer != rule.standard)
        return name;
    const int minutes = abs(rule.standard) / 60;
    return sp_arena_printf(arena, "%c%02d:%02d", rule.standard < 0 ? '-' : '+', minutes / 60,
                           minutes % 60);
}

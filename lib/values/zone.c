/* The system's zone files have the format of RFC 8536: a list of changes, and a rule for later. */
#include "values/zone.h"

#include "base/text.h"
#include "base/text_file.h"
#include "values/zone_rule.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define UTC_NAMES "UTC|GMT|UT|Z|Etc/UTC|Etc/GMT"

enum {
    DAY = 24 * 60 * 60,
    LARGEST_FILE = 1024 * 1024,
    COUNTS_AT = 20,
    HEADER_SIZE = 44,
    TYPE_SIZE = 6
};

struct sp_zone {
    int64_t *changes; /* rising instants */
    int32_t *offsets; /* before each change, and after the last */
    size_t count;
    bool has_rule; /* for the time after the last change */
    sp_zone_rule rule;
};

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
    return !zone->has_rule || sp_zone_rule_parse((sp_cursor){data.end + 1, end - 1}, &zone->rule);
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

static bool read_rule(const char *text, sp_zone_rule *rule)
{
    const size_t size = strlen(text);
    *rule = (sp_zone_rule){0};
    return sp_word_index(UTC_NAMES, text, size) >= 0 ||
           sp_zone_rule_parse((sp_cursor){text, text + size}, rule);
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
    sp_error_format(error, SPLITPLAN_ERROR_USAGE, "this system has no time zone \"%s\"", name);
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
    return passed == zone->count && zone->has_rule ? sp_zone_rule_offset(&zone->rule, instant)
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
    const int64_t hour = 3600;
    const int64_t year_2040 = 2208988800;
    for (int64_t instant = 0; instant < year_2040; instant += hour) {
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
    sp_zone_rule rule;
    if (!read_rule(name, &rule) || rule.summer != rule.standard)
        return name;
    const int minutes = abs(rule.standard) / 60;
    return sp_arena_printf(arena, "%c%02d:%02d", rule.standard < 0 ? '-' : '+', minutes / 60,
                           minutes % 60);
}

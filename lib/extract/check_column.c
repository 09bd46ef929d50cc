#include "extract/check_column.h"

#include "values/calendar.h"
#include "values/types.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    DATE_SIZE = 10,     /* 2024-02-29 */
    DATETIME_SIZE = 19, /* 2024-02-29 13:14:15 */
    SECONDS_A_DAY = 24 * 60 * 60
};

static bool is_temporal(splitplan_type type)
{
    return type == SPLITPLAN_TYPE_DATE || type == SPLITPLAN_TYPE_TIMESTAMP ||
           type == SPLITPLAN_TYPE_TIMESTAMP_TZ;
}

static bool is_numeric(splitplan_type type)
{
    return type == SPLITPLAN_TYPE_INTEGER || type == SPLITPLAN_TYPE_DECIMAL ||
           type == SPLITPLAN_TYPE_FLOAT;
}

/* 9 stands for any digit. */
static bool starts_like(const char *text, const char *pattern)
{
    for (; *pattern; text++, pattern++) {
        if (*pattern == '9' ? *text < '0' || *text > '9' : *text != *pattern)
            return false;
    }
    return true;
}

/* A date, with any time of day. Returns what follows the seconds, or NULL. */
static const char *read_time(const char *text, struct tm *time)
{
    *time = (struct tm){.tm_isdst = -1};
    const char *rest = strptime(text, "%Y-%m-%d", time);
    return rest && *rest ? strptime(rest + (*rest == 'T'), " %T", time) : rest;
}

static size_t fraction_size(const char *rest)
{
    return strspn(rest, ".0123456789");
}

static const char *write_time(sp_arena *arena, const struct tm *time)
{
    char text[64];
    return sp_arena_bytes(arena, text, strftime(text, sizeof text, "%F %T", time));
}

/* Whether `text` is an offset from UTC and no more. */
static bool read_offset(const char *text, long *seconds)
{
    struct tm zone = {0};
    const char *end = strptime(text, "%z", &zone);
    *seconds = zone.tm_gmtoff;
    return end && !*end;
}

/* A day that exists, or a time on it, in the one spelling that every server reads; or NULL. */
static const char *respell_time(sp_arena *arena, const char *text)
{
    struct tm time = {0};
    const char *rest = starts_like(text, "9999-") ? strptime(text, "%Y-%m-%d", &time) : NULL;
    const sp_date date = {time.tm_year + 1900, time.tm_mon + 1, time.tm_mday};
    if (!rest || sp_date_from_days(sp_days_from_date(date)).day != date.day)
        return NULL;
    const char *day = sp_arena_printf(arena, "%.4s-%02d-%02d", text, date.month, date.day);
    if (!*rest)
        return day;

    rest = strchr(" T", *rest) ? strptime(rest + 1, " %H:%M", &time) : NULL;
    const bool has_seconds = rest && *rest == ':';
    rest = has_seconds ? strptime(rest, ":%S", &time) : rest;
    if (!rest)
        return NULL;
    const size_t fraction = has_seconds && *rest == '.' ? 1 + strspn(rest + 1, "0123456789") : 0;
    const char *zone = rest + fraction + strspn(rest + fraction, " ");
    if (*zone && !read_offset(zone, &(long){0}))
        return NULL;
    return sp_arena_printf(arena, "%s %02d:%02d:%02d%.*s%s", day, time.tm_hour, time.tm_min,
                           time.tm_sec, (int)fraction, rest, *zone == 'Z' ? "+00" : zone);
}

/*
 * NULL if `text` is no time. An untyped column compares as text, so its marks keep their spelling,
 * and the zero date is how scripts ask for every row.
 */
static const char *read_time_mark(const sp_check *check, const char *text)
{
    const char *respelled = respell_time(check->probe->arena, text);
    if (starts_like(text, "0000-00-00") && !text[strspn(text, "0-:. ")])
        return text;
    if (!respelled || !check->part.column.is_dynamic)
        return respelled;
    return starts_like(text, "9999-99-99") ? text : NULL;
}

/* Sqoop's text shows instants in the client's zone with no offset, and its marks are alike. */
static void add_client_offset(const sp_check *check, splitplan_value *mark)
{
    const sp_config *config = check->probe->config;
    struct tm time;
    const char *rest = read_time(mark->data, &time);
    if (check->reported.type != SPLITPLAN_TYPE_TIMESTAMP_TZ ||
        strcmp(config->format.name, "sqoop") != 0 || !rest || rest[fraction_size(rest)])
        return;
    const char *clock = write_time(check->probe->arena, &time);
    const long minutes = !config->format.utc && mktime(&time) != -1 ? time.tm_gmtoff / 60 : 0;
    mark->data = sp_arena_printf(check->probe->arena, "%s%s%c%02ld:%02ld", clock, rest,
                                 minutes < 0 ? '-' : '+', labs(minutes) / 60, labs(minutes) % 60);
    mark->size = (uint32_t)strlen(mark->data);
}

/* Some servers would read a mistyped value as 0 or NULL, and take every row or none. */
splitplan_status sp_check_read_mark(const sp_check *check, const char *text, splitplan_value *mark,
                                    splitplan_error *error)
{
    sp_arena *arena = check->probe->arena;
    text += strspn(text, " \t\r\n'");
    size_t size = strlen(text);
    while (size > 0 && strchr(" \t\r\n'", text[size - 1]))
        size--;
    const splitplan_column *column = &check->part.column;
    *mark = (splitplan_value){sp_arena_bytes(arena, text, size), (uint32_t)size, column->type};
    SP_TRY(sp_arena_check(arena, error));

    const bool is_number = sp_is_numeral(mark);
    const char *time = read_time_mark(check, mark->data);
    SP_TRY(sp_arena_check(arena, error));
    const bool is_date = time != NULL;
    if (is_date)
        *mark = (splitplan_value){time, (uint32_t)strlen(time), column->type};
    if (column->is_dynamic && is_number)
        mark->type = strpbrk(mark->data, ".eE") ? SPLITPLAN_TYPE_FLOAT : SPLITPLAN_TYPE_INTEGER;
    else if (column->is_dynamic)
        mark->type = SPLITPLAN_TYPE_TEXT;
    else if (column->type == SPLITPLAN_TYPE_DATE && is_date)
        *mark = (splitplan_value){sp_arena_bytes(arena, time, DATE_SIZE), DATE_SIZE, column->type};

    if (is_numeric(column->type) ? is_number : is_date || (column->is_dynamic && is_number)) {
        add_client_offset(check, mark);
        return sp_arena_check(arena, error);
    }
    return sp_fail(
        error, SPLITPLAN_ERROR_USAGE,
        "the last value \"%s\" is not %s, which the check column \"%s\" holds", mark->data,
        is_numeric(column->type) ? "a number" : "a time such as 2024-02-29 13:14:15", column->name);
}

static const char *compare(const sp_probe *probe, const sp_key_part *part, const char *relation,
                           const char *text, uint32_t type)
{
    sp_buffer sql = {0};
    sp_buffer_printf(&sql, "%s %s ", part->expression, relation);
    probe->connection->dialect->style.write_literal(
        &sql, part, &(splitplan_value){text, (uint32_t)strlen(text), type});
    return sp_arena_take(probe->arena, &sql);
}

static const char *write_utc(sp_arena *arena, time_t seconds)
{
    struct tm time = {0};
    gmtime_r(&seconds, &time);
    return write_time(arena, &time);
}

const char *sp_check_compare(const sp_check *check, const char *relation,
                             const splitplan_value *mark)
{
    const sp_probe *probe = check->probe;
    struct tm time;
    long offset = 0;
    const char *rest = check->ignores_offsets ? read_time(mark->data, &time) : NULL;
    if (!rest || !read_offset(rest + fraction_size(rest), &offset))
        return compare(probe, &check->part, relation, mark->data, mark->type);

    const time_t instant = timegm(&time) - offset;
    if (!check->seconds.expression) {
        const char *local = sp_arena_printf(probe->arena, "%s%.*s",
                                            write_utc(probe->arena, instant + check->offset),
                                            (int)fraction_size(rest), rest);
        return compare(probe, &check->part, relation, local, mark->type);
    }
    const char *number = sp_arena_printf(probe->arena, "%lld%.*s", (long long)instant,
                                         (int)fraction_size(rest), rest);
    const char *exact = compare(probe, &check->seconds, relation, number, SPLITPLAN_TYPE_DECIMAL);
    if (*relation == '<' || instant < 2 * SECONDS_A_DAY)
        return exact;
    /* A day earlier on any clock, so that an index can still skip the old rows. */
    const char *eve = write_utc(probe->arena, instant - SECONDS_A_DAY);
    return sp_arena_printf(probe->arena, "%s AND %s",
                           compare(probe, &check->part, ">", eve, mark->type), exact);
}

splitplan_status sp_check_highest(const sp_check *check, const char *condition,
                                  const char **highest, splitplan_error *error)
{
    const bool in_seconds = check->seconds.expression != NULL;
    splitplan_value value = {0};
    SP_TRY(sp_probe_aggregate(check->probe, "MAX", in_seconds ? &check->seconds : &check->part,
                              condition, &value, error));
    *highest = value.data;
    if (in_seconds && value.data) {
        char *fraction = NULL;
        const char *whole =
            write_utc(check->probe->arena, (time_t)strtoll(value.data, &fraction, 10));
        *highest = sp_arena_printf(check->probe->arena, "%s%s+00", whole, fraction);
    }
    return SPLITPLAN_OK;
}

/* A finer mark could lie above the rounded time of a row that is written after it. */
splitplan_status sp_check_clock(const sp_check *check, const char **now, splitplan_error *error)
{
    const splitplan_column *column = &check->part.column;
    const bool is_instant = column->type == SPLITPLAN_TYPE_TIMESTAMP_TZ;
    splitplan_value clock = {0};
    SP_TRY(sp_probe_clock(check->probe, is_instant ? &check->reported : NULL, &clock, error));
    if (!clock.data || !starts_like(clock.data, "9999-99-99 99:99:99"))
        return sp_fail(error, SPLITPLAN_ERROR_DATABASE, "the database did not tell its time");

    const char *fraction = clock.data + DATETIME_SIZE;
    const size_t digits = fraction_size(fraction);
    if (is_instant && !fraction[digits]) {
        sp_error_format(
            error, SPLITPLAN_ERROR_USAGE,
            "the check column \"%s\" holds instants, and the database's clock has no zone",
            column->name);
        return sp_hint(error, "use --incremental append, which needs no clock");
    }
    const size_t room = column->scale > 0 ? (size_t)column->scale + 1 : 0;
    const size_t size = column->type == SPLITPLAN_TYPE_DATE
                            ? DATE_SIZE
                            : DATETIME_SIZE + (digits < room ? digits : room);
    *now = sp_arena_printf(check->probe->arena, "%.*s%s", (int)size, clock.data,
                           is_instant ? fraction + digits : "");
    return SPLITPLAN_OK;
}

/* A clock that shows no offset leaves no way to executor a mark, so the server must read it. */
static splitplan_status find_offset(sp_check *check, splitplan_error *error)
{
    splitplan_value clock = {0};
    SP_TRY(sp_probe_clock(check->probe, &check->reported, &clock, error));
    struct tm time;
    const char *rest = clock.data ? read_time(clock.data, &time) : NULL;
    check->ignores_offsets = rest && read_offset(rest + fraction_size(rest), &check->offset);
    return SPLITPLAN_OK;
}

/* The column as the planner would compare it, unless that has turned its instants into numbers. */
static splitplan_status find_part(sp_check *check, splitplan_error *error)
{
    sp_probe *probe = check->probe;
    SP_TRY(sp_probe_open(probe, error));
    if (sp_source_find_column(probe->source, probe->config->increment.check_column, &check->part,
                              error))
        return sp_error_prefix(error, "--check-column");

    const char *name = sp_probe_quote(probe, check->part.column.name);
    SP_TRY(sp_probe_describe(probe, name, &check->reported, error));
    splitplan_column read = check->reported;
    (void)probe->connection->dialect->read_column(probe->connection, probe->arena, name, &read);
    if (read.type != SPLITPLAN_TYPE_TIMESTAMP_TZ)
        return SPLITPLAN_OK;
    if (is_numeric(check->part.column.type))
        check->seconds = check->part;
    check->part = (sp_key_part){.expression = name, .column = read};
    check->ignores_offsets =
        check->seconds.expression || check->reported.type != SPLITPLAN_TYPE_TIMESTAMP_TZ;
    return check->ignores_offsets && !check->seconds.expression ? find_offset(check, error)
                                                                : SPLITPLAN_OK;
}

splitplan_status sp_check_find(sp_probe *probe, bool allow_numbers, sp_check *check,
                               splitplan_error *error)
{
    *check = (sp_check){.probe = probe};
    SP_TRY(find_part(check, error));
    splitplan_column *column = &check->part.column;
    splitplan_type type = column->type;
    if (column->is_dynamic) {
        splitplan_value stored = {0};
        SP_TRY(sp_probe_aggregate(probe, "MAX", &check->part, NULL, &stored, error));
        if (!stored.data && !is_numeric(type))
            type = SPLITPLAN_TYPE_TIMESTAMP;
        else if (stored.data && starts_like(stored.data, "9999-99-99"))
            type = column->type = type == SPLITPLAN_TYPE_DATE ? type : SPLITPLAN_TYPE_TIMESTAMP;
        else if (stored.data)
            type = (splitplan_type)stored.type;
    }
    if (is_temporal(type) || (allow_numbers && is_numeric(type)))
        return SPLITPLAN_OK;
    return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                   "the check column \"%s\" holds %s values, and --incremental %s needs %s",
                   column->name, splitplan_type_name(type), probe->config->increment.mode,
                   allow_numbers ? "numbers, dates or timestamps" : "dates or timestamps");
}

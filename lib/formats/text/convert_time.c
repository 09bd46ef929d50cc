/* Dates and times as java.sql writes them, with none of its calendar's changes to their values. */
#include "formats/text/convert.h"

#include "values/calendar.h"
#include "values/cursor.h"

enum {
    DAY = 24 * 60 * 60,
    WHOLE_SECONDS_SIZE = sizeof "2024-02-29 13:14:15" - 1,
    LONGEST_WITHOUT_FRACTION = 48
};

typedef struct moment {
    bool has_date;
    bool is_bc; /* year 0 may also be a year of its own, in a date that is not BC */
    bool has_offset;
    sp_date date;
    int64_t seconds;   /* into the day */
    sp_slice fraction; /* with no trailing zeros */
    int64_t offset;
} moment;

static bool take_number(sp_cursor *c, int most_digits, int *number)
{
    const char *start = c->at;
    for (*number = 0; sp_at_digit(c) && c->at - start < most_digits; c->at++)
        *number = *number * 10 + (*c->at - '0');
    return c->at > start;
}

/* HH[:MM[:SS]]; returns how many of the three there are. */
static int take_clock(sp_cursor *c, int64_t *seconds)
{
    int count = 0;
    int number = 0;
    *seconds = 0;
    for (int64_t unit = 3600; unit > 0 && (count == 0 || sp_scan_symbol(c, ':'));
         unit /= 60, count++) {
        if (!take_number(c, 2, &number))
            return 0;
        *seconds += number * unit;
    }
    return count;
}

static bool take_time(sp_cursor *c, moment *m)
{
    if (take_clock(c, &m->seconds) != 3)
        return false;
    if (sp_scan_symbol(c, '.')) {
        for (m->fraction.data = c->at; sp_at_digit(c); c->at++) {
            if (*c->at != '0')
                m->fraction.size = (size_t)(c->at + 1 - m->fraction.data);
        }
    }
    const bool is_west = sp_scan_symbol(c, '-');
    m->has_offset = is_west || sp_scan_symbol(c, '+');
    if (m->has_offset && take_clock(c, &m->offset) == 0)
        return false;
    m->offset *= is_west ? -1 : 1;
    return true;
}

static bool parse(sp_slice text, moment *m)
{
    const bool is_bc = text.size > 3 && memcmp(text.data + text.size - 3, " BC", 3) == 0;
    sp_cursor c = {text.data, text.data + text.size - (is_bc ? 3 : 0)};
    int year = 0;
    *m = (moment){.is_bc = is_bc, .fraction = {"", 0}};
    m->has_date = take_number(&c, 7, &year) && sp_scan_symbol(&c, '-') &&
                  take_number(&c, 2, &m->date.month) && sp_scan_symbol(&c, '-') &&
                  take_number(&c, 2, &m->date.day);
    m->date.year = is_bc ? 1 - year : year;
    if (!m->has_date)
        c.at = text.data;
    else if (!sp_scan_symbol(&c, ' '))
        return c.at == c.end;
    return take_time(&c, m) && c.at == c.end;
}

/* Seconds since 1970 on its own clock. A time with no date is on 1970-01-01, as in JDBC. */
static int64_t clock_of(const moment *m)
{
    return (m->has_date ? sp_days_from_date(m->date) : 0) * DAY + m->seconds;
}

static void move_to_zone(moment *m, const sp_zone *zone)
{
    const int64_t clock = clock_of(m);
    const int64_t day = (clock - m->seconds) / DAY;
    const int64_t instant = clock - m->offset;
    const int64_t offset = sp_zone_offset(zone, instant);
    if (offset == m->offset)
        return;
    const int64_t local_day = sp_floor_divide(instant + offset, DAY);
    m->seconds = instant + offset - local_day * DAY;
    if (local_day != day) {
        m->date = sp_date_from_days(local_day);
        m->is_bc = m->date.year <= 0;
    }
}

static char *put_number(char *out, int64_t number, int digits, char after)
{
    for (int64_t rest = number / 10000; rest > 0; rest /= 10)
        digits++;
    for (int i = digits - 1; i >= 0; i--, number /= 10)
        out[i] = (char)('0' + number % 10);
    out[digits] = after;
    return out + digits + 1;
}

/* Each piece is written with the character that may follow it, and the last of those is dropped. */
static void add_moment(sp_buffer *buffer, const moment *m, bool with_date, bool with_time)
{
    char *out = sp_buffer_reserve(buffer, LONGEST_WITHOUT_FRACTION + m->fraction.size);
    if (!out)
        return;
    const bool is_bc = with_date && m->is_bc;
    if (with_date) {
        out = put_number(out, is_bc ? 1 - m->date.year : m->date.year, 4, '-');
        out = put_number(out, m->date.month, 2, '-');
        out = put_number(out, m->date.day, 2, ' ');
    }
    if (with_time) {
        out = put_number(out, m->seconds / 3600, 2, ':');
        out = put_number(out, m->seconds / 60 % 60, 2, ':');
        out = put_number(out, m->seconds % 60, 2, '.');
        if (m->fraction.size > 0)
            out = (char *)mempcpy(out, m->fraction.data, m->fraction.size) + 1;
        else if (with_date)
            out = put_number(out, 0, 1, ' ');
    }
    buffer->size = (size_t)(out - 1 - buffer->data);
    if (is_bc)
        sp_buffer_add(buffer, " BC");
}

static bool is_zero_date(sp_slice value)
{
    return value.size >= 10 && memcmp(value.data, "0000-00-00", 10) == 0;
}

static bool is_real_date(const moment *m)
{
    return m->has_date && m->date.month >= 1 &&
           sp_date_from_days(sp_days_from_date(m->date)).day == m->date.day;
}

/* Connector/J sees a timestamp with no offset, and takes it to be in the connection's zone. */
static void place_in_connection_zone(moment *m, const sp_zone *zone)
{
    m->has_offset = zone && is_real_date(m);
    if (m->has_offset)
        m->offset = sp_zone_clock_offset(zone, clock_of(m));
}

static const char *rewrite(sp_slice *value, sp_text_workspace *workspace, bool with_date,
                           bool with_time)
{
    moment m;
    if (is_zero_date(*value)) {
        *value = (sp_slice){NULL, 0};
        return NULL;
    }
    if (!parse(*value, &m) || (with_date && !m.has_date))
        return NULL;
    const sp_text_layout *layout = workspace->layout;
    if (layout->config->format.connection_zone)
        place_in_connection_zone(&m, with_date && with_time ? layout->connection_zone : NULL);
    if (m.has_offset && layout->client_zone)
        move_to_zone(&m, layout->client_zone);
    add_moment(&workspace->scratch, &m, with_date, with_time);
    return sp_converted(value, workspace);
}

const char *sp_convert_to_java_date(sp_slice *value, sp_text_workspace *workspace)
{
    if (value->size == 10 && !is_zero_date(*value))
        return NULL;
    return rewrite(value, workspace, true, false);
}

const char *sp_convert_to_java_time(sp_slice *value, sp_text_workspace *workspace)
{
    return value->size == 8 ? NULL : rewrite(value, workspace, false, true);
}

const char *sp_convert_to_java_timestamp(sp_slice *value, sp_text_workspace *workspace)
{
    if (value->size != WHOLE_SECONDS_SIZE || value->data[10] != ' ' || value->data[16] != ':' ||
        is_zero_date(*value) || workspace->layout->connection_zone)
        return rewrite(value, workspace, true, true);

    char *out = sp_buffer_reserve(&workspace->scratch, WHOLE_SECONDS_SIZE + 2);
    if (out) {
        memcpy(out, value->data, WHOLE_SECONDS_SIZE);
        out[WHOLE_SECONDS_SIZE] = '.';
        out[WHOLE_SECONDS_SIZE + 1] = '0';
        *value = (sp_slice){out, WHOLE_SECONDS_SIZE + 2};
    }
    return NULL;
}

const char *sp_convert_to_zoneless_text(sp_slice *value, sp_text_workspace *workspace)
{
    (void)workspace;
    for (size_t i = WHOLE_SECONDS_SIZE; i < value->size; i++) {
        if (value->data[i] == '+' || value->data[i] == '-')
            value->size = i;
    }
    return NULL;
}

/* Equal widths of dates, times and timestamps, counted in milliseconds as Sqoop counts them. */
#include "plan/widths.h"
#include "values/calendar.h"
#include "values/cursor.h"

#include <inttypes.h>

enum {
    SECOND = 1000,
    MINUTE = 60 * SECOND,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR
};

typedef struct reader {
    sp_cursor text;
    bool failed;
} reader;

static int read_field(reader *in, int least, int most)
{
    int value = 0;
    in->failed = in->failed || !sp_at_digit(&in->text);
    while (sp_at_digit(&in->text) && value <= most)
        value = value * 10 + (*in->text.at++ - '0');
    in->failed = in->failed || value < least || value > most;
    return value;
}

static int64_t read_date(reader *in)
{
    sp_date date = {.year = read_field(in, 1, 9999999)};
    in->failed = !sp_scan_symbol(&in->text, '-') || in->failed;
    date.month = read_field(in, 1, 12);
    in->failed = !sp_scan_symbol(&in->text, '-') || in->failed;
    date.day = read_field(in, 1, 31);
    return sp_days_from_date(date) * DAY;
}

/* [+-]H[:MM[:SS[.F]]], which is also the form of an offset from UTC. */
static int64_t read_clock(reader *in)
{
    const bool negative = sp_scan_sign(&in->text);
    int64_t time = (int64_t)read_field(in, 0, 99999) * HOUR;
    if (sp_scan_symbol(&in->text, ':'))
        time += (int64_t)read_field(in, 0, 59) * MINUTE;
    if (sp_scan_symbol(&in->text, ':'))
        time += (int64_t)read_field(in, 0, 60) * SECOND;
    if (sp_scan_symbol(&in->text, '.'))
        for (int64_t unit = SECOND / 10; sp_at_digit(&in->text); unit /= 10)
            time += unit * (*in->text.at++ - '0');
    return negative ? -time : time;
}

static splitplan_status read_moment(const splitplan_value *value, int64_t *moment,
                                    splitplan_error *error)
{
    reader in = {sp_cursor_of(value), false};
    *moment = value->type == SPLITPLAN_TYPE_TIME ? read_clock(&in) : read_date(&in);
    if (value->type != SPLITPLAN_TYPE_TIME &&
        (sp_scan_symbol(&in.text, ' ') || sp_scan_symbol(&in.text, 'T')))
        *moment += read_clock(&in);
    if (value->type == SPLITPLAN_TYPE_TIMESTAMP_TZ && !sp_scan_symbol(&in.text, 'Z'))
        *moment -= read_clock(&in);
    return in.failed || in.text.at != in.text.end ? sp_widths_refuse_value(value, error)
                                                  : SPLITPLAN_OK;
}

static int64_t start_of_day(int64_t moment)
{
    return sp_floor_divide(moment, DAY) * DAY;
}

static void write_clock(sp_buffer *text, int64_t time)
{
    const int64_t length = time < 0 ? -time : time;
    sp_buffer_printf(text, "%s%02" PRId64 ":%02" PRId64 ":%02" PRId64, time < 0 ? "-" : "",
                     length / HOUR, length % HOUR / MINUTE, length % MINUTE / SECOND);
    if (length % SECOND != 0)
        sp_buffer_printf(text, ".%03" PRId64, length % SECOND);
}

static void write_moment(sp_buffer *text, splitplan_type type, int64_t moment)
{
    if (type == SPLITPLAN_TYPE_TIME) {
        write_clock(text, moment);
        return;
    }
    const sp_date date = sp_date_from_days(sp_floor_divide(moment, DAY));
    sp_buffer_printf(text, "%04" PRId64 "-%02d-%02d", date.year, date.month, date.day);
    if (type == SPLITPLAN_TYPE_DATE)
        return;
    sp_buffer_add_char(text, ' ');
    write_clock(text, moment - start_of_day(moment));
    if (type == SPLITPLAN_TYPE_TIMESTAMP_TZ)
        sp_buffer_add(text, "+00");
}

splitplan_status sp_cut_moments(sp_widths *widths, splitplan_error *error)
{
    int64_t min = 0;
    int64_t max = 0;
    SP_TRY(read_moment(&widths->min, &min, error));
    SP_TRY(read_moment(&widths->max, &max, error));
    if (min > max)
        return sp_widths_refuse_reversed(error);

    const int64_t splits = (int64_t)widths->splits;
    const int64_t remainder = (max - min) % splits;
    for (int64_t i = 1; i < splits; i++) {
        int64_t cut = min + (max - min) / splits * i + (i < remainder ? i : remainder);
        if (widths->type == SPLITPLAN_TYPE_DATE)
            cut = start_of_day(cut);
        if (cut > min) {
            write_moment(&widths->text, widths->type, cut);
            sp_widths_cut(widths);
        }
    }
    return SPLITPLAN_OK;
}

/* Equal widths of dates, times and timestamps, counted in milliseconds as Sqoop counts them. */
#include "plan/widths.h"
#include "values/moment.h"

#include <stdio.h>

enum {
    MILLI_PLACES = 3,
    SECOND = 1000,
    DAY = SP_SECONDS_PER_DAY * SECOND
};

static splitplan_status read_moment(const splitplan_value *value, int64_t *millis,
                                    splitplan_error *error)
{
    sp_moment moment;
    if (!sp_moment_parse(sp_value_text(value), &moment) || moment.is_bc ||
        (value->type == SPLITPLAN_TYPE_TIME ? moment.has_date : !sp_moment_is_real(&moment)) ||
        moment.has_offset != (value->type == SPLITPLAN_TYPE_TIMESTAMP_TZ))
        return sp_widths_refuse_value(value, error);
    *millis = (sp_moment_clock(&moment) - moment.offset) * SECOND +
              sp_moment_fraction(&moment, MILLI_PLACES);
    *millis = moment.is_negative ? -*millis : *millis;
    return SPLITPLAN_OK;
}

static void write_moment(sp_buffer *text, splitplan_type type, int64_t millis)
{
    sp_moment moment = {.has_date = type != SPLITPLAN_TYPE_TIME,
                        .has_time = type != SPLITPLAN_TYPE_DATE,
                        .has_offset = type == SPLITPLAN_TYPE_TIMESTAMP_TZ,
                        .is_negative = type == SPLITPLAN_TYPE_TIME && millis < 0};
    millis = moment.is_negative ? -millis : millis;
    moment.seconds = sp_floor_divide(millis, SECOND);

    char digits[16];
    const int fraction = (int)(millis - moment.seconds * SECOND);
    (void)snprintf(digits, sizeof digits, "%03d", fraction);
    moment.fraction = (sp_slice){digits, fraction > 0 ? MILLI_PLACES : 0};
    if (moment.has_date)
        sp_moment_set_clock(&moment, moment.seconds);
    sp_buffer_add_moment(text, &moment);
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
            cut = sp_floor_divide(cut, DAY) * DAY;
        if (cut > min) {
            write_moment(&widths->text, widths->type, cut);
            sp_widths_cut(widths);
        }
    }
    return SPLITPLAN_OK;
}

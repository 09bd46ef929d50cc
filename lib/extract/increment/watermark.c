#include "extract/increment/watermark.h"

#include "values/moment.h"

#include <stdio.h>

sp_watermark sp_watermark_read(sp_slice text)
{
    sp_watermark mark = {0};
    sp_moment moment;
    splitplan_error ignored;
    if (sp_numeral_parse(text, &mark.number.numeral)) {
        if (sp_decimal_parse(text.data, text.size, &mark.number, &ignored) == SPLITPLAN_OK)
            mark.kind = SP_WATERMARK_NUMBER;
    } else if (sp_moment_parse(text, &moment) && sp_moment_is_real(&moment)) {
        mark.kind = SP_WATERMARK_TIME;
        mark.seconds = sp_moment_clock(&moment) - moment.offset;
        mark.nanoseconds = sp_moment_fraction(&moment, SP_NANOSECOND_PLACES);
    }
    return mark;
}

bool sp_watermark_is_below(const sp_watermark *a, const sp_watermark *b)
{
    if (a->kind != b->kind || a->kind == SP_WATERMARK_OTHER)
        return false;
    if (a->kind == SP_WATERMARK_NUMBER)
        return sp_decimal_compare(&a->number, &b->number) < 0;
    return a->seconds != b->seconds ? a->seconds < b->seconds : a->nanoseconds < b->nanoseconds;
}

bool sp_is_below(const char *a, const char *b)
{
    const sp_watermark first = sp_watermark_read(sp_slice_of(a));
    const sp_watermark second = sp_watermark_read(sp_slice_of(b));
    return sp_watermark_is_below(&first, &second);
}

const char *sp_watermark_add(sp_arena *arena, const char *text, int64_t seconds,
                             int64_t nanoseconds)
{
    const sp_watermark mark = sp_watermark_read(sp_slice_of(text));
    sp_moment moment;
    if (mark.kind != SP_WATERMARK_TIME || !sp_moment_parse(sp_slice_of(text), &moment))
        return mark.kind == SP_WATERMARK_NUMBER ? text : NULL;

    nanoseconds += mark.nanoseconds;
    sp_moment_set_clock(&moment, sp_moment_clock(&moment) + seconds +
                                     nanoseconds / SP_NANOSECONDS_PER_SECOND);
    char digits[SP_NANOSECOND_PLACES + 2];
    (void)snprintf(digits, sizeof digits, "%09d", (int)(nanoseconds % SP_NANOSECONDS_PER_SECOND));
    moment.fraction = (sp_slice){digits, SP_NANOSECOND_PLACES};
    while (moment.fraction.size > 0 && digits[moment.fraction.size - 1] == '0')
        moment.fraction.size--;
    if (moment.date.year <= 0)
        return NULL;
    sp_buffer moved = {0};
    sp_buffer_add_moment(&moved, &moment);
    return sp_arena_take(arena, &moved);
}

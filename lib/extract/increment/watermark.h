/*
 * A watermark is a value of the check column, as text: a number, a date or a timestamp. The server
 * decides which rows are read. These comparisons decide only what a job remembers and reports.
 */
#ifndef SP_EXTRACT_INCREMENT_WATERMARK_H
#define SP_EXTRACT_INCREMENT_WATERMARK_H

#include "base/arena.h"
#include "values/decimal.h"

enum {
    SP_NANOSECOND_PLACES = 9,
    SP_NANOSECONDS_PER_SECOND = 1000 * 1000 * 1000
};

typedef enum sp_watermark_kind {
    SP_WATERMARK_OTHER, /* such as NULL, NaN, infinity or MySQL's zero date */
    SP_WATERMARK_NUMBER,
    SP_WATERMARK_TIME
} sp_watermark_kind;

/* A view of the text that it was read from. */
typedef struct sp_watermark {
    sp_watermark_kind kind;
    sp_decimal number;
    int64_t seconds; /* since 1970; a time with no offset counts as UTC */
    int64_t nanoseconds;
} sp_watermark;

sp_watermark sp_watermark_read(sp_slice text);

/* Whether text, which may be NULL, is a number or a time that exists. */
static inline bool sp_is_watermark(const char *text)
{
    return sp_watermark_read(sp_slice_of(text)).kind != SP_WATERMARK_OTHER;
}

/* Whether both are numbers, or both times, and the first is the lower. */
bool sp_watermark_is_below(const sp_watermark *a, const sp_watermark *b);

/* The same for text, which may be NULL. */
bool sp_is_below(const char *a, const char *b);

/* Whether there is a value `now`, and there was none `before`, or a lower one. */
static inline bool sp_has_risen(const char *before, const char *now)
{
    return now && (!before || sp_is_below(before, now));
}

/* A time, moved; a date is rounded down. A number stays as it is, and anything else is NULL. */
const char *sp_watermark_add(sp_arena *arena, const char *text, int64_t seconds,
                             int64_t nanoseconds);

#endif

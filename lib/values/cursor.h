/* Reading numbers and dates out of text that has no terminator. */
#ifndef SP_VALUES_CURSOR_H
#define SP_VALUES_CURSOR_H

#include "base/slice.h"

#include <splitplan/batch.h>

/* A place in a value's text. */
typedef struct sp_cursor {
    const char *at;
    const char *end;
} sp_cursor;

static inline sp_cursor sp_cursor_of(const splitplan_value *value)
{
    return (sp_cursor){value->data, value->data + value->size};
}

static inline bool sp_scan_symbol(sp_cursor *cursor, char symbol)
{
    if (cursor->at == cursor->end || *cursor->at != symbol)
        return false;
    cursor->at++;
    return true;
}

static inline bool sp_scan_digit(sp_cursor *cursor, unsigned *digit)
{
    if (cursor->at == cursor->end)
        return false;
    *digit = (unsigned char)*cursor->at - (unsigned)'0';
    if (*digit > 9)
        return false;
    cursor->at++;
    return true;
}

static inline bool sp_at_digit(const sp_cursor *cursor)
{
    return cursor->at < cursor->end && (unsigned char)(*cursor->at - '0') < 10;
}

/* Passes a run of digits, and returns its size. */
static inline size_t sp_scan_digits(sp_cursor *cursor)
{
    const char *start = cursor->at;
    while (sp_at_digit(cursor))
        cursor->at++;
    return (size_t)(cursor->at - start);
}

/* Likewise, and returns the run. */
static inline sp_slice sp_take_digits(sp_cursor *cursor)
{
    const char *start = cursor->at;
    return (sp_slice){start, sp_scan_digits(cursor)};
}

/* Passes any sign. True if it is a minus. */
static inline bool sp_scan_sign(sp_cursor *cursor)
{
    return !sp_scan_symbol(cursor, '+') && sp_scan_symbol(cursor, '-');
}

#endif

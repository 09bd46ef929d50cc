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

/* Passes a run of digits, which may be empty, and returns it. */
static inline sp_slice sp_take_digits(sp_cursor *cursor)
{
    const char *start = cursor->at;
    while (cursor->at < cursor->end && (unsigned char)(*cursor->at - '0') < 10)
        cursor->at++;
    return (sp_slice){start, (size_t)(cursor->at - start)};
}

/* Passes from `least` to `most` digits, nine at most. Returns their value; -1 if too few. */
static inline int sp_scan_number(sp_cursor *cursor, int least, int most)
{
    int number = 0;
    int count = 0;
    for (unsigned digit = 0; count < most && sp_scan_digit(cursor, &digit); count++)
        number = number * 10 + (int)digit;
    return count < least ? -1 : number;
}

/* Passes a separator, and then one or two digits that are at most `largest`. */
static inline bool sp_scan_field(sp_cursor *cursor, char separator, int largest, int *number)
{
    if (!sp_scan_symbol(cursor, separator))
        return false;
    *number = sp_scan_number(cursor, 1, 2);
    return *number >= 0 && *number <= largest;
}

/* Passes any sign. True if it is a minus. */
static inline bool sp_scan_sign(sp_cursor *cursor)
{
    return !sp_scan_symbol(cursor, '+') && sp_scan_symbol(cursor, '-');
}

#endif

/* Exact decimal numbers, of up to SP_MAX_DECIMAL_DIGITS digits on each side of the point. */
#ifndef SP_VALUES_DECIMAL_H
#define SP_VALUES_DECIMAL_H

#include "base/buffer.h"
#include "values/numeral.h"
#include "values/wide.h"

/* A view of the text that it was parsed from. */
typedef struct sp_decimal {
    sp_numeral numeral;
    bool negative;  /* never true of zero */
    long magnitude; /* digits before the point, leading zeros aside */
    long scale;     /* digits after the point, as written */
} sp_decimal;

/* All of the slice must be a number such as -12.50, .5 or 1E+9. */
splitplan_status sp_decimal_parse(const char *text, size_t size, sp_decimal *decimal,
                                  splitplan_error *error);

/* Negative, zero or positive. */
int sp_decimal_compare(const sp_decimal *a, const sp_decimal *b);

/*
 * As a count of units of 10^-scale, in ten's complement. Numbers of up to `magnitude` digits before
 * the point, and their differences, fit.
 */
void sp_decimal_to_wide(const sp_decimal *decimal, long magnitude, long scale, sp_wide *wide);

/* The reverse, in plain digits. */
void sp_buffer_add_wide(sp_buffer *buffer, const sp_wide *wide, long scale);

#endif

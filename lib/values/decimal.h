/* Exact numbers: decimals as text, and the long arithmetic that cuts their ranges. */
#ifndef SP_VALUES_DECIMAL_H
#define SP_VALUES_DECIMAL_H

#include "base/buffer.h"
#include "base/limits.h"
#include "values/cursor.h"

/* The parts of [sign] whole [. fraction] [e [sign] exponent], lent from the text. */
typedef struct sp_numeral {
    bool is_negative;
    sp_slice whole; /* with no leading zeros */
    sp_slice fraction;
    sp_slice suffix; /* the exponent as it was written, with its letter; may be empty */
    long exponent;   /* stops growing once it has nine digits */
} sp_numeral;

/* All of the text must be a number such as -12.50, .5 or 1E+9. */
static inline bool sp_numeral_parse(sp_slice text, sp_numeral *numeral)
{
    sp_cursor in = {text.data, text.data + text.size};
    *numeral = (sp_numeral){.is_negative = sp_scan_sign(&in)};
    bool has_zeros = false;
    while (sp_scan_symbol(&in, '0'))
        has_zeros = true;
    numeral->whole = sp_take_digits(&in);
    (void)sp_scan_symbol(&in, '.');
    numeral->fraction = sp_take_digits(&in);
    numeral->suffix = (sp_slice){in.at, (size_t)(in.end - in.at)};
    if (!has_zeros && numeral->whole.size + numeral->fraction.size == 0)
        return false;
    if (!sp_scan_symbol(&in, 'e') && !sp_scan_symbol(&in, 'E'))
        return in.at == in.end;

    const long sign = sp_scan_sign(&in) ? -1 : 1;
    const sp_slice digits = sp_take_digits(&in);
    for (size_t i = 0; i < digits.size && numeral->exponent < 100000000; i++)
        numeral->exponent = numeral->exponent * 10 + (digits.data[i] - '0');
    numeral->exponent *= sign;
    return digits.size > 0 && in.at == in.end;
}

/* The number of digits. Their indexes start at the first of `whole`; those outside give zeros. */
static inline long sp_numeral_size(const sp_numeral *numeral)
{
    return (long)(numeral->whole.size + numeral->fraction.size);
}

static inline char sp_numeral_digit(const sp_numeral *numeral, long index)
{
    if (index < 0 || index >= sp_numeral_size(numeral))
        return '0';
    if ((size_t)index < numeral->whole.size)
        return numeral->whole.data[index];
    return numeral->fraction.data[(size_t)index - numeral->whole.size];
}

/* The index of the first digit after the point. */
static inline long sp_numeral_point(const sp_numeral *numeral)
{
    return (long)numeral->whole.size + numeral->exponent;
}

/* The index of the first digit that is not 0, or the size if there is none. */
static inline long sp_numeral_first(const sp_numeral *numeral)
{
    long first = 0;
    while (first < sp_numeral_size(numeral) && sp_numeral_digit(numeral, first) == '0')
        first++;
    return first;
}

/* The index past the last digit that is not 0, or the size if there is none. */
static inline long sp_numeral_end(const sp_numeral *numeral)
{
    const long first = sp_numeral_first(numeral);
    long end = sp_numeral_size(numeral);
    while (end > first && sp_numeral_digit(numeral, end - 1) == '0')
        end--;
    return end;
}

/* Whether its whole part is within a signed integer of up to 64 bits. */
static inline bool sp_numeral_fits(const sp_numeral *numeral, unsigned bits)
{
    const uint64_t largest = (UINT64_C(1) << (bits - 1)) - !numeral->is_negative;
    uint64_t magnitude = 0;
    for (long i = 0; i < sp_numeral_point(numeral); i++) {
        if (magnitude > largest / 10)
            return false;
        magnitude = magnitude * 10 + (uint64_t)(sp_numeral_digit(numeral, i) - '0');
    }
    return magnitude <= largest;
}

/* A numeral that is within the limits on digits, and its measures. */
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

enum {
    SP_WIDE_DIGITS = 2 * SP_MAX_DECIMAL_DIGITS + 64
};

/*
 * A whole number of a fixed number of digits in any base, which wraps like a machine's integer.
 * Decimals, text and bytes are all cut into equal widths with these. Operands have the same base
 * and size.
 */
typedef struct sp_wide {
    uint32_t base;
    size_t size;
    uint32_t digits[SP_WIDE_DIGITS]; /* the most significant first */
} sp_wide;

void sp_wide_add(sp_wide *sum, const sp_wide *addend);
void sp_wide_subtract(sp_wide *difference, const sp_wide *subtrahend);
void sp_wide_increment(sp_wide *number);

/* Returns the remainder. */
size_t sp_wide_divide(sp_wide *quotient, size_t divisor);

/* As unsigned numbers: negative, zero or positive. */
int sp_wide_compare(const sp_wide *a, const sp_wide *b);

/*
 * As a count of units of 10^-scale, in ten's complement. Numbers of up to `magnitude` digits before
 * the point, and their differences, fit.
 */
void sp_decimal_to_wide(const sp_decimal *decimal, long magnitude, long scale, sp_wide *wide);

/* The reverse, in plain digits. */
void sp_buffer_add_wide(sp_buffer *buffer, const sp_wide *wide, long scale);

#endif

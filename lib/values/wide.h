/*
 * Whole numbers of a fixed number of digits in any base, which wrap like a machine's integers.
 * Decimals, text and bytes are all cut into equal widths with these.
 */
#ifndef SP_VALUES_WIDE_H
#define SP_VALUES_WIDE_H

#include "base/limits.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SP_WIDE_DIGITS = 2 * SP_MAX_DECIMAL_DIGITS + 64
};

/* The operands of a function have the same base and size. */
typedef struct sp_wide {
    uint32_t base;
    size_t size;
    uint32_t digits[SP_WIDE_DIGITS]; /* the most significant first */
} sp_wide;

void sp_wide_add(sp_wide *sum, const sp_wide *addend);
void sp_wide_subtract(sp_wide *difference, const sp_wide *subtrahend);
void sp_wide_increment(sp_wide *number);
void sp_wide_negate(sp_wide *number);

/* Returns the remainder. */
size_t sp_wide_divide(sp_wide *quotient, size_t divisor);

/* As unsigned numbers: negative, zero or positive. */
int sp_wide_compare(const sp_wide *a, const sp_wide *b);

#endif

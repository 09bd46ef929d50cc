#include "values/wide.h"

void sp_wide_add(sp_wide *sum, const sp_wide *addend)
{
    uint32_t carry = 0;
    for (size_t i = sum->size; i-- > 0;) {
        const uint32_t digit = sum->digits[i] + addend->digits[i] + carry;
        carry = digit >= sum->base;
        sum->digits[i] = digit - carry * sum->base;
    }
}

void sp_wide_subtract(sp_wide *difference, const sp_wide *subtrahend)
{
    sp_wide_negate(difference);
    sp_wide_add(difference, subtrahend);
    sp_wide_negate(difference);
}

void sp_wide_increment(sp_wide *number)
{
    for (size_t i = number->size; i-- > 0 && ++number->digits[i] == number->base;)
        number->digits[i] = 0;
}

void sp_wide_negate(sp_wide *number)
{
    for (size_t i = 0; i < number->size; i++)
        number->digits[i] = number->base - 1 - number->digits[i];
    sp_wide_increment(number);
}

size_t sp_wide_divide(sp_wide *quotient, size_t divisor)
{
    uint64_t remainder = 0;
    for (size_t i = 0; i < quotient->size; i++) {
        remainder = remainder * quotient->base + quotient->digits[i];
        quotient->digits[i] = (uint32_t)(remainder / divisor);
        remainder %= divisor;
    }
    return (size_t)remainder;
}

int sp_wide_compare(const sp_wide *a, const sp_wide *b)
{
    for (size_t i = 0; i < a->size; i++)
        if (a->digits[i] != b->digits[i])
            return a->digits[i] < b->digits[i] ? -1 : 1;
    return 0;
}

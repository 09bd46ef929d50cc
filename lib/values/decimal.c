#include "values/decimal.h"

#include "base/utf8.h"

/* The digit that counts 10^power. */
static int digit_at(const sp_decimal *decimal, long power)
{
    const sp_numeral *numeral = &decimal->numeral;
    return sp_numeral_digit(numeral, sp_numeral_point(numeral) - 1 - power) - '0';
}

splitplan_status sp_decimal_parse(const char *text, size_t size, sp_decimal *decimal,
                                  splitplan_error *error)
{
    const sp_slice written = {text, size};
    const sp_numeral *numeral = &decimal->numeral;
    if (!sp_numeral_parse(written, &decimal->numeral))
        return sp_refuse(error, "%s is not a number", sp_excerpt_of(written).text);

    const bool is_zero = sp_numeral_first(numeral) == sp_numeral_size(numeral);
    const long magnitude = sp_numeral_point(numeral) - sp_numeral_first(numeral);
    const long scale = sp_numeral_size(numeral) - sp_numeral_point(numeral);
    decimal->negative = numeral->is_negative && !is_zero;
    decimal->magnitude = is_zero || magnitude < 0 ? 0 : magnitude;
    decimal->scale = scale > 0 ? scale : 0;
    if (decimal->magnitude > SP_MAX_DECIMAL_DIGITS || decimal->scale > SP_MAX_DECIMAL_DIGITS)
        return sp_refuse(error, "%s is past the limit of %d digits on each side of the point",
                         sp_excerpt_of(written).text, SP_MAX_DECIMAL_DIGITS);
    return SPLITPLAN_OK;
}

int sp_decimal_compare(const sp_decimal *a, const sp_decimal *b)
{
    const int sign = a->negative ? -1 : 1;
    if (a->negative != b->negative)
        return sign;
    if (a->magnitude != b->magnitude)
        return a->magnitude < b->magnitude ? -sign : sign;
    for (long power = a->magnitude - 1; power >= -a->scale || power >= -b->scale; power--) {
        const int difference = digit_at(a, power) - digit_at(b, power);
        if (difference != 0)
            return sign * difference;
    }
    return 0;
}

static void negate(sp_wide *number)
{
    for (size_t i = 0; i < number->size; i++)
        number->digits[i] = number->base - 1 - number->digits[i];
    sp_wide_increment(number);
}

void sp_decimal_to_wide(const sp_decimal *decimal, long magnitude, long scale, sp_wide *wide)
{
    wide->base = 10;
    wide->size = 0;
    for (long power = magnitude; power >= -scale; power--)
        wide->digits[wide->size++] = (uint32_t)digit_at(decimal, power);
    if (decimal->negative)
        negate(wide);
}

void sp_buffer_add_wide(sp_buffer *buffer, const sp_wide *wide, long scale)
{
    sp_wide absolute = *wide;
    if (wide->digits[0] >= 5) {
        sp_buffer_add_char(buffer, '-');
        negate(&absolute);
    }
    const size_t point = wide->size - (size_t)scale;
    size_t i = 0;
    while (i + 1 < point && absolute.digits[i] == 0)
        i++;
    for (; i < wide->size; i++) {
        if (i == point)
            sp_buffer_add_char(buffer, '.');
        sp_buffer_add_char(buffer, (char)('0' + absolute.digits[i]));
    }
}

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
    negate(difference);
    sp_wide_add(difference, subtrahend);
    negate(difference);
}

void sp_wide_increment(sp_wide *number)
{
    for (size_t i = number->size; i-- > 0 && ++number->digits[i] == number->base;)
        number->digits[i] = 0;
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

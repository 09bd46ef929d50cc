#include "values/decimal.h"

#include "values/cursor.h"

enum {
    LONGEST_QUOTED = 60,
    HUGE_EXPONENT = 100000000
};

static bool take_exponent(sp_cursor *in, long *exponent)
{
    const bool negative = sp_scan_sign(in);
    const char *digits = in->at;
    const long count = (long)sp_scan_digits(in);
    for (long i = 0; i < count && *exponent < HUGE_EXPONENT; i++)
        *exponent = *exponent * 10 + (digits[i] - '0');
    if (negative)
        *exponent = -*exponent;
    return count > 0;
}

static bool scan(const char *at, const char *end, sp_decimal *decimal)
{
    sp_cursor in = {at, end};
    decimal->negative = sp_scan_sign(&in);
    decimal->whole = in.at;
    decimal->whole_size = (long)sp_scan_digits(&in);
    (void)sp_scan_symbol(&in, '.');
    decimal->fraction = in.at;
    decimal->fraction_size = (long)sp_scan_digits(&in);
    if ((sp_scan_symbol(&in, 'e') || sp_scan_symbol(&in, 'E')) &&
        !take_exponent(&in, &decimal->exponent))
        return false;
    return in.at == in.end && decimal->whole_size + decimal->fraction_size > 0;
}

/* The digit that counts 10^power. */
static int digit_at(const sp_decimal *decimal, long power)
{
    const long place = power - decimal->exponent;
    if (place >= 0)
        return place < decimal->whole_size ? decimal->whole[decimal->whole_size - 1 - place] - '0'
                                           : 0;
    return -place <= decimal->fraction_size ? decimal->fraction[-place - 1] - '0' : 0;
}

splitplan_status sp_decimal_parse(const char *text, size_t size, sp_decimal *decimal,
                                  splitplan_error *error)
{
    const int quoted = size < LONGEST_QUOTED ? (int)size : LONGEST_QUOTED;
    const char *more = size > LONGEST_QUOTED ? "..." : "";
    *decimal = (sp_decimal){0};
    if (!scan(text, text + size, decimal))
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "\"%.*s%s\" is not a number", quoted, text,
                       more);

    const long lowest = decimal->exponent - decimal->fraction_size;
    long top = decimal->exponent + decimal->whole_size;
    while (top > lowest && digit_at(decimal, top - 1) == 0)
        top--;
    const bool is_zero = top == lowest;
    decimal->negative = decimal->negative && !is_zero;
    decimal->magnitude = is_zero || top < 0 ? 0 : top;
    decimal->scale = lowest < 0 ? -lowest : 0;
    if (decimal->magnitude > SP_MAX_DECIMAL_DIGITS || decimal->scale > SP_MAX_DECIMAL_DIGITS)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                       "%.*s%s is past the limit of %d digits on each side of the point", quoted,
                       text, more, SP_MAX_DECIMAL_DIGITS);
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

void sp_decimal_to_wide(const sp_decimal *decimal, long magnitude, long scale, sp_wide *wide)
{
    wide->base = 10;
    wide->size = 0;
    for (long power = magnitude; power >= -scale; power--)
        wide->digits[wide->size++] = (uint32_t)digit_at(decimal, power);
    if (decimal->negative)
        sp_wide_negate(wide);
}

void sp_buffer_add_wide(sp_buffer *buffer, const sp_wide *wide, long scale)
{
    sp_wide absolute = *wide;
    if (wide->digits[0] >= 5) {
        sp_buffer_add_char(buffer, '-');
        sp_wide_negate(&absolute);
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

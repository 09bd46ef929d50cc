#include "values/number.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_NUMBER = 400
};

/* The C library keeps "C" as a constant, so asking for it costs nothing and cannot fail. */
static locale_t enter_c_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t previous)
{
    freelocale(uselocale(previous));
}

/* Sets the one of `single` and `number` that is not NULL. */
static bool parse(const char *text, size_t size, float *single, double *number)
{
    char terminated[LONGEST_NUMBER + 1];
    if (size == 0 || size > LONGEST_NUMBER)
        return false;
    memcpy(terminated, text, size);
    terminated[size] = '\0';

    char *end = NULL;
    const locale_t previous = enter_c_locale();
    if (single)
        *single = strtof(terminated, &end);
    if (number)
        *number = strtod(terminated, &end);
    leave_c_locale(previous);
    return end == terminated + size;
}

bool sp_parse_double(const char *text, size_t size, double *number)
{
    return parse(text, size, NULL, number);
}

bool sp_parse_float(const char *text, size_t size, float *number)
{
    return parse(text, size, number, NULL);
}

static const uint64_t powers_of_ten[] = {1U,
                                         10U,
                                         100U,
                                         1000U,
                                         10000U,
                                         100000U,
                                         1000000U,
                                         10000000U,
                                         100000000U,
                                         1000000000U,
                                         10000000000U,
                                         100000000000U,
                                         1000000000000U,
                                         10000000000000U,
                                         100000000000000U,
                                         1000000000000000U,
                                         10000000000000000U,
                                         100000000000000000U,
                                         1000000000000000000U,
                                         10000000000000000000U};

static size_t count_digits(uint64_t number)
{
    /* 1233 / 4096 is just under the logarithm of 2. */
    const size_t guess = (size_t)(64 - __builtin_clzll(number | 1)) * 1233 >> 12;
    return guess + ((number | 1) >= powers_of_ten[guess]);
}

/* The last `count` digits of `number`, two at a time. */
static void write_digits(uint64_t number, size_t count, char *text)
{
    static const char pairs[] =
        "000102030405060708091011121314151617181920212223242526272829303132333435363738394041424344"
        "454647484950515253545556575859606162636465666768697071727374757677787980818283848586878889"
        "90919293949596979899";
    for (; count >= 2; count -= 2, number /= 100)
        memcpy(text + count - 2, pairs + number % 100 * 2, 2);
    if (count == 1)
        text[0] = (char)('0' + number % 10);
}

size_t sp_format_integer(int64_t number, char text[SP_DOUBLE_TEXT_SIZE])
{
    const size_t sign = number < 0;
    const uint64_t magnitude = sign ? 0 - (uint64_t)number : (uint64_t)number;
    const size_t size = sign + count_digits(magnitude);
    text[0] = '-';
    write_digits(magnitude, size - sign, text + sign);
    text[size] = '\0';
    return size;
}

#ifdef __SIZEOF_INT128__
__extension__ typedef unsigned __int128 wide;

/* `digits` over ten to the power of `places`. */
typedef struct decimal {
    uint64_t digits;
    size_t places;
} decimal;

/*
 * The first of 15, 16 and 17 significant digits that reads back as `magnitude`, in exact integer
 * arithmetic. It must be from 0.001 up to 10^15, where nothing overflows and no decimal of 17
 * digits lies halfway between two doubles.
 */
static decimal round_trip_digits(double magnitude)
{
    uint64_t bits = 0;
    memcpy(&bits, &magnitude, sizeof bits);
    const uint64_t least_mantissa = UINT64_C(1) << (DBL_MANT_DIG - 1);
    const uint64_t mantissa = (bits & (least_mantissa - 1)) | least_mantissa;
    const unsigned shift = 1075 - (unsigned)(bits >> (DBL_MANT_DIG - 1));
    const wide one = (wide)1 << shift;

    const uint64_t thousandths = (uint64_t)((wide)mantissa * 1000 >> shift);
    for (size_t places = DBL_DIG + 3 - count_digits(thousandths);; places++) {
        const uint64_t gap = powers_of_ten[places]; /* to the next double, on this scale */
        const wide scaled = (wide)mantissa * gap;
        const uint64_t floor = (uint64_t)(scaled >> shift);
        const wide rest = scaled & (one - 1);
        const bool up = 2 * rest + (floor & 1) > one;
        const wide twice_the_error =
            up ? 2 * (one - rest) : rest << (1 + (mantissa == least_mantissa));
        if (twice_the_error < gap || floor >= powers_of_ten[DBL_DECIMAL_DIG - 1])
            return (decimal){floor + up, places};
    }
}

/* What format_by_search would give, some twenty times sooner; or 0. */
static size_t format_moderate(double number, char *text)
{
    if (!(fabs(number) >= 0.001 && fabs(number) < 1e15))
        return 0;
    decimal found = round_trip_digits(fabs(number));
#pragma GCC unroll 5
    for (size_t zeros = 16; zeros > 0; zeros /= 2) {
        if (found.places >= zeros && found.digits % powers_of_ten[zeros] == 0)
            found = (decimal){found.digits / powers_of_ten[zeros], found.places - zeros};
    }
    char *end = text;
    if (number < 0)
        *end++ = '-';
    const uint64_t whole = (uint64_t)fabs(number);
    const size_t count = count_digits(whole);
    write_digits(whole, count, end);
    end += count;
    if (found.places > 0) {
        *end++ = '.';
        write_digits(found.digits, found.places, end);
        end += found.places;
    }
    *end = '\0';
    return (size_t)(end - text);
}
#else
#define format_moderate(number, text) 0
#endif

/* Tries one more digit at a time until they read back as the number. */
static size_t format_by_search(double number, bool is_single, char text[SP_DOUBLE_TEXT_SIZE])
{
    if (isnan(number))
        return (size_t)snprintf(text, SP_DOUBLE_TEXT_SIZE, "NaN");
    if (isinf(number))
        return (size_t)snprintf(text, SP_DOUBLE_TEXT_SIZE, "%sInfinity", number < 0 ? "-" : "");

    int size = 0;
    const locale_t previous = enter_c_locale();
    for (int digits = is_single ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        size = snprintf(text, SP_DOUBLE_TEXT_SIZE, "%.*g", digits, number);
        if (!islessgreater(is_single ? strtof(text, NULL) : strtod(text, NULL), number))
            break;
    }
    leave_c_locale(previous);
    return (size_t)size;
}

size_t sp_format_double(double number, char text[SP_DOUBLE_TEXT_SIZE])
{
    const size_t moderate = format_moderate(number, text);
    if (moderate > 0)
        return moderate;
    if (fpclassify(number) == FP_ZERO && !signbit(number))
        return sp_format_integer(0, text);
    return format_by_search(number, false, text);
}

size_t sp_format_float(float number, char text[SP_DOUBLE_TEXT_SIZE])
{
    return format_by_search(number, true, text);
}

size_t sp_format_with_point(double number, char text[SP_DOUBLE_TEXT_SIZE])
{
    const size_t size = sp_format_double(number, text);
    for (size_t i = size; i-- > 0;) {
        if (text[i] != '-' && (text[i] < '0' || text[i] > '9'))
            return size;
    }
    memcpy(text + size, ".0", sizeof ".0");
    return size + 2;
}

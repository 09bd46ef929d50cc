/* The quick ways of writing numbers agree with the C library. */
#include "support/support.h"
#include "values/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void check_double(double number)
{
    char expected[SP_DOUBLE_TEXT_SIZE];
    int size = 0;
    for (int digits = 15; digits <= 17; digits++) {
        size = snprintf(expected, sizeof expected, "%.*g", digits, number);
        if (!islessgreater(strtod(expected, NULL), number))
            break;
    }
    char text[SP_DOUBLE_TEXT_SIZE];
    const size_t written = sp_format_double(number, text);
    assert_string_equal(text, expected);
    assert_int_equal(written, size);
}

static void check_with_neighbours(double number)
{
    check_double(number);
    check_double(-number);
    check_double(nextafter(number, 0));
    check_double(nextafter(number, INFINITY));
}

static void doubles_at_the_edges(void **state)
{
    (void)state;
    check_with_neighbours(0);
    for (int power = -20; power <= 60; power++)
        check_with_neighbours(ldexp(1, power));
    for (int power = -6; power <= 18; power++)
        check_with_neighbours(strtod(test_format("1e%d", power), NULL));
}

static void random_doubles(void **state)
{
    (void)state;
    test_random random = {7};
    for (int i = 0; i < 20000; i++) {
        const uint64_t mantissa = test_random_next(&random) >> 11;
        check_double(ldexp((double)mantissa, -(int)test_random_below(&random, 70)));
        const uint64_t few_digits = mantissa >> test_random_below(&random, 53);
        check_double((double)few_digits / pow(10, (double)test_random_below(&random, 12)));
        check_double(ldexp((double)few_digits, -(int)test_random_below(&random, 24)));
    }
}

static void check_integer(int64_t number)
{
    char expected[SP_DOUBLE_TEXT_SIZE];
    char text[SP_DOUBLE_TEXT_SIZE];
    const int size = snprintf(expected, sizeof expected, "%" PRId64, number);
    assert_int_equal(sp_format_integer(number, text), size);
    assert_string_equal(text, expected);
}

static void integers_of_every_width(void **state)
{
    (void)state;
    check_integer(INT64_MIN);
    for (int shift = 0; shift < 64; shift++)
        check_integer(INT64_MAX >> shift);
    for (int64_t power = INT64_C(1000000000000000000); power > 0; power /= 10) {
        check_integer(power);
        check_integer(power - 1);
        check_integer(-power);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(doubles_at_the_edges),
        cmocka_unit_test(random_doubles),
        cmocka_unit_test(integers_of_every_width),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

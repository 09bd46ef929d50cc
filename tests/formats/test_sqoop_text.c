/* Sqoop's text, value by value. tests/sqoop compares whole imports with Sqoop's own output. */
#include "sample.h"

#include "formats/text/sqoop.h"
#include "values/moment.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SQOOP(...) SAMPLE_OPTIONS("format", "sqoop", __VA_ARGS__)
#define PLAIN SAMPLE_OPTIONS("format", "sqoop")

/* Values and what they become, in turn. "!" stands for a refusal. */
static void check_all(const splitplan_options *options, splitplan_column column,
                      const char *const *pairs)
{
    for (; *pairs; pairs += 2) {
        const char *text = sample_encode_value(options, column, pairs[0]);
        if (strcmp(pairs[1], "!") == 0)
            assert_contains(text, "refused: column \"c0\" holds");
        else
            assert_string_equal(text, pairs[1]);
    }
}

#define check(options, kind, ...) \
    check_all(options, (splitplan_column){.type = SPLITPLAN_TYPE_##kind}, TEST_LIST(__VA_ARGS__))

static void floats_are_laid_out_as_in_java(void **state)
{
    (void)state;
    check(PLAIN, FLOAT, "0", "0.0", "-0", "-0.0", "100", "100.0", "0.001", "0.001", "0.0009",
          "9.0E-4", "9999999", "9999999.0", "10000000", "1.0E7", "1e+07", "1.0E7", "123456789.125",
          "1.23456789125E8", "-2.5e-300", "-2.5E-300", "1.5e2", "150.0", "1.0e-3", "0.001",
          "12.500", "12.5", "NaN", "NaN", "-Infinity", "-Infinity", "abc", "!");
    check_all(PLAIN, (splitplan_column){.type = SPLITPLAN_TYPE_FLOAT, .precision = 32},
              TEST_LIST("1.100000023841858", "1.1", "3.4028234663852886e38", "3.4028235E38",
                        "123456.79", "123456.79", "-0.10000000149011612", "-0.1"));
}

static void floats_read_back_as_the_same_value(void **state)
{
    (void)state;
    test_random random = {1};
    const splitplan_options *options = PLAIN;
    for (int i = 0; i < 1000; i++) {
        double number = 0;
        test_random_bytes(&random, &number, sizeof number);
        if (i % 2 || !isfinite(number))
            number = ldexp((double)test_random_below(&random, 1000000), i % 60 - 40);
        const char *text =
            sample_encode_value(options, (splitplan_column){.type = SPLITPLAN_TYPE_FLOAT},
                                test_format("%.17g", number));
        const double back = strtod(text, NULL);
        assert_memory_equal(&back, &number, sizeof number);
        assert_int_equal(strchr(text, 'E') == NULL,
                         number == 0 || (fabs(number) >= 1e-3 && fabs(number) < 1e7));
    }
}

static void other_types_are_written_as_in_java(void **state)
{
    (void)state;
    check(PLAIN, BOOLEAN, "t", "true", "f", "false");
    check(PLAIN, DECIMAL, "12.5000", "12.5000", "0.00000001", "0.00000001", "NaN", "NaN");
    check(SQOOP("decimal-exponents", "true"), DECIMAL, "0.00000001", "1E-8", "-0.000000120",
          "-1.20E-7", "0.000001", "0.000001", "0.0000000", "0E-7", "100", "100");
    check(PLAIN, BINARY, "\xff\x10\n", "ff 10 0a", "", "");
    check(PLAIN, DATE, "1582-10-10", "1582-10-10", "12345-01-01", "12345-01-01", "0300-01-01 BC",
          "0300-01-01 BC", "infinity", "infinity", "0000-00-00", "null", "2018-06-00",
          "2018-06-00");
    check(PLAIN, TIME, "13:14:15", "13:14:15", "23:59:59.999000", "23:59:59.999", "01:02:03.000",
          "01:02:03", "24:00:00", "24:00:00", "-838:59:59", "-838:59:59");
    check(PLAIN, TIMESTAMP, "2024-02-29 13:14:15", "2024-02-29 13:14:15.0",
          "2024-02-29 13:14:15.100200", "2024-02-29 13:14:15.1002", "2024-02-29 13:14:15.000000",
          "2024-02-29 13:14:15.0", "0300-01-01 00:00:00 BC", "0300-01-01 00:00:00.0 BC",
          "294276-12-31 23:59:59", "294276-12-31 23:59:59.0", "-infinity", "-infinity",
          "0000-00-00 00:00:00", "null");

    const splitplan_column tiny = {.type = SPLITPLAN_TYPE_INTEGER, .native_type = "tinyint(1)"};
    check_all(SQOOP("tinyint1-is-bit", "true"), tiny,
              TEST_LIST("0", "false", "1", "true", "5", "5"));
    check_all(PLAIN, tiny, TEST_LIST("1", "1"));
}

static void instants_move_to_the_local_zone(void **state)
{
    (void)state;
    setenv("TZ", "EST5EDT,M3.2.0,M11.1.0", 1);
    check(PLAIN, TIMESTAMP_TZ, "2024-03-10 06:59:59.50+00", "2024-03-10 01:59:59.5",
          "2024-03-10 07:00:00+00", "2024-03-10 03:00:00.0", "2024-03-01 10:00:00+05:30",
          "2024-02-29 23:30:00.0", "0001-01-01 00:00:00+00", "0001-12-31 19:00:00.0 BC", "infinity",
          "infinity");
    check(PLAIN, TIMESTAMP, "2024-03-10 02:30:00", "2024-03-10 02:30:00.0");
    check(PLAIN, TIME_TZ, "01:00:00.25+00", "20:00:00.25");
    check(SQOOP("utc", "true"), TIMESTAMP_TZ, "2024-12-31 23:00:00-01:00:30",
          "2025-01-01 00:00:30.0");

    test_random random = {2};
    sample s = sample_new(5000, 1);
    s.columns[0].type = SPLITPLAN_TYPE_TIMESTAMP_TZ;
    sp_buffer expected = {0};
    for (size_t i = 0; i < s.row_count; i++) {
        const time_t instant = (time_t)test_random_below(&random, i % 2 ? 4000000000 : 40000000);
        char text[64];
        sample_set(&s, i, 0, text, strftime(text, sizeof text, "%F %T+00", gmtime(&instant)));
        sp_buffer_append(&expected, text,
                         strftime(text, sizeof text, "%F %T.0\n", localtime(&instant)));
    }
    splitplan_error error;
    assert_string_equal(sample_encode(PLAIN, &s, &error).data, sp_buffer_text(&expected));
    sp_buffer_free(&expected);
    setenv("TZ", "UTC", 1);
}

static void the_calendar_agrees_with_the_c_library(void **state)
{
    (void)state;
    for (int64_t day = -2500000; day < 3000000; day += llabs(day) < 50000 ? 1 : 97) {
        const time_t instant = day * 86400;
        const struct tm *expected = gmtime(&instant);
        const sp_date date = sp_date_from_days(day);
        assert_true(date.year == expected->tm_year + 1900 && date.month == expected->tm_mon + 1 &&
                    date.day == expected->tm_mday);
        assert_true(sp_days_from_date(date) == day);
    }
}

static void columns_can_be_mapped(void **state)
{
    (void)state;
    check(SQOOP("map-column-java", "c0=Integer"), DECIMAL, "12.5", "12", "-0.5", "0", "-2147483648",
          "-2147483648", "2147483648", "!", "NaN", "!");
    check(SQOOP("map-column-java", " C0 = Long,"), FLOAT, "1e+18", "1000000000000000000",
          "-9223372036854775808", "-9223372036854775808", "1e19", "!", "t", "1");
    check(SQOOP("map-column-java", "c0=Double"), DECIMAL, "18946875000300600757.1875",
          "1.89468750003006E19", "5", "5.0", "1e400", "!", "NaN", "NaN");
    check(SQOOP("map-column-java", "c0=Float"), DECIMAL, "123456.789", "123456.79", "0", "0.0",
          "1e39", "!");
    check(SQOOP("map-column-java", "c0=java.math.BigDecimal"), FLOAT, "1.5e-7", "0.00000015",
          "1e+3", "1000");
    check(SQOOP("map-column-java", "c0=Boolean"), INTEGER, "1", "true", "5", "!");
    check(SQOOP("map-column-java", "c0=java.sql.Date"), TIMESTAMP, "2024-02-29 13:14:15",
          "2024-02-29");
    check(SQOOP("map-column-java", "c0=java.sql.Timestamp"), DATE, "2024-02-29",
          "2024-02-29 00:00:00.0");

    const splitplan_options *as_string =
        SQOOP("map-column-java", "c0=String", "null-string", "S", "null-non-string", "N");
    const splitplan_column bytea = {.type = SPLITPLAN_TYPE_BINARY, .native_type = "bytea"};
    check(as_string, BOOLEAN, "t", "t");
    check_all(as_string, bytea, TEST_LIST("\xff", "\\xff"));
    assert_string_equal(sample_encode_value(as_string, bytea, NULL), "S");
    assert_string_equal(
        sample_encode_value(SQOOP("null-string", "S", "null-non-string", "N"), bytea, NULL), "N");
    assert_contains(sample_encode_value(SQOOP("map-column-java", "c1=String"), bytea, ""),
                    "\"c1\", which is not a column");
    assert_contains(sample_encode_value(SQOOP("map-column-java", "c0=Text"), bytea, ""),
                    "the type \"Text\"");
}

static void a_value_that_would_break_its_row_is_refused(void **state)
{
    (void)state;
    check(PLAIN, TEXT, "a,b", "!", "a\nb", "!", "a\r\"\\\tb", "a\r\"\\\tb");
    check(SQOOP("fields-terminated-by", " "), TIMESTAMP, "2024-02-29 13:14:15", "!");
    check(SQOOP("fields-terminated-by", "，"), TEXT, "a，b", "!", "a！b", "a！b");
    check(SQOOP("hive-drop-import-delims", "true"), TEXT, "a\r\n\001b", "ab", "a,b", "!");
    check(SQOOP("hive-delims-replacement", ","), TEXT, "a\nb", "!");
    check(SQOOP("enclosed-by", "\""), TEXT, "a,b", "\"a,b\"", "a\"b", "!");
    check(SQOOP("optionally-enclosed-by", "'"), TEXT, "it's", "it's", "'tis", "!", "it's, too",
          "!");
    check(SQOOP("refuse-line-breaks", "true", "escaped-by", "\\"), TEXT, "a\rb", "!", "a\nb", "!",
          "a,b", "a\\,b");
    assert_contains(
        sample_encode_value(PLAIN, (splitplan_column){.type = SPLITPLAN_TYPE_TEXT}, ","),
        "--keep-raw-delimiters");
    assert_contains(sample_encode_value(SQOOP("escaped-by", "ab"), (splitplan_column){0}, ""),
                    "takes one character");
}

/* Sqoop's passes, one after another. */
static char *replace(const char *text, const char *old, const char *new)
{
    sp_buffer out = {0};
    while (*text) {
        const bool matches = *old && strncmp(text, old, strlen(old)) == 0;
        sp_buffer_append(&out, matches ? new : text, matches ? strlen(new) : 1);
        text += matches ? strlen(old) : 1;
    }
    (void)sp_buffer_text(&out);
    return test_keep(out.data);
}

static const char *model(const splitplan_options *options, const splitplan_value *value)
{
    const sp_sqoop_settings o = sp_sqoop_settings_of(options);
    const char *escape = o.escaped_by;
    const char *enclosure = *o.enclosed_by ? o.enclosed_by : o.optionally_enclosed_by;
    const char *text =
        value->data ? test_format("%.*s", (int)value->size, value->data) : o.null_string;
    if (value->data && o.hive_delims_replacement)
        text = replace(replace(replace(text, "\n", "\001"), "\r", "\001"), "\001",
                       o.hive_delims_replacement);
    if (value->data) {
        text = replace(text, escape, test_format("%s%s", escape, escape));
        const char *const *escaped = *enclosure
                                         ? TEST_LIST(enclosure)
                                         : TEST_LIST(o.fields_terminated_by, o.lines_terminated_by);
        for (; *escaped; escaped++)
            text = replace(text, *escaped, test_format("%s%s", escape, *escaped));
    }
    const bool is_enclosed = *o.enclosed_by || strstr(text, o.fields_terminated_by) ||
                             strstr(text, o.lines_terminated_by);
    return is_enclosed ? test_format("%s%s%s", enclosure, text, enclosure) : text;
}

#define PICK(random, ...) \
    ((const char *[]){    \
        __VA_ARGS__})[test_random_below(random, TEST_COUNT(((const char *[]){__VA_ARGS__})))]

static void any_delimiters_give_what_sqoops_passes_give(void **state)
{
    (void)state;
    test_random r = {3};
    for (uint64_t trial = 0; trial < 200; trial++) {
        const splitplan_options *options =
            SQOOP("keep-raw-delimiters", "true", "fields-terminated-by",
                  PICK(&r, ",", "\t", "\001", "§", "，"), "lines-terminated-by",
                  PICK(&r, "\n", "|", "é"), "enclosed-by", PICK(&r, "", "", "\"", "🙂"),
                  "optionally-enclosed-by", PICK(&r, "", "'", "中"), "escaped-by",
                  PICK(&r, "", "\\", "\"", "7"), "null-string", PICK(&r, "", "\\N", "n,a"),
                  "hive-delims-replacement", PICK(&r, NULL, NULL, "", " ", "\\n,"));
        const sample s = sample_awkward(trial, 20, 2);
        sp_buffer expected = {0};
        for (size_t i = 0; i < 2 * s.row_count; i++)
            sp_buffer_printf(&expected, "%s%s", model(options, &s.values[i]),
                             i % 2 ? sp_sqoop_settings_of(options).lines_terminated_by
                                   : sp_sqoop_settings_of(options).fields_terminated_by);
        splitplan_error error;
        assert_string_equal(sample_encode(options, &s, &error).data, sp_buffer_text(&expected));
        sp_buffer_free(&expected);
    }
}

static void empty_text_is_a_nul_terminator(void **state)
{
    (void)state;
    splitplan_error error;
    sample s = sample_new(1, 2);
    sample_set(&s, 0, 0, "a\0b", 3);
    const test_value text =
        sample_encode(SQOOP("fields-terminated-by", "", "escaped-by", "\\"), &s, &error);
    assert_int_equal(text.size, 10);
    assert_memory_equal(text.data, "a\\\0b\0null\n", 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_are_laid_out_as_in_java),
        cmocka_unit_test(floats_read_back_as_the_same_value),
        cmocka_unit_test(other_types_are_written_as_in_java),
        cmocka_unit_test(instants_move_to_the_local_zone),
        cmocka_unit_test(the_calendar_agrees_with_the_c_library),
        cmocka_unit_test(columns_can_be_mapped),
        cmocka_unit_test(a_value_that_would_break_its_row_is_refused),
        cmocka_unit_test(any_delimiters_give_what_sqoops_passes_give),
        cmocka_unit_test(empty_text_is_a_nul_terminator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

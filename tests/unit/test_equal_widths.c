#include "base/utf8.h"
#include "plan/uniform.h"
#include "support/support.h"
#include "values/decimal.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static splitplan_value value_of(splitplan_type type, const char *text)
{
    return (splitplan_value){text, (uint32_t)strlen(text), type};
}

/* The cuts between bars, binary in hex, or "error: MESSAGE". */
static const char *cuts_between(splitplan_value min, splitplan_value max, size_t splits)
{
    sp_arena arena = {0};
    sp_buffer list = {0};
    splitplan_error error;
    splitplan_bound *cuts = NULL;
    size_t count = 0;
    if (sp_uniform_cuts(&arena, min, max, splits, &cuts, &count, &error) != SPLITPLAN_OK) {
        assert_int_equal(error.status, SPLITPLAN_ERROR_USAGE);
        sp_buffer_printf(&list, "error: %s", error.message);
    }
    assert_true(count < splits);
    for (size_t i = 0; i < count; i++) {
        const splitplan_value *cut = cuts[i].values;
        sp_buffer_add(&list, i > 0 ? "|" : "");
        (cut->type == SPLITPLAN_TYPE_BINARY ? sp_buffer_add_hex
                                            : sp_buffer_append)(&list, cut->data, cut->size);
    }
    const char *text = test_format("%s", sp_buffer_text(&list));
    sp_buffer_free(&list);
    sp_arena_free(&arena);
    return text;
}

#define CUTS(type, min, max, splits) \
    cuts_between(value_of(SPLITPLAN_TYPE_##type, min), value_of(SPLITPLAN_TYPE_##type, max), splits)

/* The literal of a recorded "k >= LITERAL", unquoted and in plain digits. */
static const char *recorded_cut(const json_t *split)
{
    const char *literal = json_string_value(json_array_get(split, 0)) + strlen("k >= ");
    if (literal[0] == '\'')
        return test_format("%.*s", (int)strlen(literal) - 2, literal + 1);
    return strchr(literal, 'E') ? test_format("%.9f", strtod(literal, NULL)) : literal;
}

/* Sqoop repeats a cut where a range is empty. */
static const char *recorded_cuts(const json_t *splits)
{
    const char *list = "";
    for (size_t i = 1; i < json_array_size(splits); i++) {
        const char *cut = recorded_cut(json_array_get(splits, i));
        if (strcmp(cut, recorded_cut(json_array_get(splits, i - 1))) != 0)
            list = test_format("%s%s%s", list, *list ? "|" : "", cut);
    }
    return list;
}

static const char *planned_cuts(splitplan_key_kind kind, const char *min, const char *max,
                                size_t splits)
{
    splitplan_error error;
    splitplan_options *options = NULL;
    splitplan_plan *plan = NULL;
    assert_int_equal(splitplan_options_new(&options, &error), 0);
    assert_int_equal(
        splitplan_options_set(options, "num-mappers", test_format("%zu", splits), &error), 0);
    assert_int_equal(splitplan_plan_bounds(options, kind, min, max, &plan, &error), 0);
    const splitplan_plan_info *info = splitplan_plan_get_info(plan);
    const char *list = "";
    for (size_t i = 1; i < info->split_count; i++)
        list = test_format("%s%s%s", list, i > 1 ? "|" : "", info->splits[i].lower.values[0].data);
    splitplan_plan_free(plan);
    splitplan_options_free(options);
    return list;
}

static const char *our_cuts(const char *type, const char *min, const char *max, size_t splits)
{
    if (strcmp(type, "date") == 0)
        return CUTS(DATE, min, max, splits);
    if (strcmp(type, "timestamp") == 0)
        return CUTS(TIMESTAMP, min, max, splits);
    if (strcmp(type, "text") == 0)
        return planned_cuts(SPLITPLAN_KEY_TEXT, min, max, splits);
    return planned_cuts(strcmp(type, "numeric") == 0 ? SPLITPLAN_KEY_NUMBER : SPLITPLAN_KEY_INT,
                        min, max, splits);
}

static void cuts_are_sqoops(void **state)
{
    (void)state;
    json_t *recordings =
        json_load_file(test_source_path("tests/unit/plans/sqoop-splits.json"), 0, NULL);
    size_t compared = 0;
    for (size_t i = 0; i < json_array_size(recordings); i++) {
        const json_t *recording = json_array_get(recordings, i);
        const char *type = json_string_value(json_object_get(recording, "type"));
        const char *min = json_string_value(json_object_get(recording, "min"));
        const char *max = json_string_value(json_object_get(recording, "max"));
        const size_t splits = (size_t)json_integer_value(json_object_get(recording, "m"));
        if (json_is_true(json_object_get(recording, "sqoop_bug")) || !min ||
            json_object_get(recording, "split_limit") || strcmp(type, "boolean") == 0)
            continue;
        assert_string_equal(our_cuts(type, min, max, splits),
                            recorded_cuts(json_object_get(recording, "splits")));
        compared++;
    }
    json_decref(recordings);
    assert_int_equal(compared, 23);
}

static void integers_do_not_overflow(void **state)
{
    (void)state;
    assert_string_equal(CUTS(INTEGER, "-9223372036854775808", "9223372036854775807", 4),
                        "-4611686018427387904|0|4611686018427387904");
    assert_string_equal(CUTS(INTEGER, "0", "18446744073709551615", 2), "9223372036854775808");
    assert_string_equal(CUTS(INTEGER, "-5000000000000000000", "5000000000000000000", 4),
                        "-2500000000000000000|0|2500000000000000000");
    assert_string_equal(CUTS(INTEGER, "1", "5", 4), "2|3|4");
    assert_contains(CUTS(INTEGER, "10", "1", 3), "minimum is above");
}

static void decimals_are_exact_up_to_the_limit(void **state)
{
    (void)state;
    assert_contains(CUTS(DECIMAL, "2020", "20210000000320640673", 32),
                    "|18946875000300600757.18750|19578437500310620715.09375");
    assert_string_equal(CUTS(DECIMAL, "-1.5", "1.5", 4), "-0.75|0.00|0.75");
    assert_string_equal(CUTS(DECIMAL, "-9", "9", 2), "0");
    assert_string_equal(CUTS(DECIMAL, "-0", "0.0", 2), "");
    assert_string_equal(CUTS(DECIMAL, "1e2", "3E+2", 2), "200");
    assert_string_equal(CUTS(DECIMAL, "0", "1e999", 2), test_format("5%0998d", 0));
    assert_string_equal(CUTS(DECIMAL, "0", "3e-1000", 2), test_format("0.%0999d2", 0));
    assert_contains(CUTS(DECIMAL, "0", "1e1000", 2), "limit of 1000 digits");
    assert_contains(CUTS(DECIMAL, "1e-99999999999999999999", "1", 2), "limit of 1000 digits");
    const char *const malformed[] = {"", "-", ".", "1e", "1.2.3", "NaN", "0x10", "1,000", "1 "};
    for (size_t i = 0; i < TEST_COUNT(malformed); i++)
        assert_contains(CUTS(DECIMAL, "-5", malformed[i], 2), "is not a number");
}

static void decimals_compare_as_their_values_do(void **state)
{
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 2000; round++) {
        long units[2];
        sp_decimal numbers[2];
        for (size_t i = 0; i < 2; i++) {
            splitplan_error error;
            units[i] = (long)test_random_below(&random, 400) * 5 - 1000;
            const char *const forms[] = {test_format("%lde-2", units[i]),
                                         test_format("%09.3f", (double)units[i] / 100),
                                         test_format("%g", (double)units[i] / 100)};
            const char *text = forms[test_random_below(&random, TEST_COUNT(forms))];
            assert_int_equal(sp_decimal_parse(text, strlen(text), &numbers[i], &error), 0);
        }
        const int order = sp_decimal_compare(&numbers[0], &numbers[1]);
        assert_int_equal((order > 0) - (order < 0), (units[0] > units[1]) - (units[0] < units[1]));
    }
}

static void floats_leave_no_gap(void **state)
{
    (void)state;
    assert_string_equal(CUTS(FLOAT, "0", "100", 4), "25|50|75");
    assert_string_equal(CUTS(FLOAT, "0", "1", 10), "0.1|0.2|0.3|0.4|0.5|0.6|0.7|0.8|0.9");
    assert_string_equal(CUTS(FLOAT, "-1.7e308", "1.7e308", 2), "0");
    assert_string_equal(CUTS(FLOAT, "0.1", "0.1", 7), "");
    assert_contains(CUTS(FLOAT, "0", "Infinity", 2), "no distance");
    assert_contains(CUTS(FLOAT, "0", "NaN", 2), "no distance");
}

static void moments_have_widths(void **state)
{
    (void)state;
    assert_string_equal(CUTS(TIME, "00:00:00", "23:59:59.5", 2), "11:59:59.750");
    assert_string_equal(CUTS(TIME, "-838:00:00", "838:00:00", 4), "-419:00:00|00:00:00|419:00:00");
    assert_string_equal(CUTS(DATE, "0001-01-01", "0001-01-05", 2), "0001-01-03");
    assert_string_equal(CUTS(TIMESTAMP, "1969-12-31 22:00:00", "1970-01-01 00:00:00", 2),
                        "1969-12-31 23:00:00");
    assert_string_equal(
        CUTS(TIMESTAMP_TZ, "2024-02-29 05:30:00+05:30", "2024-02-29 16:00:00-08", 2),
        "2024-02-29 12:00:00+00");
    const char *const timeless[] = {"-infinity", "0000-00-00", "0044-03-15 BC", "2024-13-01", ""};
    for (size_t i = 0; i < TEST_COUNT(timeless); i++)
        assert_contains(CUTS(DATE, timeless[i], "2025-01-01", 2), "no distance");
}

static void other_types_have_widths_or_say_not(void **state)
{
    (void)state;
    assert_string_equal(CUTS(UUID, "00000000-0000-0000-0000-000000000000",
                             "ffffffff-ffff-ffff-ffff-ffffffffffff", 2),
                        "7fffffff-ffff-ffff-ffff-ffffffffffff");
    assert_contains(CUTS(UUID, "0", "1", 2), "no distance");
    assert_string_equal(CUTS(BINARY, "ab\x10", "ab\x11", 4), "61621040|61621080|616210c0");
    assert_contains(CUTS(BOOLEAN, "f", "t", 4), "no distances");
    assert_string_equal(CUTS(TEXT, "c", "A", 2), "R");
    assert_contains(CUTS(OTHER, "a", "b", 2), "no distances");
    assert_string_equal(cuts_between(value_of(SPLITPLAN_TYPE_INTEGER, "1"),
                                     value_of(SPLITPLAN_TYPE_FLOAT, "2.5"), 2),
                        "1.75");
    assert_contains(
        cuts_between(value_of(SPLITPLAN_TYPE_INTEGER, "1"), value_of(SPLITPLAN_TYPE_TEXT, "a"), 2),
        "the maximum is text");
}

static const char *random_text(test_random *random)
{
    static const char *const pieces[] = {
        "a", "z", "'", "\x01", "é", "ê", "\ud7ff", "\ue000", "\uffff", "😀", "\U0010ffff", "\xff"};
    const char *text = "";
    for (uint64_t length = test_random_below(random, 11); length > 0; length--)
        text = test_format("%s%s", text, pieces[test_random_below(random, TEST_COUNT(pieces))]);
    return text;
}

static void text_cuts_are_valid_and_rise(void **state)
{
    (void)state;
    test_random random = {2};
    size_t seen = 0;
    for (int round = 0; round < 400; round++) {
        const char *prefix = round % 2 ? "é" : "";
        const char *min = test_format("%s%s", prefix, random_text(&random));
        const char *max = test_format("%s%s", prefix, random_text(&random));
        sp_arena arena = {0};
        splitplan_error error;
        splitplan_bound *cuts = NULL;
        size_t count = 0;
        assert_int_equal(sp_uniform_cuts(&arena, value_of(SPLITPLAN_TYPE_TEXT, min),
                                         value_of(SPLITPLAN_TYPE_TEXT, max),
                                         1 + test_random_below(&random, 60), &cuts, &count, &error),
                         0);
        for (size_t i = 0; i < count; i++, seen++) {
            const splitplan_value *cut = cuts[i].values;
            assert_int_equal(strlen(cut->data), cut->size);
            assert_true(sp_utf8_is_valid(cut->data, cut->size));
            assert_true(i == 0 || strcmp(cuts[i - 1].values->data, cut->data) < 0);
        }
        sp_arena_free(&arena);
    }
    assert_true(seen > 5000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cuts_are_sqoops),
        cmocka_unit_test(integers_do_not_overflow),
        cmocka_unit_test(decimals_are_exact_up_to_the_limit),
        cmocka_unit_test(decimals_compare_as_their_values_do),
        cmocka_unit_test(floats_leave_no_gap),
        cmocka_unit_test(moments_have_widths),
        cmocka_unit_test(other_types_have_widths_or_say_not),
        cmocka_unit_test(text_cuts_are_valid_and_rise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The grammars that the whole library shares: moments, numerals and lists of names. */
#include "support/support.h"
#include "values/decimal.h"
#include "values/moment.h"
#include "values/names.h"

static const char *rewritten(const char *text)
{
    sp_moment moment;
    if (!sp_moment_parse(sp_slice_of(text), &moment))
        return "refused";
    sp_buffer written = {0};
    sp_buffer_add_moment(&written, &moment);
    (void)sp_buffer_text(&written);
    return test_keep(written.data);
}

static void moments_are_written_in_one_form(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"2024-02-29", "2024-02-29"},
        {"2024-2-9T3:04", "2024-02-09 03:04:00"},
        {"2024-02-29 13:14:15.250Z", "2024-02-29 13:14:15.25+00"},
        {"2024-02-29 13:14:15.000 +0530", "2024-02-29 13:14:15+05:30"},
        {"1883-11-18 12:00:00-04:56:02", "1883-11-18 12:00:00-04:56:02"},
        {"0044-03-15 10:00:00+00 BC", "0044-03-15 10:00:00+00 BC"},
        {"5874897-12-31", "5874897-12-31"},
        {"0000-00-00 00:00:00", "0000-00-00 00:00:00"},
        {"-838:59:59.000001", "-838:59:59.000001"},
        {"24:00:00+01", "24:00:00+01"},
    };
    for (size_t i = 0; i < SP_COUNT(cases); i++)
        assert_string_equal(rewritten(cases[i][0]), cases[i][1]);
    for (const char *const *text = TEST_LIST(
             "", "infinity", "24-02-29", "2024-13-01", "2024-01-32", "2024-01-01 ", "2024-01-01 10",
             "2024-01-01 24:00:00", "2024-01-01 10:60", "2024-01-01 10:00:00+", "10:00:00 BC",
             "2024-01-01 10:00:00+05:", "2024-01-01 10:00:00 UTC", "0000-01-01 BC", "12");
         *text; text++)
        assert_string_equal(rewritten(*text), "refused");
}

static void a_moment_knows_its_place_in_time(void **state)
{
    (void)state;
    sp_moment moment;
    assert_true(sp_moment_parse(sp_slice_of("2001-09-09 03:46:40.1234567+02"), &moment));
    assert_int_equal(sp_moment_clock(&moment) - moment.offset, 1000000000);
    assert_int_equal(sp_moment_fraction(&moment, 6), 123456);

    for (const char *const *text = TEST_LIST("2023-02-29", "2024-00-10", "0000-01-01", "10:00");
         *text; text++) {
        assert_true(sp_moment_parse(sp_slice_of(*text), &moment));
        assert_false(sp_moment_is_real(&moment));
    }
    assert_true(sp_moment_parse(sp_slice_of("0001-02-29 BC"), &moment));
    assert_true(sp_moment_is_real(&moment));
}

static void numerals_keep_every_digit(void **state)
{
    (void)state;
    sp_numeral numeral;
    assert_true(sp_numeral_parse(sp_slice_of("-000.0250e+3"), &numeral));
    assert_true(numeral.is_negative);
    assert_int_equal(sp_numeral_digit(&numeral, sp_numeral_first(&numeral)), '2');
    assert_int_equal(sp_numeral_point(&numeral) - sp_numeral_first(&numeral), 2);
    for (const char *const *text = TEST_LIST("0", "+.5", "5.", "00"); *text; text++)
        assert_true(sp_numeral_parse(sp_slice_of(*text), &numeral));
    for (const char *const *text = TEST_LIST("", "-", ".", "1e", "e1", "1.2.3", "1 ", "NaN"); *text;
         text++)
        assert_false(sp_numeral_parse(sp_slice_of(*text), &numeral));
}

static void lists_end_items_at_bare_commas(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {" a , b,,", "[a][b]"},
        {"\"a,\"\"b\",`c,d`", "[a,\"b][c,d]"},
        {"a=decimal(9,2), b = map<int,array<int>>", "[a:decimal(9,2)][b:map<int,array<int>>]"},
        {"\"x=y\"=text,1=1=bool", "[x=y:text][1=1:bool]"},
        {"a<b,c>d,5\" nail,(e,f", "[a<b][c>d][5\" nail][(e][f]"},
    };
    for (size_t c = 0; c < SP_COUNT(cases); c++) {
        sp_arena arena = {0};
        const sp_texts items = sp_split_names(&arena, cases[c][0]);
        const char *seen = "";
        for (size_t i = 0; i < items.count; i++) {
            const char *name = items.items[i];
            const char *value = "";
            const bool is_pair = sp_split_pair(&arena, name, &name, &value);
            seen = test_format("%s[%s%s%s]", seen, sp_unquote_name(&arena, name),
                               is_pair ? ":" : "", value);
        }
        assert_string_equal(seen, cases[c][1]);
        sp_arena_free(&arena);
    }
}

static void an_exact_name_hides_other_cases(void **state)
{
    (void)state;
    const splitplan_column columns[] = {{.name = "ID"}, {.name = "id"}, {.name = "Total"}};
    splitplan_error error;
    size_t index = 0;
    assert_int_equal(sp_column_index(columns, 3, "id", &index, &error), SPLITPLAN_OK);
    assert_int_equal(index, 1);
    assert_int_equal(sp_column_index(columns, 3, "TOTAL", &index, &error), SPLITPLAN_OK);
    assert_int_equal(index, 2);
    assert_int_equal(sp_column_index(columns, 3, "Id", &index, &error), SPLITPLAN_ERROR_USAGE);
    assert_contains(error.message, "more than one");
    assert_int_equal(sp_column_index(columns, 3, "totl", &index, &error), SPLITPLAN_ERROR_USAGE);
    assert_contains(error.hint, "Total");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moments_are_written_in_one_form),
        cmocka_unit_test(a_moment_knows_its_place_in_time),
        cmocka_unit_test(numerals_keep_every_digit),
        cmocka_unit_test(lists_end_items_at_bare_commas),
        cmocka_unit_test(an_exact_name_hides_other_cases),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

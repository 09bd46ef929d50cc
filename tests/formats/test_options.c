/* What the public API tells of formats, and which options each of them takes. */
#include "sample.h"

#include <splitplan/splitplan.h>

static void a_suffix_suggests_a_format_or_a_codec(void **state)
{
    (void)state;
    assert_string_equal(splitplan_value_for_suffix("format", "PQ"), "parquet");
    assert_string_equal(splitplan_value_for_suffix("format", "ndjson"), "jsonl");
    assert_null(splitplan_value_for_suffix("format", "csv"));
    assert_null(splitplan_value_for_suffix("format", "gz"));
    assert_null(splitplan_value_for_suffix("compress", "lz4"));
    assert_null(splitplan_value_for_suffix("table", "pq"));
#ifdef SP_WITH_ZLIB
    assert_string_equal(splitplan_value_for_suffix("compress", "gz"), "gzip");
#endif
}

static void binary_output_is_named(void **state)
{
    (void)state;
    assert_string_equal(splitplan_options_binary_output(SAMPLE_OPTIONS("format", "Parquet")),
                        "Parquet");
    assert_string_equal(splitplan_options_binary_output(SAMPLE_OPTIONS("compress", "gzip")),
                        "compressed bytes");
    assert_null(splitplan_options_binary_output(SAMPLE_OPTIONS("compress", "None")));
    assert_null(splitplan_options_binary_output(SAMPLE_OPTIONS("format", "unknown")));
}

static void an_option_that_the_format_would_ignore_is_refused(void **state)
{
    (void)state;
    const char *const cases[][2] = {{"parquet", "no-header"},
                                    {"parquet", "utc"},
                                    {"csv", "hive-parquet"},
                                    {"sqoop", "hive-parquet"}};
    const char *directory = test_temp_dir();
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        splitplan_error error;
        const splitplan_options *options = SAMPLE_OPTIONS(
            "connect", test_format("sqlite:%s/none.db", directory), "table", "t", "target-dir",
            test_format("%s/out", directory), "format", cases[i][0], cases[i][1], "true");
        assert_int_equal(splitplan_run(options, NULL, NULL, NULL, &error), SPLITPLAN_ERROR_USAGE);
        assert_string_equal(error.message, test_format("--%s does not apply to --format %s",
                                                       cases[i][1], cases[i][0]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_suffix_suggests_a_format_or_a_codec),
        cmocka_unit_test(binary_output_is_named),
        cmocka_unit_test(an_option_that_the_format_would_ignore_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

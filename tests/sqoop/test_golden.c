/* What Sqoop wrote, byte for byte, but for the faults that are mended. */
#include "hive_fixture.h"

#include <string.h>

static const struct {
    const char *name;
    bool breaks_rows;     /* its values hold delimiters that its options cannot represent */
    const char *mends[6]; /* in turn, what Sqoop wrote and what is right */
} cases[] = {
    {"bug-null-split-key-rows-lost", false, {0}},
    {"defaults-all-types",
     true,
     {",23:59:59,", ",23:59:59.999,", ",01:02:03,", ",01:02:03.456789,"}},
    {"hive-import-defaults", true, {0}},
    {"hive-style-all-types",
     false,
     {"\00123:59:59\001", "\00123:59:59.999\001", "\00101:02:03\001", "\00101:02:03.456789\001"}},
    {"incremental-append", false, {0}},
    {"map-column-java", false, {0}},
    {"numbers", false, {0}},
    {"rownum-boundary-query", false, {0}},
    {"strings-drop-delims-tab", true, {0}},
    {"strings-enclosed-escaped", false, {0}},
    {"strings-escaped-only", false, {"\n2,\\\\N,\\\\N\n", "\n2,\\N,\\N\n"}},
    {"strings-mysql-delimiters", false, {0}},
    {"strings-unescaped", true, {0}},
    {"text-key-query", false, {0}},
};

static const char *golden(const char *name, const char *file)
{
    return test_source_path(test_format("tests/sqoop/golden/%s/%s", name, file));
}

static int load_fixture(void **state)
{
    const test_db *db = *state;
    test_sql(db->admin, test_read_file(golden(".", "fixture.sql"), NULL));
    return 0;
}

static const char *const *arguments_of(const char *name, const char *target)
{
    const char *const *arguments = joined(TEST_LIST("--target-dir", target), NULL);
    char *rest = test_read_file(golden(name, "args"), NULL);
    for (char *line = strsep(&rest, "\n"); rest; line = strsep(&rest, "\n"))
        arguments = joined(arguments, TEST_LIST(line));
    return arguments;
}

static const char *mended(const char *text, const char *const *mends)
{
    for (; *mends; mends += 2) {
        const char *fault = strstr(text, mends[0]);
        assert_non_null(fault);
        text =
            test_format("%.*s%s%s", (int)(fault - text), text, mends[1], fault + strlen(mends[0]));
    }
    return text;
}

static const char *const *with_hive(const char *table)
{
    return joined(TEST_LIST(test_format("SPLITPLAN_HIVE_COMMAND=%s", hive_stand_in(table, NULL))),
                  NULL);
}

static void every_recording_is_a_case(void **state)
{
    (void)state;
    assert_int_equal(test_list_files(golden(".", "."), "[a-z]*[!l]").count, TEST_COUNT(cases));
}

static void output_is_sqoops(void **state)
{
    for (size_t i = 1; i < TEST_COUNT(cases); i++) {
        print_message("%s\n", cases[i].name);
        const char *target = new_target();
        const char *const *arguments =
            joined(arguments_of(cases[i].name, target),
                   cases[i].breaks_rows ? TEST_LIST("--keep-raw-delimiters") : NULL);
        const char *table = test_temp_dir();
        assert_status(run_sqoop(*state, "import", with_hive(table), arguments), 0);
        const bool loads_hive = strstr(cases[i].name, "hive-import") != NULL;
        assert_string_equal(
            read_parts(loads_hive ? table : target),
            mended(test_read_file(golden(cases[i].name, "expected"), NULL), cases[i].mends));
        assert_int_equal(test_exists(test_path(target, "_SUCCESS")), !loads_hive);
    }
}

static void delimiters_in_values_stop_the_run(void **state)
{
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        if (!cases[i].breaks_rows)
            continue;
        const char *target = new_target();
        const test_result result =
            assert_status(run_sqoop(*state, "import", with_hive(test_temp_dir()),
                                    arguments_of(cases[i].name, target)),
                          1);
        assert_contains(result.err, "column \"");
        assert_contains(result.err, "--keep-raw-delimiters");
        assert_false(test_exists(target));
    }
}

static void rows_with_a_null_key_arrive(void **state)
{
    const char *target = new_target();
    assert_status(run_sqoop(*state, "import", NULL, arguments_of(cases[0].name, target)), 0);
    assert_string_equal(list_names(target), "_SUCCESS _manifest.json part-m-00000 part-m-00001");
    assert_lines(*state, target,
                 test_format("SELECT unnest(string_to_array('%s3,null\n6,null', E'\\n'))",
                             test_read_file(golden(cases[0].name, "expected"), NULL)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_recording_is_a_case),
        cmocka_unit_test(output_is_sqoops),
        cmocka_unit_test(delimiters_in_values_stop_the_run),
        cmocka_unit_test(rows_with_a_null_key_arrive),
    };
    return TEST_RUN_ON_BACKENDS(tests, "postgres-*", load_fixture);
}

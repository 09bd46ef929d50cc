/* CSV, TSV, Hive and JSON Lines: their exact bytes, and what independent readers make of them. */
#include "sample.h"

#include "formats/text/scan.h"

#include <libpq-fe.h>
#include <string.h>

static const char *encode(const char *format, splitplan_type type, const char *text)
{
    return sample_encode_value(SAMPLE_OPTIONS("format", format), (splitplan_column){.type = type},
                               text);
}

static void each_format_writes_values_by_its_rules(void **state)
{
    (void)state;
    static const struct {
        splitplan_type type;
        const char *value, *csv, *tsv, *hive, *json;
    } cases[] = {
        {SPLITPLAN_TYPE_TEXT, NULL, "", "\\N", "\\N", "null"},
        {SPLITPLAN_TYPE_TEXT, "", "\"\"", "", "", "\"\""},
        {SPLITPLAN_TYPE_TEXT, "\\N", "\\N", "\\\\N", "\\\\N", "\"\\\\N\""},
        {SPLITPLAN_TYPE_TEXT, "\\.", "\"\\.\"", "\\\\.", "\\\\.", "\"\\\\.\""},
        {SPLITPLAN_TYPE_TEXT, "a,\"b\"", "\"a,\"\"b\"\"\"", "a,\"b\"", "a,\"b\"",
         "\"a,\\\"b\\\"\""},
        {SPLITPLAN_TYPE_TEXT, "\r\n", "\"\r\n\"", "\\r\\n", "\\r\\n", "\"\\r\\n\""},
        {SPLITPLAN_TYPE_TEXT, "\t\001", "\t\001", "\\t\001", "\t\\\001", "\"\\t\\u0001\""},
        {SPLITPLAN_TYPE_BOOLEAN, "t", "t", "t", "true", "true"},
        {SPLITPLAN_TYPE_BOOLEAN, "f", "f", "f", "false", "false"},
        {SPLITPLAN_TYPE_BINARY, "", "\\x", "\\\\x", "", "\"\\\\x\""},
        {SPLITPLAN_TYPE_BINARY, "\xff", "\\xff", "\\\\xff", "/w==", "\"\\\\xff\""},
        {SPLITPLAN_TYPE_BINARY, "\n,", "\\x0a2c", "\\\\x0a2c", "Ciw=", "\"\\\\x0a2c\""},
        {SPLITPLAN_TYPE_FLOAT, "NaN", "NaN", "NaN", "NaN", "\"NaN\""},
        {SPLITPLAN_TYPE_DECIMAL, "-Infinity", "-Infinity", "-Infinity", "-Infinity",
         "\"-Infinity\""},
        {SPLITPLAN_TYPE_JSON, "null", "null", "null", "null", "\"null\""},
    };
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        assert_string_equal(encode("csv", cases[i].type, cases[i].value), cases[i].csv);
        assert_string_equal(encode("tsv", cases[i].type, cases[i].value), cases[i].tsv);
        assert_string_equal(encode("hive", cases[i].type, cases[i].value), cases[i].hive);
        assert_string_equal(encode("jsonl", cases[i].type, cases[i].value),
                            test_format("{\"c0\":%s}", cases[i].json));
    }
}

static void json_numbers_keep_their_digits(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"18446744073709551615", "18446744073709551615"},
        {"-12345678901234567890.123456789000", "-12345678901234567890.123456789000"},
        {"0", "0"},
        {"-0", "-0"},
        {"0.50", "0.50"},
        {"1e+100", "1e+100"},
        {"00042", "42"},
        {"000", "0"},
        {".5", "0.5"},
        {"-.5E-3", "-0.5E-3"},
        {"+.5", "0.5"},
        {"5.", "5"},
        {"007.0", "7.0"},
    };
    for (size_t i = 0; i < TEST_COUNT(cases); i++)
        assert_string_equal(encode("jsonl", SPLITPLAN_TYPE_DECIMAL, cases[i][0]),
                            test_format("{\"c0\":%s}", cases[i][1]));
    assert_contains(encode("jsonl", SPLITPLAN_TYPE_DECIMAL, "1,\"x\":2"), "which is not a number");
}

static void json_refuses_what_it_cannot_hold(void **state)
{
    (void)state;
    const char *const *ill_formed =
        TEST_LIST("\xff", "a\xc3", "\xc0\x80", "\xed\xa0\x80", "é\x80", "\xe4\xb8\"");
    for (; *ill_formed; ill_formed++)
        assert_contains(encode("jsonl", SPLITPLAN_TYPE_TEXT, *ill_formed),
                        "column \"c0\" holds text that is not UTF-8");

    splitplan_error error;
    sample s = sample_new(1, 2);
    s.columns[1].name = "c0";
    assert_null(sample_encode(SAMPLE_OPTIONS("format", "jsonl"), &s, &error).data);
    assert_contains(error.message, "two columns are named \"c0\"");
}

static void names_are_escaped_like_values(void **state)
{
    (void)state;
    splitplan_error error;
    sample s = sample_new(1, 3);
    s.columns[0].name = "a,\"b\"\t";
    s.columns[1].name = "";
    s.columns[2].type = SPLITPLAN_TYPE_BINARY;
    assert_string_equal(sample_encode(SAMPLE_OPTIONS("format", " CSV"), &s, &error).data,
                        "\"a,\"\"b\"\"\t\",\"\",c2\n,,\n");
    assert_string_equal(sample_encode(SAMPLE_OPTIONS("format", "tsv"), &s, &error).data,
                        "a,\"b\"\\t\t\tc2\n\\N\t\\N\t\\N\n");
    assert_string_equal(sample_encode(SAMPLE_OPTIONS("format", "jsonl"), &s, &error).data,
                        "{\"a,\\\"b\\\"\\t\":null,\"\":null,\"c2\":null}\n");
}

static void a_dynamic_column_follows_each_value(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        splitplan_type type;
    } values[] = {
        {"7", SPLITPLAN_TYPE_INTEGER}, {"7", SPLITPLAN_TYPE_TEXT}, {"7", SPLITPLAN_TYPE_BINARY}};
    splitplan_error error;
    sample s = sample_new(4, 1);
    s.columns[0] =
        (splitplan_column){.name = "v", .type = SPLITPLAN_TYPE_INTEGER, .is_dynamic = true};
    for (size_t i = 0; i < TEST_COUNT(values); i++) {
        sample_set(&s, i, 0, values[i].text, 1);
        s.values[i].type = values[i].type;
    }
    assert_string_equal(sample_encode(SAMPLE_OPTIONS("format", "jsonl"), &s, &error).data,
                        "{\"v\":7}\n{\"v\":\"7\"}\n{\"v\":\"\\\\x37\"}\n{\"v\":null}\n");
    assert_string_equal(sample_encode(SAMPLE_OPTIONS("format", "csv"), &s, &error).data,
                        "v\n7\n7\n\\x37\n\n");
}

static void check_csv(const sample *s, const char *text, size_t size, bool header)
{
    test_rows expected = sample_rows(s);
    test_rows actual = test_csv_parse(text, size, header);
    assert_rows_equal(&expected, &actual);
    test_rows_free(&expected);
    test_rows_free(&actual);
}

static void csv_holds_any_bytes(void **state)
{
    (void)state;
    splitplan_error error;
    for (uint64_t seed = 1; seed <= 6; seed++) {
        sample s = sample_random(seed, 500, seed,
                                 TEST_LIST("", ",", "\"", "\r", "\n", "\\.", "\xff", "\x80"));
        const size_t size = 300000;
        sample_set(&s, 7, 0, memset(test_keep(test_resize(NULL, size)), '"', size), size);
        const test_value text = sample_encode(SAMPLE_OPTIONS("format", "csv"), &s, &error);
        check_csv(&s, text.data, text.size, true);
    }
}

static const char *save(const char *format, const sample *s)
{
    splitplan_error error;
    const char *path = test_path(test_temp_dir(), format);
    const test_value text =
        sample_encode(SAMPLE_OPTIONS("format", format, "no-header", "true"), s, &error);
    test_write_file(path, text.data, text.size);
    return path;
}

static void python_reads_json_lines_back(void **state)
{
    (void)state;
    const sample awkward = sample_awkward(1, 1000, 4);
    const sample with_nul = sample_random(2, 100, 4, TEST_LIST("", "é"));
    const sample s = sample_join(&awkward, &with_nul);
    const test_result result = assert_status(
        test_program(test_python(), test_source_path("tests/formats/readers/text_parts.py"),
                     "jsonl", save("jsonl", &s)),
        0);
    check_csv(&s, result.out, result.out_size, false);
}

static void copy_in(PGconn *connection, const char *statement, test_value text)
{
    PQclear(PQexec(connection, statement));
    assert_int_equal(PQputCopyData(connection, text.data, (int)text.size), 1);
    assert_int_equal(PQputCopyEnd(connection, NULL), 1);
    for (PGresult *result = PQgetResult(connection); result; result = PQgetResult(connection))
        PQclear(result);
    assert_string_equal(PQerrorMessage(connection), "");
}

static void postgres_copies_csv_and_tsv_back(void **state)
{
    (void)state;
    splitplan_error error;
    const test_db *db = test_db_get("postgres-libpq");
    for (size_t run = 0; run < 4; run++) {
        const bool is_csv = run % 2 == 0;
        sample s = sample_awkward(run, 1000, run < 2 ? 1 : 3);
        sample_set(&s, 3, 0, "\\.", 2);
        test_sql(db->admin, test_format("CREATE TABLE t%zu (a text%s)", run,
                                        run < 2 ? "" : ", b text, c text"));
        copy_in(test_connection_handle(db->admin),
                test_format("COPY t%zu FROM STDIN %s", run, is_csv ? "CSV" : ""),
                sample_encode(SAMPLE_OPTIONS("format", is_csv ? "csv" : "tsv", "no-header", "true"),
                              &s, &error));

        test_rows expected = sample_rows(&s);
        test_rows actual = test_query(db->admin, test_format("SELECT * FROM t%zu", run));
        assert_rows_equal(&expected, &actual);
        test_rows_free(&expected);
        test_rows_free(&actual);
    }
}

static void the_vector_scan_agrees_with_the_portable_one(void **state)
{
    (void)state;
    test_random random = {5};
    for (int trial = 0; trial < 20000; trial++) {
        bool wanted[256] = {false};
        for (uint64_t count = test_random_below(&random, 8); count > 0; count--)
            wanted[test_random_below(&random, trial % 2 ? 256 : 48)] = true;
        if (trial % 5 == 0)
            memset(wanted + 0x80, true, 0x80);
        sp_scanner scanner;
        sp_scanner_init(&scanner, wanted);

        char in[100 + SPLITPLAN_BATCH_PADDING];
        char copy[sizeof in];
        const size_t size = test_random_below(&random, 100);
        memset(in, 'z', sizeof in);
        for (int i = 0; i < 4; i++)
            test_random_bytes(&random, in + test_random_below(&random, sizeof in), 1);
        for (size_t i = 0; i < size; i++)
            assert_int_equal(sp_plain_bytes(&scanner, in + i),
                             sp_plain_bytes_portable(&scanner, in + i));

        size_t plain = 0;
        while (plain < size && !sp_scanner_matches(&scanner, (uint8_t)in[plain]))
            plain++;
        assert_int_equal(sp_copy_if_plain(&scanner, copy, in, size), plain == size);
        assert_memory_equal(copy, in, plain);
        for (size_t i = 0; i < plain; i++)
            assert_false(wanted[(uint8_t)in[i]]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_format_writes_values_by_its_rules),
        cmocka_unit_test(json_numbers_keep_their_digits),
        cmocka_unit_test(json_refuses_what_it_cannot_hold),
        cmocka_unit_test(names_are_escaped_like_values),
        cmocka_unit_test(a_dynamic_column_follows_each_value),
        cmocka_unit_test(csv_holds_any_bytes),
        cmocka_unit_test(python_reads_json_lines_back),
        cmocka_unit_test(postgres_copies_csv_and_tsv_back),
        cmocka_unit_test(the_vector_scan_agrees_with_the_portable_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Text tables: each value reads back equal through Hive's SerDe, or the run names its column. */
#include "hive_fixture.h"

#include <string.h>

static test_result import_query(const test_db *db, const char *hive, const char *table,
                                const char *query, const char *const *options)
{
    return run_sqoop(db, "import", NULL,
                     joined(TEST_LIST("--query", query, "-m1", "--hive-import", "--hive-table",
                                      table, "--hive-command", hive, "--target-dir", new_target()),
                            options));
}

static void values_read_back_equal(void **state)
{
    const test_db *db = *state;
    const char *work = test_temp_dir();
    const char *hive = hive_queue(work);
    test_sql(db->admin, "CREATE TABLE texts (id int, v text);"
                        "INSERT INTO texts VALUES (1, 'null'), (2, NULL), (3, ''), (4, 'a\\n,''b'),"
                        " (5, '\\N'), (6, E'a\\001b')");
    assert_status(import_query(db, hive, "plain", "select * from texts where id < 5", NULL), 0);
    assert_status(
        import_query(db, hive, "escaped", "select * from texts", TEST_LIST("--mysql-delimiters")),
        0);
    assert_status(import_query(db, hive, "markers",
                               "select null::text a, null::date b, null::int c",
                               TEST_LIST("--null-string=NIL", "--null-non-string=")),
                  0);
    assert_status(
        import_query(
            db, hive, "typed",
            "select '\\x6162006364'::bytea a, '\\x00ff'::bytea b, true c, 1 d, 'NaN'::real e,"
            " timestamp '2024-02-29 13:14:15.123456' f, date '0001-01-01' g",
            TEST_LIST("--map-column-hive", "a=BINARY,c=TINYINT,d=BOOLEAN,f=TIMESTAMP,g=DATE")),
        0);
    const test_db *sqlite = test_db_get("sqlite-native");
    test_sql(sqlite->admin, "CREATE TABLE flags (v boolean); INSERT INTO flags VALUES (1)");
    assert_status(import_query(sqlite, hive, "flags", "select v from flags", NULL), 0);

    const char *texts = "1\tfalse\tnull\n2\ttrue\tNULL\n3\tfalse\t\n4\tfalse\ta\\n,'b\n";
    assert_string_equal(
        spark_answers(work, "SELECT id, v IS NULL, v FROM plain ORDER BY id LIMIT 9;\n"
                            "SELECT id, v IS NULL, v FROM escaped ORDER BY id LIMIT 9;\n"
                            "SELECT a IS NULL, b IS NULL, c IS NULL FROM markers;\n"
                            "SELECT hex(a), b, c, d, e, f, g FROM typed;\n"
                            "SELECT * FROM flags;\n"),
        test_format("%s%s5\tfalse\t\\N\n6\tfalse\ta\001b\n"
                    "true\ttrue\ttrue\n"
                    "6162006364\t00 ff\t1\ttrue\tNaN\t2024-02-29 13:14:15.123456\t0001-01-01\n"
                    "true\n",
                    texts, texts));
}

static void values_that_hive_would_change_stop_the_run(void **state)
{
    static const char *const cases[][2] = {
        {"text '\\N'", NULL},
        {"E'\\\\\\nN'", "--hive-drop-import-delims"},
        {"text 'null'", "--null-string=null"},
        {"text ''", "--null-string="},
        {"-1", "--null-string=-1"},
        {"text 'a,b'", "--optionally-enclosed-by=\""},
        {"E'\\xef\\xbb\\xbfa'::text", NULL},
        {"'NaN'::numeric(5,2)", NULL},
        {"2147483648", "--map-column-hive=v=INT"},
        {"-129", "--map-column-hive=v=TINYINT"},
        {"1.5", "--map-column-hive=v=BIGINT"},
        {"1.005", "--map-column-hive=v=DECIMAL(5,2)"},
        {"1000", "--map-column-hive=v=DECIMAL(5,2)"},
        {"9007199254740993", "--map-column-hive=v=DOUBLE"},
        {"16777217", "--map-column-hive=v=FLOAT"},
        {"1e400", "--map-column-hive=v=DOUBLE"},
        {"text 'yes'", "--map-column-hive=v=BOOLEAN"},
        {"text '中文字'", "--map-column-hive=v=VARCHAR(2)"},
        {"date 'infinity'", "--map-column-hive=v=DATE"},
        {"date '1582-10-10'", "--map-column-hive=v=DATE"},
        {"timestamp '2024-02-29 01:00'", "--map-column-hive=v=DATE"},
        {"timestamp '0044-03-15 BC'", "--map-column-hive=v=TIMESTAMP"},
    };
    const char *table = test_temp_dir();
    const char *hive = hive_stand_in(table, NULL);
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        const test_result result = import_query(
            *state, hive, "t", test_format("select %s as v", cases[i][0]), TEST_LIST(cases[i][1]));
        assert_contains(assert_status(result, 1).err, "column \"v\"");
    }

    const test_db *sqlite = test_db_get("sqlite-native");
    test_sql(sqlite->admin, "CREATE TABLE loose (n integer, t text);"
                            "INSERT INTO loose VALUES ('n/a', CAST(x'e9' AS text))");
    assert_contains(
        assert_status(import_query(sqlite, hive, "t", "select n from loose", NULL), 1).err,
        "column \"n\"");
    assert_contains(
        assert_status(import_query(sqlite, hive, "t", "select t from loose", NULL), 1).err,
        "column \"t\"");
    assert_string_equal(list_names(table), "");
}

static void values_at_the_limits_pass(void **state)
{
    const char *table = test_temp_dir();
    const char *query = "select -128 a, -9223372036854775808 b, 999.990 c, 0.30000000000000004 d,"
                        " 9007199254740992 e, text '中,' f, 7.00 g, 0.0 h";
    const char *types = "a=TINYINT,b=BIGINT,c=DECIMAL(5,2),d=DOUBLE,e=DOUBLE,f=VARCHAR(2),g=INT,"
                        "h=DECIMAL(1,1)";
    assert_status(import_query(*state, hive_stand_in(table, NULL), "t", query,
                               TEST_LIST("--escaped-by=\\", "--map-column-hive", types)),
                  0);
    assert_string_equal(read_parts(table), "-128,-9223372036854775808,999.990,0.30000000000000004,"
                                           "9007199254740992,中\\,,7.00,0.0\n");
}

static void options_that_hive_would_misread_are_refused(void **state)
{
    for (const char *const *option = TEST_LIST("--enclosed-by=\"", "--fields-terminated-by=1",
                                               "--null-string=a\\001", "--escaped-by=N");
         *option; option++)
        assert_contains(
            assert_status(import_query(*state, "true", "t", "select 1", TEST_LIST(*option)), 2).err,
            "--hive-import");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_read_back_equal),
        cmocka_unit_test(values_that_hive_would_change_stop_the_run),
        cmocka_unit_test(values_at_the_limits_pass),
        cmocka_unit_test(options_that_hive_would_misread_are_refused),
    };
    return TEST_RUN_ON_BACKENDS(tests, "postgres-libpq", NULL);
}

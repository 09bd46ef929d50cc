/* Tables as wide as the server allows, and keys of huge values, through the built program. */
#include "../conformance/split_run.h"

#include <string.h>

enum {
    LONG_KEYS = 60,
    LONG_KEY_BYTES = 1000000
};

static size_t most_columns(const test_db *db)
{
    if (db->family == TEST_POSTGRES)
        return 1600;
    return db->family == TEST_SQLITE ? 2000 : 1017;
}

/*
 * Runs on the table t, and returns the largest part's rows. The parts must hold those of `oracle`.
 */
static size_t run_and_compare(const test_db *db, const char *oracle, const char *const *options)
{
    const char *target = test_path(test_temp_dir(), "out");
    const char *argv[24] = {test_cli_path(), "run", "--connect", db->url, "--target-dir", target};
    for (size_t i = 6; *options; i++)
        argv[i] = *options++;
    assert_status(test_run(&(test_command){.argv = argv}), 0);

    test_rows expected = test_query(db->admin, oracle);
    test_rows actual = test_csv_read_parts(target, true);
    assert_rows_equal(&expected, &actual);
    test_rows_free(&expected);
    test_rows_free(&actual);
    size_t largest = 0;
    for (int i = 0; i < 4; i++) {
        test_rows part = test_csv_read_file(test_format("%s/part-%05d.csv", target, i), true);
        largest = part.count > largest ? part.count : largest;
        test_rows_free(&part);
    }
    return largest;
}

/* The key k of t runs from 0 to 39. */
static void assert_some_splits_verify(const test_db *db)
{
    const char *plan = test_path(test_temp_dir(), "plan.json");
    const char *target = test_path(test_temp_dir(), "out");
    test_write_text(
        plan,
        test_cli("explain", "--connect", db->url, "--table", "t", "--split-by", "k", "--json").out);
    assert_status(test_cli("run", "--connect", db->url, "--plan", plan, "--split", "1,3",
                           "--target-dir", target, "--verify"),
                  0);
    test_rows expected = test_query(db->admin, "SELECT * FROM t WHERE k % 20 >= 10");
    test_rows actual = test_csv_read_parts(target, true);
    assert_rows_equal(&expected, &actual);
    test_rows_free(&expected);
    test_rows_free(&actual);
}

static void the_widest_table_is_split(void **state)
{
    const test_db *db = *state;
    const char *columns = "id integer PRIMARY KEY, k int";
    for (size_t i = 2; i < most_columns(db); i++)
        columns = test_format("%s, c%zu %s", columns, i, pick(db, "text", "varchar(1)", "text"));
    test_sql(db->admin,
             test_format("DROP TABLE IF EXISTS t; CREATE TABLE t (%s);"
                         "INSERT INTO t (id, k, c999) SELECT g, g * 7 %% 40, 'x' FROM %s",
                         columns, test_series(db, 40)));
    const char *const *const runs[] = {
        TEST_LIST("--table", "t", "--verify"),
        TEST_LIST("--table", "t", "--split-by", "k", "--balance", "bytes", "--verify"),
        TEST_LIST("--query", "SELECT DISTINCT * FROM t", "--split-by", "id", "-j", "2"),
    };
    for (size_t i = 0; i < TEST_COUNT(runs); i++)
        assert_int_equal(run_and_compare(db, "SELECT * FROM t", runs[i]), 10);
    assert_status(test_cli("explain", "--connect", db->url, "--table", "t", "--split-by", "k"), 0);
    assert_some_splits_verify(db);
}

static const char *joined(const test_db *db, const char *first, const char *second)
{
    return db->family == TEST_SQLITE ? test_format("%s || %s", first, second)
                                     : test_format("concat(%s, %s)", first, second);
}

static void make_long_keys(const test_db *db)
{
    const char *filler = db->family == TEST_SQLITE
                             ? test_format("hex(zeroblob(%d))", LONG_KEY_BYTES / 2)
                             : test_format("repeat('0', %d)", LONG_KEY_BYTES);
    make_table(
        db,
        pick(db, "(id int PRIMARY KEY, early text, late text)",
             "(id int PRIMARY KEY, early longtext, late longtext)",
             "(id int PRIMARY KEY, early text, late text)"),
        test_format("g, %s, %s", joined(db, "(g * 7 % 61)", filler), joined(db, filler, "g")),
        LONG_KEYS);
}

static void long_keys_stay_out_of_statements(void **state)
{
    const test_db *db = *state;
    make_long_keys(db);
    const char *const keys[] = {"early", "late"};
    const char *const strategies[] = {"quantile", "rownum"};
    for (size_t i = 0; i < TEST_COUNT(keys); i++) {
        const test_result plan = assert_status(
            test_cli("explain", "--connect", db->url, "--table", "t", "--columns", "id",
                     "--split-by", keys[i], "--strategy", strategies[i], "--json"),
            0);
        assert_in_range(plan.out_size, 1, LONG_KEY_BYTES / 10);
        const char *file = test_path(test_temp_dir(), "plan.json");
        test_write_text(file, plan.out);
        assert_int_equal(run_and_compare(db, "SELECT id FROM t", TEST_LIST("--plan", file)),
                         LONG_KEYS / 4);
    }
    const splitplan_plan_info *of_join =
        plan_of(db, TEST_LIST("query=SELECT a.id, a.early FROM t a JOIN t b ON a.id = b.id",
                              "split-by=early"));
    assert_contains(warning_of(of_join, "single_stream")->message, "too long");
}

/* Only SQLite puts such values in an index. */
static void a_long_unique_key_breaks_no_ties(void **state)
{
    const test_db *db = *state;
    test_require_family(db, TEST_SQLITE);
    make_table(db, "(id int, hot int, name text NOT NULL UNIQUE)",
               "g, 1, g || hex(zeroblob(50000))", LONG_KEYS);
    const splitplan_plan_info *plan = plan_of(db, TEST_LIST("table=t", "split-by=hot"));
    assert_in_range(strlen(plan->splits[1].predicate), 1, 10000);
    assert_int_equal(
        run_and_compare(db, "SELECT id FROM t",
                        TEST_LIST("--table", "t", "--columns", "id", "--split-by", "hot")),
        LONG_KEYS / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_widest_table_is_split),
                                       cmocka_unit_test(long_keys_stay_out_of_statements),
                                       cmocka_unit_test(a_long_unique_key_breaks_no_ties)};
    return TEST_RUN_ON_BACKENDS(tests, "*", NULL);
}

/* SQLite's columns of mixed types: one run names them all, and its hint stores them all. */
#include "formats/typed_readers.h"

#include <string.h>

/* The options are shell words, as a user would paste them. */
static test_result run_parquet(const test_db *db, const char *table, const char *parent,
                               const char *options)
{
    const char *command = test_format(
        "\"$0\" run --connect \"$1\" --table %s --format parquet --target-dir \"$2\"/out %s", table,
        options);
    return test_program("sh", "-c", command, test_cli_path(), db->url, parent);
}

static const char *options_in(const char *text)
{
    assert_contains(text, "--as-text");
    const char *start = strstr(text, "--as-text");
    const char *note = strstr(start, " in place of");
    return test_format("%.*s", (int)(note ? (size_t)(note - start) : strcspn(start, "\n")), start);
}

static void check_hint(const test_db *db, const char *table, const char *options, const char *names,
                       const char *query)
{
    const char *parent = test_temp_dir();
    const char *said = assert_status(run_parquet(db, table, parent, options), 1).err;
    assert_contains(said, names);
    assert_null(strstr(said, "--resume"));
    assert_int_equal(test_list_files(parent, "*").count, 0);

    assert_status(run_parquet(db, table, parent, options_in(said)), 0);
    test_rows expected = test_query(db->admin, query);
    typed_check_parquet(&expected, test_path(parent, "out"));
    test_rows_free(&expected);
}

static void columns_that_fail_in_different_splits_are_named_together(void **state)
{
    const test_db *db = *state;
    test_sql(
        db->admin,
        test_format(
            "CREATE TABLE t (id integer PRIMARY KEY, a integer, \"it's, b\" integer, good integer, "
            "c text, d text);"
            "INSERT INTO t SELECT g, g, g, g, 'x', NULL FROM %s;"
            "UPDATE t SET a = 'n/a' WHERE id = 2; UPDATE t SET \"it's, b\" = 2.5 WHERE id = 1500;"
            "UPDATE t SET c = x'00ff' WHERE id = 3000;"
            "UPDATE t SET d = CAST(x'e9' AS text) WHERE id = 2999",
            test_series(db, 3000)));
    check_hint(db, "t", "-m 4 --column-types 'a=int32,good=decimal(9,0)'",
               "4 columns hold values that do not fit: \"a\", \"it's, b\", \"c\", \"d\"",
               "SELECT id, a, \"it's, b\", good, c, CAST(d AS blob) FROM t");
}

static void a_remedy_that_is_longer_than_a_hint_is_given_in_full(void **state)
{
    const test_db *db = *state;
    const char *columns = "";
    const char *values = "";
    for (int c = 0; c < 80; c++) {
        columns = test_format("%s, measurement_%d integer", columns, c);
        values = test_format("%s, 'n/a'", values);
    }
    test_sql(
        db->admin,
        test_format("CREATE TABLE wide (id integer PRIMARY KEY%s); INSERT INTO wide VALUES (1%s)",
                    columns, values));
    check_hint(db, "wide", "", "80 columns", "SELECT * FROM wide");
}

static void text_does_not_pass_for_a_number(void **state)
{
    const test_db *db = *state;
    test_sql(db->admin, "CREATE TABLE words (id integer PRIMARY KEY, a real, b numeric);"
                        "INSERT INTO words VALUES (1, 'nan', 'Infinity')");
    check_hint(db, "words", "", "2 columns", "SELECT * FROM words");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_that_fail_in_different_splits_are_named_together),
        cmocka_unit_test(a_remedy_that_is_longer_than_a_hint_is_given_in_full),
        cmocka_unit_test(text_does_not_pass_for_a_number),
    };
    return TEST_RUN_ON_BACKENDS(tests, "sqlite-native", NULL);
}

/* --hive-import. Spark SQL, with its Hive support, runs the scripts and queries the tables. */
#include "hive_fixture.h"

#include <string.h>

#define ODD_VALUE "o'clock; ${env:HOME} \\ -- \"二\""

static int load_tables(void **state)
{
    const test_db *db = *state;
    test_sql(
        db->admin,
        "CREATE TABLE sales (id int PRIMARY KEY, draw numeric(20), price numeric(12,4),"
        " loose numeric, \"from\" text, paid boolean, day date, at time);"
        "INSERT INTO sales VALUES"
        " (1, 20210000000320640673, 12.5, 1e-40, '抽奖,a\\b', true, '2024-02-29', '01:02:03.5'),"
        " (2, NULL, NULL, NULL, NULL, NULL, NULL, NULL);"
        "CREATE TABLE notes AS SELECT 1 AS id, E'one\\rtwo' AS note");
    return 0;
}

#define SALES "--table", "sales", "-m2", "--hive-import", "--target-dir"

static void spark_reads_back_what_was_loaded(void **state)
{
    const char *work = test_temp_dir();
    const char *queue = test_path(work, "queue");
    test_write_text(queue, "CREATE DATABASE ods;\n");
    const char *const *queued =
        joined(TEST_LIST(test_format("SPLITPLAN_HIVE_COMMAND=%s", hive_queue(work))), NULL);

    assert_status(import_with(*state, queued, SALES, new_target()), 0);
    assert_status(import_with(*state, queued, SALES, new_target(), "--hive-table", "typed",
                              "--as-parquetfile"),
                  0);
#define DAILY                                                                           \
    "--hive-table", "ods.daily", "--hive-partition-key", "when", "--columns", "id,day", \
        "--null-string", "\\N", "--hive-overwrite", "--hive-partition-value", ODD_VALUE
    assert_status(import_with(*state, queued, SALES, new_target(), DAILY, "--where", "id = 2"), 0);

    const char *spark = spark_command(
        work, "SELECT 'text', *, `from` IS NULL, typeof(draw) FROM sales ORDER BY id LIMIT 9;\n"
              "SELECT 'typed', *, typeof(day) FROM typed ORDER BY id LIMIT 9;\n"
              "SELECT 'outer', *, `from` IS NULL FROM `outer` ORDER BY id LIMIT 9;\n"
              "SELECT 'daily', *, day IS NULL FROM ods.daily;\n");
    const char *external = test_path(test_temp_dir(), "it's here");
    const test_result result = assert_status(
        import(*state, SALES, external, "--external-table-dir", external, "--hive-table", "outer",
               "--columns", "id,from,loose", "-z", "--escaped-by", "\\\\", "--null-string", "",
               "--map-column-hive", "id=DECIMAL(10%2C2),loose=DOUBLE", "--hive-command",
               test_format("'%s'", spark)),
        0);
    assert_contains(result.err, "Hive import complete.");

    const char *tiny = "0.0000000000000000000000000000000000000001";
    const char *first = test_format(
        "1\t20210000000320640673\t12.5000\t%s\t抽奖,a\\b\ttrue\t2024-02-29\t01:02:03.5", tiny);
    const char *second = "2\tNULL\tNULL\tNULL\tNULL\tNULL\tNULL\tNULL";
    const char *answers = test_read_file(test_path(work, "answers"), NULL);
    assert_contains(answers, "text\t");
    assert_string_equal(
        strstr(answers, "text\t"),
        test_format("text\t%s\tfalse\tdecimal(20,0)\ntext\t%s\ttrue\tdecimal(20,0)\n"
                    "typed\t%s\tdate\ntyped\t%s\tdate\n"
                    "outer\t1.00\t抽奖,a\\b\t1.0E-40\tfalse\n"
                    "outer\t2.00\tNULL\tNULL\ttrue\n"
                    "daily\t2\tNULL\t%s\ttrue\n",
                    first, second, first, second, ODD_VALUE));
}

static void nothing_is_copied_that_hive_could_not_take(void **state)
{
    const char *target = new_target();
    const char *const *idle = TEST_LIST("SPLITPLAN_HIVE_COMMAND=true");
    static const char *const mistakes[][3] = {
        {"--hive-table", "a;b", "cannot take the name"},
        {"--map-column-hive", "nope=INT", "\"nope\", which is not imported"},
        {"--hive-command", "no-such-hive -x", "needs no-such-hive"},
        {"--hive-partition-key=DAY", "--hive-partition-value=1", "two columns named \"day\""}};
    for (size_t i = 0; i < TEST_COUNT(mistakes); i++)
        assert_contains(
            assert_status(import_with(*state, idle, SALES, target, mistakes[i][0], mistakes[i][1]),
                          2)
                .err,
            mistakes[i][2]);

    /* Hive ends a line at CR too, escaped or not. */
    assert_contains(assert_status(import_with(*state, idle, "--table", "notes", "--hive-import",
                                              "--escaped-by", "\\", "--target-dir", target),
                                  1)
                        .err,
                    "\"note\"");
    assert_false(test_exists(target));
}

static void a_flag_is_held_to_its_hive_type(void **state)
{
    (void)state;
    const test_db *db = test_db_get("mariadb-native");
    test_sql(db->admin, "CREATE TABLE flags (flag tinyint(1)); INSERT INTO flags VALUES (1), (5)");
    const char *target = new_target();
    const char *table = test_temp_dir();
    const char *hive = hive_stand_in(table, NULL);
#define FLAGS \
    "--table=flags", "-m1", "--hive-import", "--hive-command", hive, "--target-dir", target
    assert_contains(assert_status(import(db, FLAGS), 1).err, "\"flag\"");
    assert_status(import(db, FLAGS, "--map-column-hive", "flag=TINYINT"), 0);
    assert_string_equal(read_parts(table), "1\n5\n");
}

static void parts_that_hive_failed_to_load_are_loaded_next_time(void **state)
{
    const char *bin = test_temp_dir();
    const char *target = new_target();
    const char *table = test_temp_dir();
    const char *const *env = TEST_LIST(test_format("PATH=%s", bin));
    const char *const *arguments =
        joined(TEST_LIST(SALES, target, "--columns", "id", "--incremental", "append",
                         "--check-column", "id", "--state", test_path(bin, "state")),
               NULL);

    write_script(bin, "beeline", "echo 'Error: no metastore' >&2; echo Closing >&2; exit 2");
    const test_result failed = assert_status(run_sqoop(*state, "import", env, arguments), 1);
    assert_contains(failed.err, "but not in Hive");
    assert_contains(failed.err, "Error: no metastore");

    write_script(bin, "hive", test_format("exec '%s' \"$@\"", hive_stand_in(table, NULL)));
    assert_contains(
        assert_status(
            run_sqoop(*state, "import", env, joined(arguments, TEST_LIST("--null-string=NIL"))), 2)
            .err,
        "--null-");
    assert_contains(assert_status(run_sqoop(*state, "import", env, arguments), 0).err,
                    "Hive import complete.");
    assert_string_equal(read_parts(table), "1\n2\n");
    assert_false(test_exists(target));
    assert_lacks(assert_status(run_sqoop(*state, "import", env, arguments), 0).err, "Hive");
}

static void a_hive_that_does_nothing_is_a_failure(void **state)
{
    const char *target = new_target();
    test_result result = import(*state, SALES, target, "--columns=id", "--hive-command=true");
    assert_contains(assert_status(result, 1).err, "did not move the parts");
    assert_lacks(result.err, "Hive import complete");
    assert_string_equal(read_parts(target), "1\n2\n");

    target = new_target();
    result = import(*state, SALES, target, "--external-table-dir", target, "--hive-command=true");
    assert_contains(assert_status(result, 1).err, "nothing shows that Hive has the rows");
}

static void parts_that_hive_may_have_copied_wait_for_the_user(void **state)
{
    const char *target = new_target();
    const char *table = test_temp_dir();
    const char *const *idle = TEST_LIST("SPLITPLAN_HIVE_COMMAND=true");
    const char *const *working =
        TEST_LIST(test_format("SPLITPLAN_HIVE_COMMAND=%s", hive_stand_in(table, NULL)));
    const char *const *stateless =
        TEST_LIST(SALES, target, "--columns=id", "--incremental=append", "--check-column=id");
    const char *const *arguments =
        joined(stateless, TEST_LIST("--state", test_path(test_temp_dir(), "state")));
    assert_status(run_sqoop(*state, "import", idle, arguments), 1);
    assert_contains(assert_status(run_sqoop(*state, "import", working, arguments), 2).err,
                    "_LOADED");

    test_remove(test_path(target, "_LOADED"));
    assert_contains(assert_status(run_sqoop(*state, "import", working, stateless), 2).err,
                    "would load again");
    assert_status(run_sqoop(*state, "import", working, arguments), 0);
    assert_string_equal(read_parts(table), "1\n2\n");
}

static void an_interrupt_ends_hive_too(void **state)
{
    const char *hive = write_script(
        test_temp_dir(), "hive", "grep -q ^SHOW \"$2\" && exit; kill -TERM $PPID; exec sleep 1000");
    const test_result result = import(*state, SALES, new_target(), "--hive-command", hive);
    assert_int_not_equal(result.status, 0);
    assert_contains(result.err, "but not in Hive: cancelled");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spark_reads_back_what_was_loaded),
        cmocka_unit_test(nothing_is_copied_that_hive_could_not_take),
        cmocka_unit_test(an_interrupt_ends_hive_too),
        cmocka_unit_test(a_flag_is_held_to_its_hive_type),
        cmocka_unit_test(parts_that_hive_failed_to_load_are_loaded_next_time),
        cmocka_unit_test(a_hive_that_does_nothing_is_a_failure),
        cmocka_unit_test(parts_that_hive_may_have_copied_wait_for_the_user),
    };
    return TEST_RUN_ON_BACKENDS(tests, "postgres-libpq", load_tables);
}

/* run, verify and coordinate, as a shell sees them. */
#include "sample_table.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const char *new_target(void)
{
    return test_path(test_temp_dir(), "out");
}

static const char *save_plan(const test_db *db)
{
    const char *path = test_path(test_temp_dir(), "plan.json");
    test_write_text(
        path, assert_status(test_cli("explain", DRAWS(db), "--split-by", "id", "--json"), 0).out);
    return path;
}

static void a_run_ends_with_a_summary(void **state)
{
    const test_db *db = *state;
    const char *target = new_target();
    test_result result =
        assert_status(test_cli("run", DRAWS(db), "--split-by", "wide", "--target-dir", target), 0);
    assert_contains(result.out, "Wrote 2,000 rows");
    assert_contains(result.out, "the largest is 1.00 times the mean");
    assert_contains(result.out, "one point in time");
    assert_string_equal(result.err, "");
    assert_holds_draws(db, test_csv_read_parts(target, true));

    assert_contains(
        assert_status(test_cli("run", DRAWS(db), "--where", "id = 1", "--target-dir", target), 2)
            .err,
        "--overwrite");
    assert_holds_draws(db, test_csv_read_parts(target, true));

    result =
        assert_status(test_cli("run", DRAWS(db), "-q", "--overwrite", "--target-dir", target), 0);
    assert_string_equal(result.out, "");
}

static void a_skewed_run_says_why(void **state)
{
    const test_db *db = *state;
    const test_result result =
        assert_status(test_cli("run", DRAWS(db), "--split-by", "wide", "--strategy", "uniform",
                               "--target-dir", new_target()),
                      0);
    assert_contains(result.err, "warning: A few stray keys");
}

static void standard_output_holds_only_data(void **state)
{
    const test_db *db = *state;
    const test_result result = assert_status(test_cli("run", DRAWS(db), "--target-dir", "-"), 0);
    assert_holds_draws(db, test_csv_parse(result.out, result.out_size, true));
    assert_contains(result.err, "to standard output");
}

static void output_that_fails_is_an_error_and_no_signal(void **state)
{
    const test_db *db = *state;
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    close(ends[0]);
    const char *const *commands[] = {
        TEST_LIST(test_cli_path(), "run", DRAWS(db), "--target-dir", "-"),
        TEST_LIST(test_cli_path(), "explain", DRAWS(db), "--json")};
    for (size_t i = 0; i < TEST_COUNT(commands); i++)
        assert_contains(
            assert_status(test_run(&(test_command){.argv = commands[i], .stdout_fd = ends[1]}), 1)
                .err,
            "Broken pipe");
    close(ends[1]);

    const char *target = new_target();
    const test_result result =
        test_program("bash", "-c", "ulimit -f 40; exec \"$@\"", "-", test_cli_path(), "run",
                     DRAWS(db), "-m1", "--target-dir", target);
    assert_contains(assert_status(result, 1).err, "File too large");
    assert_false(test_exists(target));
}

static void a_saved_plan_runs_from_its_cuts_alone(void **state)
{
    const test_db *db = *state;
    const char *plan = save_plan(db);
    char *json = test_read_file(plan, NULL);
    for (char *at = strstr(json, ">="); at; at = strstr(at, ">="))
        *at = '<';
    test_write_text(plan, json);

    const char *target = new_target();
    assert_status(test_cli("run", "--connect", db->url, "--plan", plan, "--target-dir", target), 0);
    assert_holds_draws(db, test_csv_read_parts(target, true));

    const char *some = new_target();
    const test_result result = assert_status(test_cli("run", "--connect", db->url, "--plan", plan,
                                                      "--split", "1,3", "--target-dir", some),
                                             0);
    assert_lacks(result.out, "times the mean");
    test_rows expected =
        test_query(db->admin, "SELECT * FROM draws WHERE id BETWEEN 501 AND 1000 OR id > 1500");
    test_rows actual = test_csv_read_parts(some, true);
    assert_rows_equal(&expected, &actual);
    test_rows_free(&expected);
    test_rows_free(&actual);
}

static void a_plan_from_bounds_needs_a_source_and_no_other_takes_one(void **state)
{
    const test_db *db = *state;
    const char *plan = save_plan(db);
    const char *target = new_target();
    assert_contains(assert_status(test_cli("run", DRAWS(db), "--where", "id = 1", "--plan", plan,
                                           "--target-dir", target),
                                  2)
                        .err,
                    "another source");

    test_write_text(plan, test_cli("explain", "--key-type", "int", "--min", "100", "--max", "900",
                                   "--split-by", "maybe", "--json")
                              .out);
    assert_status(test_cli("run", DRAWS(db), "--plan", plan, "--target-dir", target), 0);
    assert_holds_draws(db, test_csv_read_parts(target, true));
}

static void verify_says_no_with_status_3(void **state)
{
    const test_db *db = *state;
    const char *target = new_target();
    assert_status(test_cli("run", DRAWS(db), "--target-dir", target), 0);
    assert_contains(assert_status(test_cli("verify", target), 0).out, "match the manifest.");
    assert_contains(assert_status(test_cli("verify", target, "--connect", db->url), 0).out,
                    "and the source.");

    test_sql(db->admin, "UPDATE draws SET maybe = -maybe WHERE id = 7");
    assert_status(test_cli("verify", "--connect", db->url, target), 3);
    test_write_text(test_path(target, "part-00002.csv"), "id\n");
    assert_contains(assert_status(test_cli("verify", target), 3).err, "part-00002.csv");
}

static void an_incremental_run_names_the_next_value(void **state)
{
    const test_db *db = *state;
    const char *const cases[][2] = {{"1990", "Wrote 10 rows"}, {"2000", "no new rows"}};
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        const char *out =
            assert_status(test_cli("run", DRAWS(db), "--incremental", "append", "--check-column",
                                   "id", "--last-value", cases[i][0], "--target-dir", new_target()),
                          0)
                .out;
        assert_contains(out, cases[i][1]);
        assert_contains(out, "--last-value is 2000");
    }
}

static void coordinate_publishes_only_what_its_command_finished(void **state)
{
    const test_db *db = *state;
    test_require_family(db, TEST_POSTGRES);
    const char *plan = save_plan(db);
    const char *target = new_target();
    const char *tasks =
        "for n in 3 2 1 0; do \"$0\" run --connect \"$1\" --plan \"$SPLITPLAN_PLAN\" --split $n "
        "--snapshot \"$SPLITPLAN_SNAPSHOT\" --target-dir \"$SPLITPLAN_TARGET_DIR\"; done; exit $2";
#define COORDINATE "coordinate", "--connect", db->url, "--plan", plan, "--target-dir", target, "--"
    assert_contains(
        assert_status(test_cli(COORDINATE, "sh", "-ec", tasks, test_cli_path(), db->url, "7"), 1)
            .err,
        "exit status 7");
    assert_contains(assert_status(test_cli(COORDINATE, "no-such-program"), 2).err, "cannot run");
    assert_false(test_exists(target));
    assert_status(test_cli(COORDINATE, "sh", "-ec", tasks, test_cli_path(), db->url, "0"), 0);
    assert_holds_draws(db, test_csv_read_parts(target, true));
}

static void a_failure_shows_its_sqlstate(void **state)
{
    const test_db *db = *state;
    test_require_family(db, TEST_POSTGRES);
    const test_result result =
        test_cli("run", DRAWS(db), "--where", "1 / (id - id) = 0", "--target-dir", new_target());
    assert_contains(assert_status(result, 1).err, " (SQLSTATE 22012)\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_ends_with_a_summary),
        cmocka_unit_test(a_skewed_run_says_why),
        cmocka_unit_test(a_failure_shows_its_sqlstate),
        cmocka_unit_test(standard_output_holds_only_data),
        cmocka_unit_test(output_that_fails_is_an_error_and_no_signal),
        cmocka_unit_test(a_saved_plan_runs_from_its_cuts_alone),
        cmocka_unit_test(a_plan_from_bounds_needs_a_source_and_no_other_takes_one),
        cmocka_unit_test(verify_says_no_with_status_3),
        cmocka_unit_test(an_incremental_run_names_the_next_value),
        cmocka_unit_test(coordinate_publishes_only_what_its_command_finished),
    };
    return TEST_RUN_ON_BACKENDS(tests, "postgres-libpq sqlite-native", make_draws);
}

/* The command, stopped from outside: the target is always the old output or the new one, whole. */
#include "fault_helpers.h"

#include "base/thread.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static test_process *start_run(const test_db *db, const char *target, bool resumes)
{
    return test_start(
        &(test_command){.argv = TEST_LIST(test_cli_path(), "run", "--connect", db->url, "--table",
                                          "payments", "-m", "12", "-j", "3", "--overwrite",
                                          "--target-dir", target, resumes ? "--resume" : NULL)});
}

static void kill_at_random_moments(void **state)
{
    const test_db *db = *state;
    test_rows expected = test_query(db->admin, "SELECT * FROM payments");
    const double started = sp_now();
    assert_status(test_wait(start_run(db, test_new_target(), false)), 0);
    const double whole_run = sp_now() - started;

    test_random random = test_fault_random();
    const unsigned runs = test_fault_runs(3);
    unsigned untouched = 0;
    for (unsigned run = 0; run < runs; run++) {
        const char *target = test_occupied_target(db);
        const char *before = test_fingerprint(target);
        const bool resumes = run % 2;
        test_process *process = start_run(db, target, resumes);
        test_sleep(whole_run * (double)test_random_below(&random, 1000) / 1000);
        test_signal(process, run % 4 == 2 ? SIGTERM : SIGKILL);
        const int status = test_wait(process).status;

        if (test_exists(test_path(target, "part-00011.csv"))) {
            assert_parts_hold(target, &expected);
        } else {
            assert_int_not_equal(status, 0);
            assert_string_equal(test_fingerprint(target), before);
            untouched++;
        }
        assert_status(test_wait(start_run(db, target, resumes)), 0);
        assert_parts_hold(target, &expected);
        assert_int_equal(test_list_files(test_parent(target), "*").count, 1);
        test_remove(test_parent(target));
    }
    printf("%u runs: %u left the old output, %u the new\n", runs, untouched, runs - untouched);
    test_rows_free(&expected);
}

static void a_full_disk_is_a_prompt_error_that_names_the_file(void **state)
{
    const test_db *db = *state;
    test_require_family(db, TEST_POSTGRES);
    const char *target = test_occupied_target(db);
    const char *before = test_fingerprint(target);
    const char *const codecs[] = {"none", "gzip"};
    for (size_t i = 0; i < TEST_COUNT(codecs); i++) {
        const test_result result =
            test_program("sh", "-c", "trap '' XFSZ; ulimit -f 4; exec \"$@\"", "sh",
                         test_cli_path(), "run", "--connect", db->url, "--table", "payments",
                         "--compress", codecs[i], "--overwrite", "--target-dir", target);
        assert_contains(assert_status(result, 1).err, "part-0000");
        assert_string_equal(test_fingerprint(target), before);
    }
}

static void a_closed_pipe_is_no_success(void **state)
{
    const test_db *db = *state;
    test_require_family(db, TEST_POSTGRES);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    const test_result result =
        test_run(&(test_command){.argv = TEST_LIST(test_cli_path(), "run", "--connect", db->url,
                                                   "--table", "payments", "--target-dir", "-"),
                                 .stdout_fd = ends[1]});
    close(ends[1]);
    assert_true(result.status == 1 || result.status == 128 + SIGPIPE);
}

static int create_tables(void **state)
{
    test_create_payments(*state, "payments", TEST_PARALLEL_ROWS / 3);
    test_create_payments(*state, "few", 20);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kill_at_random_moments),
        cmocka_unit_test(a_full_disk_is_a_prompt_error_that_names_the_file),
        cmocka_unit_test(a_closed_pipe_is_no_success),
    };
    return TEST_RUN_ON_BACKENDS(tests, "*", create_tables);
}

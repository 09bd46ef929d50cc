/*
 * The first call of some kind fails, then the second, and so on until a run gets through untouched.
 * Long sweeps skip ahead by random strides, unless SPLITPLAN_TEST_FAULT_RUNS is set.
 * Each run must be right or have failed cleanly, and the sanitizers must find nothing left behind.
 */
#include "failing.h"
#include "fault_helpers.h"

#include "base/error.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    const test_db *db;
    const char *const *options;
    test_rows expected;
    const char *target;
    const char *before;
    const splitplan_plan *plan; /* if set, tasks do the reading */
    size_t runs;
    size_t failures;
} sweep;

static void occupy(sweep *self)
{
    self->target = test_occupied_target(self->db);
    self->before = test_fingerprint(self->target);
}

/* The options are those of an overwriting run of the payments table `table`. */
static sweep start_sweep(const test_db *db, const char *table, const char *const *options)
{
    sweep self = {db, options, test_query(db->admin, test_format("SELECT * FROM %s", table)),
                  .runs = 0};
    occupy(&self);
    return self;
}

static void end_sweep(sweep *self)
{
    printf("%zu runs, of which %zu failed cleanly\n", self->runs, self->failures);
    assert_true(self->failures > 0);
    test_rows_free(&self->expected);
}

/*
 * SQLite keeps a database's descriptors for as long as the test's own connection has locks on it.
 */
static size_t open_files(const test_db *db)
{
    const test_files files = test_list_files("/proc/self/fd", "*");
    size_t count = 0;
    for (size_t i = 0; i < files.count; i++) {
        char path[PATH_MAX] = "";
        count += readlink(files.paths[i], path, sizeof path - 1) > 0 && !strstr(path, db->name);
    }
    return count;
}

static void judge(sweep *self, const test_outcome *outcome, unsigned allowed_statuses)
{
    self->runs++;
    if (outcome->status == SPLITPLAN_OK) {
        assert_outcome(test_verify_with(&(test_request){.target = self->target}), SPLITPLAN_OK);
        if (test_exists(test_path(self->target, "part-00000.csv")))
            assert_parts_hold(self->target, &self->expected);
        else
            assert_outcome(
                test_verify_with(&(test_request){self->db->url, self->target, .plan = NULL}),
                SPLITPLAN_OK);
        assert_false(test_exists(test_path(self->target, "part-00007.csv")));
        test_remove(test_parent(self->target));
        occupy(self);
        return;
    }
    self->failures++;
    if (!(allowed_statuses >> outcome->status & 1) || !outcome->error.message[0])
        test_fail("run %zu gave status %d: %s", self->runs, outcome->status,
                  outcome->error.message);
    assert_string_equal(test_fingerprint(self->target), self->before);
}

typedef struct {
    splitplan_options *options;
    const splitplan_plan *plan;
} task_list;

static splitplan_status run_two_tasks(void *context, const char *snapshot, splitplan_error *error)
{
    const task_list *tasks = context;
    SP_TRY(splitplan_options_set(tasks->options, "snapshot", snapshot, error));
    for (const char *const *split = TEST_LIST("1", "0"); *split; split++) {
        SP_TRY(splitplan_options_set(tasks->options, "split", *split, error));
        SP_TRY(splitplan_run(tasks->options, tasks->plan, NULL, NULL, error));
    }
    return SPLITPLAN_OK;
}

/* Returns whether the failing call was reached. */
static bool run_failing(sweep *self, test_failure kind, size_t nth, bool lasting, unsigned allowed)
{
    test_outcome outcome = {0};
    const test_request request = {self->db->url, self->target, self->options, .plan = NULL};
    splitplan_options *options = test_request_options(&request, &outcome);
    task_list tasks = {test_request_options(&request, &outcome), self->plan};
    splitplan_report *report = NULL;
    test_fail_nth(kind, nth, lasting);
    outcome.status = self->plan ? splitplan_coordinate(options, self->plan, run_two_tasks, &tasks,
                                                       &report, &outcome.error)
                                : splitplan_run(options, NULL, NULL, &report, &outcome.error);
    const bool was_reached = test_stop_failing() >= nth;
    splitplan_options_free(options);
    splitplan_options_free(tasks.options);
    test_take_report(&outcome, report);
    /* If the sync after publishing fails, a disk that stays broken cannot take it back. */
    if (lasting && kind == FAIL_FILE_CALL &&
        !test_exists(test_path(self->target, "part-00007.csv")))
        outcome.status = SPLITPLAN_OK;
    judge(self, &outcome, was_reached ? allowed : 0);
    return was_reached;
}

static void sweep_calls(sweep self, test_failure kind, size_t stride, unsigned allowed)
{
    test_random random = test_fault_random();
    const size_t files = open_files(self.db);
    if (test_fault_runs(0) > 0)
        stride = 1;
    for (size_t nth = 1;
         run_failing(&self, kind, nth, test_random_below(&random, 4) == 0, allowed);)
        nth += 1 + test_random_below(&random, 2 * stride - 1);
    assert_int_equal(open_files(self.db), files);
    end_sweep(&self);
}

enum {
    /*
     * The target reports a file that it had no memory to list or read as a failure of the output.
     */
    OUT_OF_MEMORY = 1U << SPLITPLAN_ERROR_MEMORY | 1U << SPLITPLAN_ERROR_OUTPUT
};

static void allocations_fail(void **state)
{
    const test_db *db = *state;
    sweep_calls(start_sweep(db, "few",
                            TEST_LIST("table=few", "split-by=k", "num-mappers=2", "jobs=2",
                                      "overwrite", "verify", "resume")),
                FAIL_ALLOCATION, db->family == TEST_SQLITE ? 3 : 25, OUT_OF_MEMORY);
}

static void allocations_fail_in_other_plans_and_formats(void **state)
{
    const test_db *db = *state;
    test_require_family(db, TEST_SQLITE);
    const char *const ways[][3] = {
        {"query=SELECT * FROM few f WHERE $CONDITIONS", "strategy=rownum", "format=parquet"},
        {"table=few", "strategy=uniform", "compress=gzip"},
        {"table=few", "strategy=stream", "format=jsonl"},
    };
    for (size_t i = 0; i < TEST_COUNT(ways); i++)
        sweep_calls(start_sweep(db, "few",
                                TEST_LIST(ways[i][0], ways[i][1], ways[i][2], "num-mappers=2",
                                          "overwrite")),
                    FAIL_ALLOCATION, 10, OUT_OF_MEMORY);
}

static void a_coordinator_and_its_tasks_fail(void **state)
{
    const test_db *db = *state;
    test_require_family(db, TEST_SQLITE);
    splitplan_plan *plan = test_plan(db->url, TEST_LIST("table=few", "num-mappers=2", "portable"));
    for (test_failure kind = FAIL_ALLOCATION; kind <= FAIL_FILE_CALL; kind++) {
        sweep self = start_sweep(db, "few", TEST_LIST("overwrite"));
        self.plan = plan;
        /* A journal that cannot be parsed for want of memory counts as damaged. */
        sweep_calls(self, kind, kind == FAIL_ALLOCATION ? 20 : 2,
                    OUT_OF_MEMORY | 1U << SPLITPLAN_ERROR_MISMATCH);
    }
    splitplan_plan_free(plan);
}

static void verifying_never_passes_a_wrong_copy(void **state)
{
    const test_db *db = *state;
    test_require_family(db, TEST_SQLITE);
    const char *target = test_occupied_target(db);
    test_sql(db->admin, "UPDATE few SET k = k + 1 WHERE id = 19");
    test_outcome outcome = {0};
    splitplan_options *options = test_request_options(&(test_request){.url = db->url}, &outcome);
    for (size_t nth = 1, calls = 1; calls >= nth; nth += 7) {
        test_fail_nth(FAIL_ALLOCATION, nth, false);
        outcome.status = splitplan_verify(options, target, NULL, &outcome.error);
        calls = test_stop_failing() + 7;
        assert_int_not_equal(outcome.status, SPLITPLAN_OK);
    }
    splitplan_options_free(options);
    assert_contains(assert_outcome(outcome, SPLITPLAN_ERROR_MISMATCH).error.message, "split 7");
}

static void threads_fail_to_start(void **state)
{
    sweep_calls(start_sweep(*state, "few", TEST_LIST("table=few", "jobs=2", "overwrite")),
                FAIL_THREAD, 1, OUT_OF_MEMORY | 1U << SPLITPLAN_ERROR_CONNECTION);
}

static void file_calls_fail(void **state)
{
    const test_db *db = *state;
    test_require_family(db, TEST_SQLITE);
    const char *const formats[] = {"format=csv", "format=parquet", "compress=gzip"};
    for (size_t i = 0; i < TEST_COUNT(formats); i++)
        sweep_calls(start_sweep(db, "few",
                                TEST_LIST("table=few", "num-mappers=2", "overwrite", formats[i])),
                    FAIL_FILE_CALL, i == 0 ? 1 : 3, 1U << SPLITPLAN_ERROR_OUTPUT);
}

/* Returns whether the child got as far as that call. */
static bool die_at(const sweep *self, size_t nth)
{
    const test_request request = {self->db->url, self->target, self->options, .plan = NULL};
    const pid_t child = fork();
    if (child == 0) {
        test_fail_nth(DIE_AT_FILE_CALL, nth, false);
        _exit((int)test_extract_with(&request).status);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) || status == 0);
    return WIFSIGNALED(status);
}

static void the_process_dies_at_each_file_call(void **state)
{
    const test_db *db = *state;
    test_require_family(db, TEST_SQLITE);
    sweep self =
        start_sweep(db, "few", TEST_LIST("table=few", "num-mappers=2", "overwrite", "resume"));
    for (size_t nth = 1; die_at(&self, nth); nth++) {
        if (test_exists(test_path(self.target, "part-00007.csv"))) {
            assert_string_equal(test_fingerprint(self.target), self.before);
            self.failures++;
        } else {
            assert_parts_hold(self.target, &self.expected);
        }
        const test_outcome next =
            test_extract_with(&(test_request){db->url, self.target, self.options, .plan = NULL});
        assert_int_equal(test_list_files(test_parent(self.target), "*").count, 1);
        judge(&self, &next, 0);
    }
    end_sweep(&self);
}

typedef struct {
    size_t calls;
    size_t failing_call;
    splitplan_status status;
    size_t dead_connection; /* a lost connection stays lost */
} saboteur;

static splitplan_status sabotage(test_proxy_driver *proxy, const test_proxy_event *event,
                                 splitplan_error *error)
{
    saboteur *self = proxy->context;
    if (++self->calls != self->failing_call && event->connection != self->dead_connection)
        return SPLITPLAN_OK;
    if (self->status == SPLITPLAN_ERROR_CONNECTION)
        self->dead_connection = event->connection;
    return splitplan_error_set(error, self->status, "the driver failed");
}

static void driver_calls_fail(void **state)
{
    const test_db *db = *state;
    sweep self = start_sweep(db, "few",
                             TEST_LIST("table=few", "split-by=k", "num-mappers=2", "jobs=2",
                                       "overwrite", "verify", "retries=0"));
    saboteur plot = {0};
    test_proxy_driver proxy = {.see = sabotage, .context = &plot};
    const bool is_thorough = test_fault_runs(0) > 0 || db->family == TEST_SQLITE;
    for (size_t nth = 2; plot.calls >= plot.failing_call; nth += is_thorough ? 1 : 5) {
        plot = (saboteur){
            0, nth / 2, nth % 2 ? SPLITPLAN_ERROR_CONNECTION : SPLITPLAN_ERROR_DATABASE, SIZE_MAX};
        const test_request request =
            test_proxied_extract(&proxy, db->url, self.target, self.options);
        const test_outcome outcome = test_extract_with(&request);
        assert_int_equal(proxy.open_connections, 0);
        /* A statement that holds the user's key is taken to have failed because of it. */
        judge(&self, &outcome,
              1U << plot.status |
                  (plot.status == SPLITPLAN_ERROR_DATABASE ? 1U << SPLITPLAN_ERROR_USAGE : 0));
    }
    end_sweep(&self);
}

static void sink_calls_fail(void **state)
{
    const test_db *db = *state;
    test_rows expected = test_query(db->admin, "SELECT * FROM few");
    for (size_t nth = 1;; nth++) {
        test_collector collector = {.failing_call = nth};
        const test_outcome outcome = test_extract_with(
            &(test_request){db->url, NULL, TEST_LIST("table=few", "num-mappers=3", "jobs=2"),
                            .sink = test_collect_into(&collector)});
        const bool was_reached = collector.calls >= nth;
        assert_outcome(outcome, was_reached ? SPLITPLAN_ERROR_OUTPUT : SPLITPLAN_OK);
        assert_collected(&collector, was_reached ? NULL : &expected);
        if (!was_reached)
            break;
        assert_string_equal(outcome.error.message, "the collector is full");
    }
    test_rows_free(&expected);
}

static int create_table(void **state)
{
    test_create_payments(*state, "few", 20);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allocations_fail),
        cmocka_unit_test(allocations_fail_in_other_plans_and_formats),
        cmocka_unit_test(a_coordinator_and_its_tasks_fail),
        cmocka_unit_test(verifying_never_passes_a_wrong_copy),
        cmocka_unit_test(threads_fail_to_start),
        cmocka_unit_test(file_calls_fail),
        cmocka_unit_test(the_process_dies_at_each_file_call),
        cmocka_unit_test(driver_calls_fail),
        cmocka_unit_test(sink_calls_fail),
    };
    return TEST_RUN_ON_BACKENDS(tests, "postgres-* mariadb-native sqlite-native", create_table);
}

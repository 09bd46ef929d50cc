/* Splits that are read by separate runs, with and without a coordinator's snapshot. */
#include "checking_sink.h"

typedef struct {
    const test_db *db;
    const char *target;
    splitplan_plan *plan;
    const char *const *tasks; /* each a list of splits */
    const char *stray_task;   /* is run without the snapshot */
    const char *between;      /* SQL to run before each task */
    const char *snapshot;
} task_script;

static test_outcome run_task(const task_script *self, const char *splits, const char *snapshot)
{
    return test_extract_with(&(test_request){
        self->db->url, self->target,
        TEST_LIST(test_format("split=%s", splits), test_format("snapshot=%s", snapshot)),
        .plan = self->plan});
}

static splitplan_status run_tasks(void *context, const char *snapshot, splitplan_error *error)
{
    task_script *self = context;
    self->snapshot = test_format("%s", snapshot);
    for (const char *const *task = self->tasks; *task; task++) {
        if (self->between)
            test_sql(self->db->admin, self->between);
        const test_outcome outcome = run_task(self, *task, snapshot);
        if (outcome.status != SPLITPLAN_OK)
            return splitplan_error_set(error, outcome.status, outcome.error.message);
    }
    if (self->stray_task)
        run_task(self, self->stray_task, "");
    return SPLITPLAN_OK;
}

static test_outcome coordinate(task_script *self)
{
    test_outcome outcome = {0};
    splitplan_options *options = test_request_options(
        &(test_request){self->db->url, self->target, TEST_LIST("verify"), .plan = NULL}, &outcome);
    splitplan_report *report = NULL;
    outcome.status =
        splitplan_coordinate(options, self->plan, run_tasks, self, &report, &outcome.error);
    splitplan_options_free(options);
    test_take_report(&outcome, report);
    return outcome;
}

static void tasks_in_any_order_and_twice_over_give_one_point_in_time(void **state)
{
    const test_db *db = *state;
    const bool shares = db->family == TEST_POSTGRES;
    task_script self = {
        db, test_new_target(),
        test_plan(db->url, TEST_LIST("table=payments", shares ? "split-by=k" : "portable")),
        TEST_LIST("3", " 2 , 0", "3,1,1"),
        .between = shares ? "UPDATE payments SET k = 1009 - k WHERE id % 50 = 0" : NULL};
    test_rows before = test_query(db->admin, "SELECT * FROM payments");
    const test_outcome outcome = assert_outcome(coordinate(&self), SPLITPLAN_OK);
    assert_int_equal(outcome.report.consistency,
                     shares ? SPLITPLAN_CONSISTENCY_SNAPSHOT : SPLITPLAN_CONSISTENCY_KEY_RANGES);
    assert_int_equal(outcome.report.rows, before.count);
    assert_parts_hold(self.target, &before);
    assert_outcome(test_verify_with(&(test_request){.target = self.target}), SPLITPLAN_OK);
    test_rows_free(&before);
    splitplan_plan_free(self.plan);
}

static void nothing_is_published_unless_every_split_was_read_in_the_snapshot(void **state)
{
    const test_db *db = *state;
    task_script self = {db, test_new_target(),
                        test_plan(db->url, TEST_LIST("table=few", "split-by=id")),
                        TEST_LIST("0,1,3"), .stray_task = db->family == TEST_POSTGRES ? "2" : NULL};
    const test_outcome outcome = coordinate(&self);
    assert_int_not_equal(outcome.status, SPLITPLAN_OK);
    assert_contains(outcome.error.message, "4 splits: 2");
    assert_false(test_exists(test_path(self.target, "_SUCCESS")));

    if (db->family == TEST_POSTGRES) {
        const test_outcome late = run_task(&self, "2", self.snapshot);
        assert_int_not_equal(late.status, SPLITPLAN_OK);
        assert_contains(late.error.message, "cannot join snapshot");
    }
    splitplan_plan_free(self.plan);
}

static void tasks_with_no_coordinator_leave_their_parts_and_no_mark_of_success(void **state)
{
    const test_db *db = *state;
    const task_script self = {
        db, test_new_target(),
        .plan = test_plan(db->url, TEST_LIST("table=few", "split-by=k", "portable"))};
    for (const char *const *task = TEST_LIST("3", "0,1", "1,2"); *task; task++)
        assert_outcome(run_task(&self, *task, ""), SPLITPLAN_OK);
    splitplan_plan_free(self.plan);

    assert_int_equal(test_list_files(self.target, "part-*").count, 4);
    assert_false(test_exists(test_path(self.target, "_SUCCESS")));
    test_rows expected = test_query(db->admin, "SELECT * FROM few");
    test_rows actual = test_csv_read_parts(self.target, true);
    assert_rows_equal(&expected, &actual);
    test_rows_free(&expected);
    test_rows_free(&actual);
}

static void a_plan_that_needs_one_snapshot_is_not_read_in_several(void **state)
{
    const test_db *db = *state;
    task_script self = {db, test_new_target(),
                        test_plan(db->url, TEST_LIST("table=few", "strategy=stream")),
                        .tasks = TEST_LIST("0")};
    assert_contains(assert_outcome(run_task(&self, "1", ""), SPLITPLAN_ERROR_USAGE).error.message,
                    "one stream");
    assert_outcome(coordinate(&self), SPLITPLAN_ERROR_USAGE);
    splitplan_plan_free(self.plan);

    if (db->family != TEST_POSTGRES ||
        test_case_skipped_before(db, TEST_POSTGRES, 14, 0, "scans of ranges of row addresses"))
        return;
    self.plan = test_plan(db->url, TEST_LIST("table=payments", "strategy=physical"));
    assert_contains(assert_outcome(run_task(&self, "1", ""), SPLITPLAN_ERROR_USAGE).error.message,
                    "row addresses");
    self.tasks = TEST_LIST("0,1", "2,3");
    self.between = "UPDATE payments SET v = v + 1 WHERE id % 50 = 0";
    assert_outcome(coordinate(&self), SPLITPLAN_OK);
    splitplan_plan_free(self.plan);
}

static void a_sink_receives_just_the_splits_that_were_asked_for(void **state)
{
    const test_db *db = *state;
    splitplan_plan *plan =
        test_plan(db->url, TEST_LIST("table=payments", "split-by=k", "portable"));
    const splitplan_split *splits = splitplan_plan_get_info(plan)->splits;
    test_collector collector = {0};
    assert_outcome(test_extract_with(&(test_request){db->url, NULL, TEST_LIST("split=1,3"), plan,
                                                     .sink = test_collect_into(&collector)}),
                   SPLITPLAN_OK);
    for (size_t split = 0; split < 4; split++)
        assert_int_equal(collector.ended[split], split % 2);
    test_rows expected =
        test_query(db->admin, test_format("SELECT * FROM payments WHERE %s OR %s",
                                          splits[1].predicate, splits[3].predicate));
    assert_collected(&collector, &expected);
    test_rows_free(&expected);

    const task_script self = {db, test_new_target(), .plan = plan};
    const char *const mistakes[] = {"4", "", "1,", "1 2", "-1", "1-2", "99999999999999999999"};
    for (size_t i = 0; i < TEST_COUNT(mistakes); i++)
        assert_contains(
            assert_outcome(run_task(&self, mistakes[i], ""), SPLITPLAN_ERROR_USAGE).error.message,
            "--split");
    splitplan_plan_free(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tasks_in_any_order_and_twice_over_give_one_point_in_time),
        cmocka_unit_test(nothing_is_published_unless_every_split_was_read_in_the_snapshot),
        cmocka_unit_test(tasks_with_no_coordinator_leave_their_parts_and_no_mark_of_success),
        cmocka_unit_test(a_plan_that_needs_one_snapshot_is_not_read_in_several),
        cmocka_unit_test(a_sink_receives_just_the_splits_that_were_asked_for),
    };
    return TEST_RUN_ON_BACKENDS(tests, "postgres-* mariadb-native sqlite-native",
                                test_set_up_payments);
}

/* Verifying: a copy is right only if its rows are, whatever its counts. */
#include "running.h"

#include <string.h>

static test_outcome verify(const char *url, const char *target)
{
    return test_verify_with(&(test_request){.url = url, .target = target});
}

static void a_changed_row_is_traced_to_its_range_in_every_format(void **state)
{
    const test_db *db = *state;
    const char *const formats[] = {"csv", "tsv", "hive", "jsonl", "parquet", "sqoop"};
    for (size_t i = 0; i < TEST_COUNT(formats); i++) {
        const char *target = test_new_target();
        const test_outcome run =
            assert_outcome(test_extract(db->url, target, "table=few", "split-by=id", "verify",
                                        test_format("format=%s", formats[i])),
                           SPLITPLAN_OK);
        assert_true(run.report.verified);
        const test_outcome good = assert_outcome(verify(db->url, target), SPLITPLAN_OK);
        assert_true(good.report.verified);
        assert_int_equal(good.report.rows, 20);
        assert_int_equal(good.report.bytes, run.report.bytes);

        test_sql(db->admin, "UPDATE few SET v = v + 1 WHERE id = 12");
        const test_outcome bad = assert_outcome(verify(db->url, target), SPLITPLAN_ERROR_MISMATCH);
        assert_contains(bad.error.message, "split 2 has as many rows as the source, 5, but not");
        assert_contains(bad.error.message, ">= 10");
        assert_lacks(bad.error.message, ";");
        assert_false(assert_outcome(verify(NULL, target), SPLITPLAN_OK).report.verified);
    }
}

static bool is_unavailable(const test_db *db, const char *strategy)
{
    return strcmp(strategy, "strategy=physical") == 0 &&
           test_case_skipped_before(db, TEST_POSTGRES, 14, 0, "scans of ranges of row addresses");
}

static void rows_that_only_moved_are_no_difference(void **state)
{
    const test_db *db = *state;
    test_create_payments(db, "moved", 400);
    const char *const strategies[] = {"strategy=physical", "strategy=stream"};
    for (size_t i = 0; i < TEST_COUNT(strategies); i++) {
        if (is_unavailable(db, strategies[i]))
            continue;
        const char *target = test_new_target();
        assert_outcome(test_extract(db->url, target, "table=moved", strategies[i]), SPLITPLAN_OK);
        test_sql(db->admin, "UPDATE moved SET v = v WHERE id % 7 = 0");
        assert_outcome(verify(db->url, target), SPLITPLAN_OK);
        test_sql(db->admin, "UPDATE moved SET v = v + 1 WHERE id = 3");
        assert_outcome(verify(db->url, target), SPLITPLAN_ERROR_MISMATCH);
    }
}

typedef struct {
    bool loses; /* a row, and does not double another in its place */
    splitplan_value *values;
} forgery;

/* In the first read, gives the second row twice and the first not at all. */
static splitplan_status forge(test_proxy_driver *proxy, const test_proxy_event *event,
                              splitplan_error *error)
{
    (void)error;
    forgery *self = proxy->context;
    splitplan_batch *batch = event->batch;
    if (event->call != PROXY_FETCH || !event->is_reading || self->values || batch->row_count < 2)
        return SPLITPLAN_OK;
    const size_t row_size = batch->stride * sizeof *batch->values;
    self->values = test_keep(test_resize(NULL, batch->row_count * row_size));
    memcpy(self->values, batch->values, batch->row_count * row_size);
    memcpy(self->values, &self->values[batch->stride], row_size);
    batch->values = &self->values[self->loses ? batch->stride : 0];
    batch->row_count -= self->loses;
    return SPLITPLAN_OK;
}

static void a_run_whose_count_is_right_and_whose_rows_are_not_publishes_nothing(void **state)
{
    const test_db *db = *state;
    const char *const strategies[] = {"strategy=rownum", "strategy=physical", "strategy=stream"};
    for (size_t i = 0; i < TEST_COUNT(strategies); i++) {
        if (is_unavailable(db, strategies[i]))
            continue;
        const char *target = test_new_target();
        test_proxy_driver proxy = {.see = forge, .context = &(forgery){0}};
        const test_request request = test_proxied_extract(
            &proxy, db->url, target, TEST_LIST("table=few", "verify", strategies[i]));
        const test_outcome outcome =
            assert_outcome(test_extract_with(&request), SPLITPLAN_ERROR_MISMATCH);
        assert_contains(outcome.error.message, "but not the same ones");
        assert_int_equal(test_list_files(test_parent(target), "*").count, 0);
    }
}

static void splits_that_were_counted_are_checked_without_being_asked(void **state)
{
    const test_db *db = *state;
    test_proxy_driver proxy = {.see = forge, .context = &(forgery){.loses = true}};
    const test_request request = test_proxied_extract(&proxy, db->url, test_new_target(),
                                                      TEST_LIST("table=few", "strategy=rownum"));
    assert_contains(
        assert_outcome(test_extract_with(&request), SPLITPLAN_ERROR_MISMATCH).error.message,
        "split 0 gave 4 rows, but 5 were counted");
}

static splitplan_status change_rows(test_proxy_driver *proxy, const test_proxy_event *event,
                                    splitplan_error *error)
{
    if (event->call != PROXY_READ)
        return SPLITPLAN_OK;
    return test_proxy_sql(proxy->context, "UPDATE payments SET v = v + 1 WHERE id = 5000", error);
}

static void a_run_verifies_inside_its_own_snapshot(void **state)
{
    const test_db *db = *state;
    test_proxy_driver proxy = {.see = change_rows, .context = db->admin};
    const test_request request = test_proxied_extract(
        &proxy, db->url, test_new_target(), TEST_LIST("table=payments", "split-by=k", "verify"));
    assert_true(assert_outcome(test_extract_with(&request), SPLITPLAN_OK).report.verified);
}

static void damaged_files_and_changed_columns_are_named(void **state)
{
    const test_db *db = *state;
    const char *target = test_new_target();
    test_create_payments(db, "altered", 20);
    assert_outcome(test_extract(db->url, target, "table=altered"), SPLITPLAN_OK);
    test_sql(db->admin, "ALTER TABLE altered ADD extra integer");
    assert_contains(assert_outcome(verify(db->url, target), SPLITPLAN_ERROR_MISMATCH).error.message,
                    "4 columns where the source has 5");

    char *changed = test_read_file(test_path(target, "part-00000.csv"), NULL);
    *strchr(changed, 'x') = 'y';
    test_write_text(test_path(target, "part-00000.csv"), changed);
    test_remove(test_path(target, "part-00001.csv"));
    test_write_text(test_path(target, "part-00002.csv"), "id");
    test_write_text(test_path(target, "part-00009.csv"), "id");
    const test_outcome outcome = assert_outcome(verify(NULL, target), SPLITPLAN_ERROR_MISMATCH);
    assert_contains(outcome.error.message, "and 1 more");
    for (const char *digit = "0129"; *digit; digit++)
        assert_contains(outcome.warnings, test_format("part-0000%c.csv", *digit));
    assert_lacks(outcome.warnings, "part-00003.csv");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_changed_row_is_traced_to_its_range_in_every_format),
        cmocka_unit_test(rows_that_only_moved_are_no_difference),
        cmocka_unit_test(a_run_whose_count_is_right_and_whose_rows_are_not_publishes_nothing),
        cmocka_unit_test(splits_that_were_counted_are_checked_without_being_asked),
        cmocka_unit_test(a_run_verifies_inside_its_own_snapshot),
        cmocka_unit_test(damaged_files_and_changed_columns_are_named),
    };
    return TEST_RUN_ON_BACKENDS(tests, "postgres-* mariadb-native sqlite-native",
                                test_set_up_payments);
}

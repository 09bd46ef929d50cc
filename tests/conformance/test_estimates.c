/* Estimates from a sample, held to the true counts. */
#include "split_run.h"

#include <string.h>

enum {
    ROWS = 100000,
    SEEDS = 8,
    SPLITS = 8
};

/* Keys that follow storage, that are scattered, and that come in scattered runs of equal values. */
static const char *const keys[] = {"split-by=rising", "split-by=scattered", "split-by=batched"};

static int fill(void **state)
{
    const test_db *db = *state;
    make_table(db, "(rising integer PRIMARY KEY, scattered int, batched int, pad varchar(60))",
               test_format("g, (g * g * 31 + g * 48271) %% 1000003, "
                           "((g - g %% 40) * (g - g %% 40) * 17 + 5) %% 1000003, '%060d'",
                           0),
               ROWS);
    test_sql(db->admin, pick(db, "ANALYZE t", "ANALYZE TABLE t", "SELECT 1"));
    return 0;
}

static void true_counts_fall_inside_the_intervals(void **state)
{
    const test_db *db = *state;
    for (size_t k = 0; k < TEST_COUNT(keys); k++) {
        size_t inside = 0;
        size_t sampled = 0;
        for (unsigned seed = 0; seed < SEEDS; seed++) {
            const splitplan_plan_info *info = plan_of(
                db, TEST_LIST("table=t", keys[k], test_format("num-mappers=%d", SPLITS),
                              "tolerance=0.25", "exact=true", test_format("seed=%u", seed)));
            assert_true(info->ratio < 1.25);
            for (const splitplan_split *s = info->splits; s < info->splits + info->split_count;
                 s++) {
                inside += s->estimated_low <= s->rows && s->rows <= s->estimated_high;
                sampled += s->estimated_low < s->estimated_high;
                assert_true(s->estimated_high - s->estimated_low < s->rows / 2);
            }
        }
        assert_int_equal(sampled, SEEDS * SPLITS);
        /* At a true rate of 95%, fewer than this would happen about once in a hundred. */
        if (inside < 57)
            test_fail("%s: only %zu of %d counts were inside", keys[k], inside, SEEDS * SPLITS);
    }
}

static void a_seed_repeats_a_plan(void **state)
{
    const test_db *db = *state;
    const char *cuts[3];
    for (size_t i = 0; i < TEST_COUNT(cuts); i++)
        cuts[i] = plan_of(db, TEST_LIST("table=t", keys[1], i < 2 ? "seed=1" : "seed=2"))
                      ->splits[1]
                      .predicate;
    assert_string_equal(cuts[0], cuts[1]);
    assert_string_not_equal(cuts[0], cuts[2]);
}

static void a_small_source_is_counted(void **state)
{
    const test_db *db = *state;
    const splitplan_plan_info *info =
        plan_of(db, TEST_LIST("table=t", keys[1], "where=rising <= 4000"));
    for (size_t i = 0; i < info->split_count; i++) {
        const splitplan_split *split = &info->splits[i];
        const long long rows =
            test_query_number(db->admin, test_format("SELECT count(*) FROM (%s) q", split->query));
        assert_int_equal(split->estimated_low, rows);
        assert_int_equal(split->estimated_high, rows);
    }
}

static void large_reads_go_in_ranges_and_stay_whole(void **state)
{
    const test_db *db = *state;
    test_rows expected = test_query(db->admin, "SELECT rising, scattered FROM t");
    const char *const plans[] = {keys[0], keys[1], "strategy=rownum", "strategy=physical"};
    for (size_t i = 0; i < TEST_COUNT(plans); i++) {
        const bool reads_storage = i == 1 || i == 3;
        if (reads_storage &&
            test_case_skipped_before(db, TEST_POSTGRES, 14, 0, "scans of ranges of row addresses"))
            continue;
        split_run run = run_of(db, TEST_LIST("table=t", "columns=rising, scattered", plans[i],
                                             "num-mappers=3", "jobs=2"));
        assert_rows_equal(&expected, &run.rows);
        assert_true(run.ratio < 1.05);
        assert_int_equal(run.plan->access == SPLITPLAN_ACCESS_ROUTED, i == 1);
        assert_int_equal(run.plan->passes, 1);
        test_rows_free(&run.rows);
    }
    test_rows_free(&expected);
}

static void bytes_are_balanced_when_asked_and_flagged_when_not(void **state)
{
    const test_db *db = *state;
    test_sql(db->admin,
             test_format("CREATE TABLE wide (id int PRIMARY KEY, body text);"
                         "INSERT INTO wide SELECT g, CASE WHEN g <= 400 THEN '%03000d' END FROM %s",
                         0, test_series(db, 4000)));
    assert_non_null(warning_of(plan_of(db, TEST_LIST("table=wide", "split-by=id")), "byte_skew"));

    const splitplan_plan_info *info =
        plan_of(db, TEST_LIST("table=wide", "split-by=id", "balance=bytes"));
    assert_false(info->flagged);
    assert_int_equal(info->split_count, 4);
    for (size_t i = 0; i < info->split_count; i++)
        assert_in_range(test_query_number(db->admin, test_format("SELECT count(body) FROM (%s) q",
                                                                 info->splits[i].query)),
                        85, 105);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(true_counts_fall_inside_the_intervals),
        cmocka_unit_test(a_seed_repeats_a_plan),
        cmocka_unit_test(a_small_source_is_counted),
        cmocka_unit_test(large_reads_go_in_ranges_and_stay_whole),
        cmocka_unit_test(bytes_are_balanced_when_asked_and_flagged_when_not),
    };
    return TEST_RUN_ON_BACKENDS(tests, "postgres-libpq mariadb-* mysql-native sqlite-native", fill);
}

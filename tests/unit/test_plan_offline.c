/* Planning with no database. SQLite evaluates the predicates, as a judge from outside. */
#include "plan/plan.h"
#include "support/support.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLE_SIZE = 1000
};

static splitplan_error error;

static splitplan_options *options_for(size_t splits)
{
    splitplan_options *options = NULL;
    assert_int_equal(splitplan_options_new(&options, &error), 0);
    assert_int_equal(
        splitplan_options_set(options, "num-mappers", test_format("%zu", splits), &error), 0);
    return options;
}

/* These two return NULL after a failure, which `error` describes. */

static splitplan_plan *from_bounds(splitplan_key_kind kind, const char *min, const char *max,
                                   size_t splits)
{
    splitplan_options *options = options_for(splits);
    splitplan_plan *plan = NULL;
    const splitplan_status status = splitplan_plan_bounds(options, kind, min, max, &plan, &error);
    splitplan_options_free(options);
    assert_int_equal(status, plan ? SPLITPLAN_OK : SPLITPLAN_ERROR_USAGE);
    return plan;
}

static splitplan_plan *from_sample(splitplan_key_kind kind, const char *const *keys, size_t count,
                                   uint64_t total, size_t splits)
{
    splitplan_options *options = options_for(splits);
    splitplan_plan *plan = NULL;
    const splitplan_status status =
        splitplan_plan_sample(options, kind, keys, count, total, &plan, &error);
    splitplan_options_free(options);
    assert_int_equal(status, plan ? SPLITPLAN_OK : SPLITPLAN_ERROR_USAGE);
    return plan;
}

static const splitplan_warning *warning_of(const splitplan_plan *plan, const char *code)
{
    for (size_t i = 0; i < plan->info.warning_count; i++)
        if (strcmp(plan->info.warnings[i].code, code) == 0)
            return &plan->info.warnings[i];
    test_fail("no warning %s, but \"%s\"", code,
              plan->info.warning_count ? plan->info.warnings[0].message : "");
}

static const char *random_literal(test_random *random, splitplan_key_kind kind)
{
    static const char *const letters[] = {"a", "B", "''", " ", "é", "龙", "😀"};
    const int64_t number =
        (int64_t)test_random_next(random) / (INT64_C(1) << test_random_below(random, 63));
    if (test_random_below(random, 10) == 0)
        return "NULL";
    if (kind == SPLITPLAN_KEY_INT)
        return test_format("%" PRId64, number);
    if (kind == SPLITPLAN_KEY_NUMBER)
        return test_format("%" PRId64 ".25", number % 1000);
    return test_format("'%s%s'", letters[test_random_below(random, TEST_COUNT(letters))],
                       letters[test_random_below(random, TEST_COUNT(letters))]);
}

static void assert_partitions(test_connection *db, splitplan_plan *plan)
{
    const char *matches = "0";
    assert_non_null(plan);
    for (size_t i = 0; i < plan->info.split_count; i++) {
        const splitplan_split *split = &plan->splits[i];
        matches = test_format("%s + (%s IS TRUE)", matches, split->predicate);
        if (split->estimated_rows >= 0)
            assert_int_equal(split->estimated_rows,
                             test_query_number(db, test_format("SELECT count(*) FROM t WHERE %s",
                                                               split->predicate)));
    }
    assert_int_equal(
        test_query_number(db, test_format("SELECT count(*) FROM t WHERE %s <> 1", matches)), 0);
    assert_int_equal(plan->info.null_split, 0);
    splitplan_plan_free(plan);
}

static void every_key_is_in_exactly_one_range(void **state)
{
    (void)state;
    test_random random = {3};
    test_connection *db = test_connect("sqlite::memory:");
    test_sql(db, "CREATE TABLE t (k)");
    for (int round = 0; round < 150; round++) {
        const splitplan_key_kind kind = (splitplan_key_kind)(round % 3);
        const size_t splits = 1 + test_random_below(&random, 20);
        const size_t count = test_random_below(&random, 60);
        const char *keys[60];
        test_sql(db, "DELETE FROM t");
        for (size_t i = 0; i < count; i++)
            test_sql(db, test_format("INSERT INTO t VALUES (%s)", random_literal(&random, kind)));
        for (size_t i = 0; i < count; i++)
            keys[i] = test_query_text(
                db, test_format("SELECT k FROM t ORDER BY k LIMIT 1 OFFSET %zu", i));
        assert_partitions(db, from_sample(kind, keys, count, count, splits));

        /* Bounds that are too narrow may cost balance, but no row. */
        if (count > 0 && keys[count / 3])
            assert_partitions(db, from_bounds(kind, keys[count / 3], keys[count * 2 / 3], splits));
    }
    test_disconnect(db);
}

static void row_numbers_are_shared_within_one(void **state)
{
    (void)state;
    test_random random = {4};
    for (int round = 0; round < 300; round++) {
        const int64_t splits = 1 + (int64_t)test_random_below(&random, 40);
        const int64_t rows = splits + (int64_t)(test_random_next(&random) >> (2 + round % 62));
        splitplan_plan *plan =
            from_bounds(SPLITPLAN_KEY_ROWNUM, "1", test_format("%" PRId64, rows), (size_t)splits);
        int64_t total = 0;
        assert_int_equal(plan->info.split_count, splits);
        for (size_t i = 0; i < plan->info.split_count; i++) {
            assert_in_range(plan->splits[i].estimated_rows, rows / splits, rows / splits + 1);
            total += plan->splits[i].estimated_rows;
        }
        assert_int_equal(total, rows);
        splitplan_plan_free(plan);
    }
}

static int compare_numbers(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* The source is the keys from 0 to a million, so a split's true count is its width. */
static void true_counts_fall_inside_the_intervals(void **state)
{
    (void)state;
    const int population = 1000000;
    test_random random = {5};
    size_t inside = 0;
    size_t trials = 0;
    for (int round = 0; round < 100; round++) {
        int numbers[SAMPLE_SIZE];
        const char *keys[SAMPLE_SIZE];
        for (size_t i = 0; i < SAMPLE_SIZE; i++)
            numbers[i] = (int)test_random_below(&random, (uint64_t)population);
        qsort(numbers, SAMPLE_SIZE, sizeof *numbers, compare_numbers);
        for (size_t i = 0; i < SAMPLE_SIZE; i++)
            keys[i] = test_format("%d", numbers[i]);
        splitplan_plan *plan = from_sample(SPLITPLAN_KEY_INT, keys, SAMPLE_SIZE,
                                           (uint64_t)population, 2 + (size_t)round / 2);
        for (size_t i = 0; i < plan->info.split_count; i++, trials++) {
            const splitplan_split *split = &plan->splits[i];
            const long lower = split->lower.count ? strtol(split->lower.values->data, NULL, 10) : 0;
            const long upper =
                split->upper.count ? strtol(split->upper.values->data, NULL, 10) : population;
            inside +=
                upper - lower >= split->estimated_low && upper - lower <= split->estimated_high;
        }
        splitplan_plan_free(plan);
    }
    assert_in_range(1000 * inside / trials, 950, 990);
}

static splitplan_plan *from_distribution(const char *(*key_at)(int))
{
    const char *keys[SAMPLE_SIZE];
    for (int i = 0; i < SAMPLE_SIZE; i++)
        keys[i] = key_at(i);
    return from_sample(SPLITPLAN_KEY_NUMBER, keys, SAMPLE_SIZE, 0, 10);
}

static const char *dense(int i)
{
    return test_format("%d", i);
}

static const char *stray(int i)
{
    return i == 0 ? "2020" : test_format("20210000000320640%03d", i);
}

static const char *gapped(int i)
{
    return test_format("%d", i < 500 ? i : 1000000 + i);
}

static const char *squared(int i)
{
    return test_format("%d", i * i);
}

static const char *hot(int i)
{
    return test_format("%d", i >= 200 && i < 800 ? 200 : i);
}

static const char *sparse(int i)
{
    return i < 400 ? NULL : dense(i);
}

static void skew_gets_its_cause(void **state)
{
    (void)state;
    static const struct {
        const char *(*key_at)(int);
        int ratio; /* in tenths */
        int uniform_ratio;
        const char *code;
        const char *words;
    } distributions[] = {
        {stray, 10, 100, "stray_keys", "such as 2020,"},
        {gapped, 10, 50, "key_gaps", "8 of 10 ranges"},
        {squared, 10, 32, "uneven_keys", "32% of the rows"},
        {hot, 60, 60, "hot_key", "value 200 holds 60%"},
        {sparse, 40, 46, "null_keys", "NULL in 40%"},
    };
    for (size_t i = 0; i < TEST_COUNT(distributions); i++) {
        splitplan_plan *plan = from_distribution(distributions[i].key_at);
        assert_int_equal((int)(10 * plan->info.ratio + 0.5), distributions[i].ratio);
        assert_int_equal((int)(10 * plan->info.uniform_ratio + 0.5),
                         distributions[i].uniform_ratio);
        assert_int_equal(plan->info.flagged, distributions[i].ratio > 15);
        assert_contains(warning_of(plan, distributions[i].code)->message, distributions[i].words);
        assert_int_equal(plan->info.warning_count, 1);
        splitplan_plan_free(plan);
    }
}

static void uneven_bytes_are_named_when_rows_are_even(void **state)
{
    (void)state;
    splitplan_plan *plan = from_distribution(dense);
    assert_int_equal(plan->info.warning_count, 0);
    for (size_t i = 0; i < plan->info.split_count; i++)
        plan->splits[i].estimated_bytes = i == 0 ? 9000 : 1000;
    sp_plan_judge(plan);
    sp_plan_diagnose(plan, &(sp_key_facts){0});
    assert_false(plan->info.flagged);
    assert_contains(warning_of(plan, "byte_skew")->message, "5.0 times");

    plan->info.balances_bytes = true;
    sp_plan_judge(plan);
    assert_true(plan->info.flagged);
    splitplan_plan_free(plan);
}

static void plans_state_what_they_assume(void **state)
{
    (void)state;
    splitplan_plan *plan = from_bounds(SPLITPLAN_KEY_TEXT, "!", "-", 2);
    assert_string_equal(plan->splits[1].predicate, "(k >= '''')");
    assert_contains(warning_of(plan, "text_order")->message, "code point order");
    assert_int_equal(plan->splits[0].estimated_rows, -1);
    splitplan_plan_free(plan);

    plan = from_bounds(SPLITPLAN_KEY_INT, " +1 ", "3\r\n", 8);
    assert_true(plan->info.flagged);
    assert_contains(warning_of(plan, "few_splits")->message, "only 3 of the 8");
    splitplan_plan_free(plan);
}

static void bad_keys_are_refused(void **state)
{
    (void)state;
    static const struct {
        splitplan_key_kind kind;
        const char *min;
        const char *max;
        const char *cause;
    } cases[] = {
        {SPLITPLAN_KEY_INT, "10", "1", "\"10\" is above the maximum"},
        {SPLITPLAN_KEY_INT, "1.5", "9", "the minimum: 1.5 is not a whole number"},
        {SPLITPLAN_KEY_INT, "0", "18446744073709551616",
         "the maximum: 18446744073709551616 is not"},
        {SPLITPLAN_KEY_INT, "-9223372036854775809", "0", "is not a whole number"},
        {SPLITPLAN_KEY_NUMBER, "1", NULL, "the maximum: it is NULL"},
        {SPLITPLAN_KEY_ROWNUM, "-1", "5", "from 0 to"},
        {SPLITPLAN_KEY_TEXT, "a", "B", "code point order"},
        {SPLITPLAN_KEY_TEXT, "\xff", "z", "not valid UTF-8"},
    };
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        assert_null(from_bounds(cases[i].kind, cases[i].min, cases[i].max, 4));
        assert_contains(error.message, cases[i].cause);
    }
    assert_null(from_sample(SPLITPLAN_KEY_INT, TEST_LIST("10", "9"), 2, 0, 2));
    assert_contains(error.message, "not in rising order");
    assert_null(from_sample(SPLITPLAN_KEY_INT, TEST_LIST("1"), 2, 0, 2));
    assert_contains(error.message, "key 1 of the sample: it is NULL");
    assert_null(from_sample(SPLITPLAN_KEY_INT, TEST_LIST("1", "2"), 2, 1, 2));
    assert_contains(error.message, "cannot stand for 1 rows");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_is_in_exactly_one_range),
        cmocka_unit_test(row_numbers_are_shared_within_one),
        cmocka_unit_test(true_counts_fall_inside_the_intervals),
        cmocka_unit_test(skew_gets_its_cause),
        cmocka_unit_test(uneven_bytes_are_named_when_rows_are_even),
        cmocka_unit_test(plans_state_what_they_assume),
        cmocka_unit_test(bad_keys_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* How even splits really are, by counts, and what planning them costs. Arguments name suites. */
#include "../conformance/layouts.h"
#include "../conformance/split_run.h"
#include "timing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const test_family families[] = {TEST_POSTGRES, TEST_MARIADB, TEST_SQLITE};

static const splitplan_plan_info *counted_plan(const bench_db *db, const char *table,
                                               const char *key, const char *tolerance)
{
    return plan_of(&(test_db){.url = db->url},
                   TEST_LIST(test_format("table=%s", table), test_format("split-by=%s", key),
                             "num-mappers=32", "exact=true", tolerance));
}

static double seconds_to_plan(const bench_db *db, const char *table, const char *key)
{
    double seconds[3];
    test_result result;
    for (size_t i = 0; i < TEST_COUNT(seconds); i++)
        seconds[i] = time_command(TEST_LIST(test_cli_path(), "explain", "--connect", db->url,
                                            "--table", table, "--split-by", key, "-m", "32"),
                                  &result);
    return median(seconds, TEST_COUNT(seconds));
}

static void balance(void **state)
{
    (void)state;
    for (size_t i = 0; i < TEST_COUNT(families); i++) {
        const bench_db *db = bench_db_get(families[i]);
        const char *table = bench_table(db, KEYS, bench_rows());
        printf("\n| %s | equal widths | default | `--tolerance 0.02` | s to plan "
               "|\n|---|--:|--:|--:|--:|\n",
               db->name);
        for (const char *const *key = bench_distributions; *key; key++) {
            const splitplan_plan_info *plan = counted_plan(db, table, *key, "");
            printf("| %s | %.2f | %.3f | %.3f | %.2f |\n", *key, plan->uniform_ratio, plan->ratio,
                   counted_plan(db, table, *key, "tolerance=0.02")->ratio,
                   seconds_to_plan(db, table, *key));
            fflush(stdout);
        }
    }
}

/* Prints the layout's row. Returns whether 99 plans in 100 were even, and 99 intervals right. */
static bool report_layout(const test_layout *layout, const char *backend, size_t seeds)
{
    const test_db *db = test_db_create(backend);
    test_layout_make(layout, db);
    const time_t start = time(NULL);
    const test_balance found = test_balance_of(layout, db, 0.05, seeds);
    printf("| %s | %s | %zu | %zu | %.3f | %.2f%% | %zu | %.1f%% | %.0f |\n", layout->name, backend,
           layout->splits, found.even_plans, found.worst_ratio,
           100 * (double)found.covered_intervals / (double)found.intervals, found.covered_plans,
           100 * found.margin, difftime(time(NULL), start));
    fflush(stdout);
    return 100 * found.even_plans >= 99 * found.plans &&
           100 * found.covered_intervals >= 99 * found.intervals;
}

/* SPLITPLAN_BENCH_LAYOUT keeps the layouts whose names hold its text. */
static void layouts(void **state)
{
    (void)state;
    const char *const backends[] = {"postgres-libpq", "mariadb-native", "sqlite-native"};
    const char *wanted = getenv("SPLITPLAN_BENCH_LAYOUT");
    const char *given = getenv("SPLITPLAN_BENCH_SEEDS");
    const size_t seeds = given ? strtoul(given, NULL, 10) : 200;
    printf(
        "\n| Layout, %zu seeds | Database | -m | plans within 1.05 | worst | intervals that cover "
        "| plans whose intervals all cover | margin | s |\n|---|---|--:|--:|--:|--:|--:|--:|--:|\n",
        seeds);
    size_t misses = 0;
    for (const test_layout *layout = test_layouts; layout->name; layout++) {
        for (size_t i = 0; i < TEST_COUNT(backends); i++) {
            if ((!wanted || strstr(layout->name, wanted)) &&
                test_layout_suits(layout, test_db_get(backends[i])))
                misses += !report_layout(layout, backends[i], seeds);
        }
    }
    assert_int_equal(misses, 0);
}

static void planning(void **state)
{
    (void)state;
    printf("\n| 24 columns, the text key | s to plan | s to extract | s to plan a tenth of the "
           "rows |\n|---|--:|--:|--:|\n");
    for (size_t i = 0; i < TEST_COUNT(families); i++) {
        const bench_db *db = bench_db_get(families[i]);
        const char *table = bench_table(db, DRAWS, bench_rows());
        const char *tenth = bench_table(db, DRAWS, bench_rows() / 10);
        const double to_plan = seconds_to_plan(db, table, "draw_id");
        test_result result;
        const double to_extract = time_command(
            TEST_LIST(test_cli_path(), "run", "--connect", db->url, "--table", table, "--split-by",
                      "draw_id", "-m", "32", "--target-dir", bench_target()),
            &result);
        test_remove(bench_target());
        printf("| %s | %.2f | %.2f | %.2f |\n", db->name, to_plan, to_extract,
               seconds_to_plan(db, tenth, "draw_id"));
    }
}

static void spark(void **state)
{
    (void)state;
    const bench_db *db = bench_db_get(TEST_POSTGRES);
    const char *table = bench_table(db, KEYS, bench_rows());
    const test_result plan =
        assert_status(test_cli("explain", "--connect", db->url, "--table", table, "--split-by",
                               "zipf", "-m", "32", "--json"),
                      0);
    test_write_text(bench_file(), plan.out);
    const char *url = test_format("jdbc:postgresql://127.0.0.1:%u/bench?user=postgres", db->port);
    printf("\n%s",
           assert_status(test_program(test_python(), test_source_path("tests/bench/spark_peer.py"),
                                      url, "skew", table, "zipf", bench_file()),
                         0)
               .out);
    test_remove(bench_file());
}

int main(int argc, char **argv)
{
    const struct CMUnitTest suites[] = {cmocka_unit_test(balance), cmocka_unit_test(layouts),
                                        cmocka_unit_test(planning), cmocka_unit_test(spark)};
    return run_suites(suites, TEST_COUNT(suites), argc, argv);
}

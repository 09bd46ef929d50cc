/* Queries, keys and plans whose meaning a planner could easily change. */
#include "split_run.h"

#include <string.h>

#define JOINED " FROM t a JOIN t b ON b.id = a.k"

static int make_rows(void **state)
{
    make_table(*state, "(id int PRIMARY KEY, k int, x float, s varchar(9), sp_label int)",
               "g, g * 7 % 10, g, g, g % 3", 60);
    return 0;
}

static split_run assert_query(const test_db *db, const char *query, const char *key)
{
    return assert_exactly_once(db, query,
                               TEST_LIST(test_format("query=%s", query), key, "num-mappers=9"));
}

static bool is_mysql(const test_db *db)
{
    return db->family == TEST_MARIADB || db->family == TEST_MYSQL;
}

static void outputs_may_share_a_name(void **state)
{
    const test_db *db = *state;
    assert_query(db, "SELECT DISTINCT a.id, b.id, a.k" JOINED, "");
    assert_query(db, "SELECT a.id, b.id" JOINED " LIMIT 99", "");
    if (test_case_skipped_before(db, TEST_MYSQL, 8, 0, "WITH"))
        return;
    const split_run run = assert_query(
        db, "WITH c AS (SELECT * FROM t) SELECT a.id, b.id, a.s FROM c a JOIN c b ON b.id = a.k",
        "split-by=s");
    assert_true(run.ratio < 1.01);
}

static void branches_of_a_union_may_differ_in_type(void **state)
{
    const test_db *db = *state;
    assert_true(
        assert_query(db, "SELECT id FROM t UNION ALL SELECT id FROM t", "split-by=id").ratio < 1.1);
    if (db->family == TEST_POSTGRES)
        return;
    assert_query(db, "SELECT id FROM t UNION ALL SELECT s FROM t", "split-by=id");
    test_sql(db->admin, "CREATE VIEW mixed AS SELECT s FROM t UNION ALL SELECT id FROM t");
    assert_query(db, "SELECT * FROM mixed", "split-by=s");
    assert_query(db, "SELECT * FROM mixed", "");
}

static void a_sum_of_floats_is_not_cut(void **state)
{
    const test_db *db = *state;
    test_require_family(db, TEST_POSTGRES);
    const char *query = "SELECT sum(x) AS total, k FROM t GROUP BY k";
    const split_run run = assert_query(db, query, "split-by=total");
    assert_contains(warning_of(run.plan, "single_stream")->message, "sum of floats");
    assert_int_equal(assert_query(db, query, "split-by=k").plan->strategy,
                     SPLITPLAN_STRATEGY_QUANTILE);
}

static void names_mean_what_they_do_to_the_server(void **state)
{
    const test_db *db = *state;
    assert_query(db, "SELECT id, sp_label FROM t ORDER BY sp_label", "split-by=k");
    assert_exactly_once(db, "SELECT a.id" JOINED " WHERE a.id > 5",
                        TEST_LIST("query=SELECT a.id" JOINED, "where=id > 5"));
    assert_exactly_once(db, "SELECT a.id, b.k" JOINED " WHERE b.id >= 5",
                        TEST_LIST("query=SELECT a.id, b.k" JOINED, "split-by=b.id", "key-min=5"));
    assert_exactly_once(db, "SELECT id * 2 FROM t WHERE id >= 5",
                        TEST_LIST("query=SELECT id * 2 AS twice FROM t WHERE $CONDITIONS",
                                  "split-by=twice", "key-min=10"));
    if (db->family == TEST_SQLITE) {
        assert_query(db, "SELECT id * 2 AS twice FROM t WHERE twice > 9", "");
        assert_query(db, "SELECT id * 2 AS twice FROM t WHERE \"twice\" < 99", "strategy=rownum");
        const char *dated = "SELECT id, strftime('%Y', date(id + 2450000)) FROM t";
        assert_int_equal(assert_query(db, dated, "split-by=id").plan->strategy,
                         SPLITPLAN_STRATEGY_QUANTILE);
    }
}

static void an_output_may_have_the_name_of_another_column(void **state)
{
    const test_db *db = *state;
    const char *const queries[] = {"SELECT id, s AS k FROM t",
                                   "SELECT CAST(k AS char(2000)) AS id FROM t",
                                   "SELECT s AS k, s FROM t", ("SELECT a.s, b.s" JOINED)};
    for (size_t i = 0; i < TEST_COUNT(queries); i++)
        assert_query(db, queries[i], "balance=bytes");
}

static void a_constant_key_is_divided_by_the_tie_breaker(void **state)
{
    const char *const keys[] = {"split-by=5", "split-by='x'", "split-by=NULL"};
    for (size_t i = 0; i < TEST_COUNT(keys); i++)
        assert_true(assert_query(*state, "SELECT id FROM t", keys[i]).spread <= 1);
}

static void a_hot_value_is_divided_in_views_and_joins(void **state)
{
    const test_db *db = *state;
    test_sql(db->admin, "CREATE VIEW few AS SELECT sp_label AS hot, id FROM t");
    assert_true(assert_exactly_once(db, "SELECT * FROM few",
                                    TEST_LIST("table=few", "split-by=hot", "num-mappers=6"))
                    .spread <= 1);
    assert_true(
        assert_query(db, "SELECT a.id, b.id, b.sp_label" JOINED, "split-by=b.sp_label").spread <=
        1);
}

static void hints_are_kept_and_tuning_words_allowed(void **state)
{
    const test_db *db = *state;
    const split_run run = assert_query(db, "SELECT /*+ NO_ICP(t) */ id FROM t", "split-by=id");
    const splitplan_plan_info *info =
        plan_of(db, TEST_LIST("query=SELECT /*+ NO_ICP(t) */ * FROM t"));
    assert_contains(info->splits[0].query, "/*+ NO_ICP(t) */");
    assert_true(run.spread <= 1);
    if (is_mysql(db)) {
        assert_query(db, "SELECT SQL_NO_CACHE id, k FROM t", "split-by=id");
        assert_query(db, "SELECT SQL_NO_CACHE DISTINCT k FROM t", "split-by=k");
    }
}

static void numbers_follow_the_order_that_was_asked_for(void **state)
{
    const test_db *db = *state;
    test_skip_before(db, TEST_MYSQL, 8, 0, "window functions");
    const char *falling = "SELECT row_number() OVER (ORDER BY id DESC) AS n, id FROM t";
    assert_exactly_once(db, falling,
                        TEST_LIST(test_format("query=%s", falling), "strategy=stream"));
    assert_query(db, "SELECT row_number() OVER (ORDER BY id) AS n, -id AS id FROM t", "");
    assert_query(db, "SELECT row_number() OVER (ORDER BY k) AS id, k FROM t", "");
    assert_exactly_once(db, "SELECT 61 - id, id FROM t WHERE id <= 7",
                        TEST_LIST(test_format("query=%s", falling), "split-by=id", "key-max=7"));
    assert_exactly_once(
        db, "SELECT id, id FROM t",
        TEST_LIST("query=SELECT row_number() OVER (ORDER BY NULL) AS n, id FROM t"));
}

static void bounds_are_on_the_key_as_it_was_named(void **state)
{
    const test_db *db = *state;
    const splitplan_plan_info *info = NULL;
    splitplan_error error;
    if (db->family != TEST_SQLITE) {
        assert_int_equal(
            try_plan(db, TEST_LIST("table=t", "split-by=id", "key-max=ten"), &info, &error),
            SPLITPLAN_ERROR_USAGE);
        assert_contains(error.message, "\"ten\" is not a number");
    }
    if (!is_mysql(db))
        return;
    test_sql(db->admin, "CREATE TABLE graded (e enum('a', 'b', 'c'));"
                        "INSERT INTO graded VALUES ('a'), ('b'), ('c')");
    assert_exactly_once(db, "SELECT * FROM graded WHERE e <> 'c'",
                        TEST_LIST("table=graded", "split-by=e", "key-max=b"));
}

static void keys_longer_than_the_server_sorts(void **state)
{
    const test_db *db = *state;
    if (!is_mysql(db))
        skip();
    test_sql(db->admin, "CREATE TABLE wordy (id int PRIMARY KEY, s longtext);"
                        "INSERT INTO wordy SELECT id, concat(repeat('x', 20000), 61 - id) FROM t");
    assert_exactly_once(db, "SELECT id FROM wordy",
                        TEST_LIST("table=wordy", "columns=id", "split-by=s", "strategy=rownum"));
}

static void a_user_may_lack_a_grant_on_the_primary_key(void **state)
{
    const test_db *db = *state;
    test_require_family(db, TEST_POSTGRES);
    if (db->odbc)
        skip();
    const char *role = test_format("%s_reader", db->name);
    test_sql(db->admin, test_format("CREATE ROLE %s; GRANT SELECT (k) ON t TO %s", role, role));
    test_db narrow = *db;
    narrow.url =
        test_format("%s%coptions=-crole%%3D%s", db->url, strchr(db->url, '?') ? '&' : '?', role);
    assert_exactly_once(&narrow, "SELECT k FROM t", TEST_LIST("table=t", "columns=k"));
    assert_exactly_once(&narrow, "SELECT k FROM t",
                        TEST_LIST("query=SELECT k FROM t", "split-by=k"));
    test_sql(db->admin, test_format("DROP OWNED BY %s; DROP ROLE %s", role, role));
}

static void cuts_of_another_type_are_refused(void **state)
{
    const test_db *db = *state;
    if (db->family == TEST_SQLITE)
        skip();
    const char *const types[] = {"int", "date"};
    for (size_t i = 0; i < TEST_COUNT(types); i++) {
        test_sql(db->admin, "DROP TABLE IF EXISTS changed; CREATE TABLE changed (c varchar(10));"
                            "INSERT INTO changed VALUES ('2020-12-01'), ('2020-13-01')");
        const splitplan_plan *plan = saved_plan_of(db, TEST_LIST("table=changed", "split-by=c"));
        test_sql(db->admin,
                 test_format("DROP TABLE changed; CREATE TABLE changed (c %s)", types[i]));
        splitplan_error error;
        assert_int_equal(try_run(db, plan, &error), SPLITPLAN_ERROR_USAGE);
        assert_contains(error.message, "not of the type of c");
        assert_int_equal(error.reason, SPLITPLAN_REASON_PLAN_OUTDATED);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outputs_may_share_a_name),
        cmocka_unit_test(branches_of_a_union_may_differ_in_type),
        cmocka_unit_test(a_sum_of_floats_is_not_cut),
        cmocka_unit_test(names_mean_what_they_do_to_the_server),
        cmocka_unit_test(an_output_may_have_the_name_of_another_column),
        cmocka_unit_test(a_constant_key_is_divided_by_the_tie_breaker),
        cmocka_unit_test(a_hot_value_is_divided_in_views_and_joins),
        cmocka_unit_test(hints_are_kept_and_tuning_words_allowed),
        cmocka_unit_test(numbers_follow_the_order_that_was_asked_for),
        cmocka_unit_test(bounds_are_on_the_key_as_it_was_named),
        cmocka_unit_test(keys_longer_than_the_server_sorts),
        cmocka_unit_test(a_user_may_lack_a_grant_on_the_primary_key),
        cmocka_unit_test(cuts_of_another_type_are_refused),
    };
    return TEST_RUN_ON_BACKENDS(tests, "postgres-* mariadb-* mysql-* sqlite-*", make_rows);
}

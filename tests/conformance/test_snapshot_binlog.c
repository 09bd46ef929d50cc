/* What the shared servers are not set up for: a binary log, and a clock that goes back. */
#include "conformance/connection_group.h"
#include "conformance/own_mysql.h"
#include "conformance/running.h"
#include "db/dialects/dialect.h"

#include <unistd.h>

static void check_log(const char *url)
{
    test_dialect_fixture admin = dialect_open(url);
    dialect_run(&admin, "CREATE TABLE counter (n int)");
    dialect_run(&admin, "INSERT INTO counter VALUES (0)");
    dialect_close(&admin);

    test_connection_group group = group_open(url, 3, "counter");
    group.snapshot.all_tables_known = false;
    group_begin_under_writes(&group, url, 10, 3);
    group.snapshot.shared = false;
    /* InnoDB goes on tidying for a while after the last write. */
    for (int attempt = 0; attempt < 100 && !group.snapshot.shared; attempt++) {
        usleep(100000);
        assert_int_equal(group_begin(&group), 3);
        sp_end_all(group.connections, group.count);
    }
    assert_true(group.snapshot.shared);
    group_close(&group);
}

static void check_repeated_hour(const char *url)
{
    test_dialect_fixture self = dialect_open(url);
    dialect_run(&self, "CREATE TABLE t (id int, k timestamp NULL, KEY (k))");
    dialect_run(&self, "SET time_zone = '+00:00'");
    dialect_run(&self, "INSERT INTO t VALUES (1, '2024-10-27 00:30'), (2, '2024-10-27 01:30')");
    dialect_run(&self, "SET time_zone = SYSTEM");

    const test_column read = dialect_read(&self, "k", "t ORDER BY id", false);
    assert_string_equal(read.values[0].data, "2024-10-27 02:30:00+02");
    assert_string_equal(read.values[1].data, "2024-10-27 02:30:00+01");
    const test_column key = dialect_read(&self, "k", "t ORDER BY id", true);
    const char *later = test_format("SELECT SUM(id) FROM t WHERE %s >= %s", key.part.expression,
                                    dialect_literal(&self, &key.part, &key.values[1]));
    assert_int_equal(dialect_number(&self, later), 2);
    dialect_close(&self);
}

static void assert_extract_gives(const char *url, const char *const *options, const char *csv)
{
    const test_request request = {url, test_new_target(), options, .plan = NULL};
    assert_outcome(test_extract_with(&request), SPLITPLAN_OK);
    test_rows expected = test_csv_rows(csv);
    assert_parts_hold(request.target, &expected);
    test_rows_free(&expected);
}

static const char both_passes[] = "1,2024-10-27 02:30:00+02\n2,2024-10-27 02:30:00+01\n";

/* A server that cannot be made to tell the passes apart must stop the run. */
static void check_passed_on(const test_db *db, const char *source, bool is_exact)
{
    if (is_exact) {
        assert_extract_gives(db->url, TEST_LIST(source, "split-by=id", "verify"), both_passes);
        assert_extract_gives(db->url, TEST_LIST(source, "split-by=k"), both_passes);
        return;
    }
    const test_outcome refused = test_extract(db->url, test_new_target(), source);
    assert_outcome(refused, SPLITPLAN_ERROR_VALUE);
    assert_contains(refused.error.message, "column \"k\" holds a time that the clocks show twice");
    assert_extract_gives(db->url, TEST_LIST(source, "session-zone=+00:00"),
                         "1,2024-10-27 00:30:00+00\n2,2024-10-27 01:30:00+00\n");
}

static void check_extracts_of_repeated_hour(const test_db *db)
{
    test_sql(db->admin, "CREATE VIEW v AS SELECT * FROM t;"
                        "CREATE VIEW latest AS SELECT id, MAX(k) k FROM t GROUP BY id");
    assert_extract_gives(db->url, TEST_LIST("table=t", "split-by=k"), both_passes);
    assert_extract_gives(
        db->url,
        TEST_LIST("query=SELECT a.* FROM t a JOIN t b ON a.id = b.id WHERE $CONDITIONS",
                  "split-by=a.id"),
        both_passes);
    assert_extract_gives(db->url, TEST_LIST("query=SELECT id + 0 n, t.k AS at FROM t"),
                         both_passes);

    const char *const *sources =
        TEST_LIST("table=v", "query=SELECT a.id, v.k FROM t a LEFT JOIN v USING (id)",
                  "query=SELECT * FROM v ORDER BY -id", "query=SELECT DISTINCT id, k FROM v",
                  "query=SELECT id, k FROM t GROUP BY id, k",
                  "query=SELECT * FROM v WHERE id = 1 UNION SELECT * FROM t WHERE id = 2");
    for (; *sources; sources++)
        check_passed_on(db, *sources, !test_is_before(db, TEST_MYSQL, 8, 0));
    check_passed_on(db, "table=latest", false);
    check_passed_on(db, "query=SELECT id, COALESCE(k, NULL) k FROM v", db->family == TEST_MARIADB);

    test_sql(db->admin,
             "UPDATE t SET k = IF(id = 1, '2024-10-27 01:59:59', '2024-10-27 03:00:00')");
    assert_extract_gives(db->url, TEST_LIST("table=latest"),
                         "1,2024-10-27 01:59:59+02\n2,2024-10-27 03:00:00+01\n");
}

static void the_log_and_the_repeated_hour(void **state)
{
    const test_db db = own_mysql_start(*state, "CET-1CEST,M3.5.0,M10.5.0/3", NULL);
    check_log(db.url);
    check_repeated_hour(db.url);
    check_extracts_of_repeated_hour(&db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_log_and_the_repeated_hour, own_mysql_stop),
    };
    return TEST_RUN_ON_BACKENDS(tests, "mariadb-native mysql-native", NULL);
}

/* Parquet's timestamps, where the import and Hive are in one zone that is not UTC. */
#include "hive_fixture.h"

#define ZONE "America/New_York"

static void hive_reads_the_same_clocks_and_instants(void **state)
{
    const test_db *db = *state;
    const char *work = test_temp_dir();
    test_sql(db->admin,
             "CREATE TABLE t (id int, clock timestamp, instant timestamptz); INSERT INTO t VALUES"
             " (1, '2024-01-15 12:00:00.123456', '2024-01-15 12:00:00.123456Z'),"
             " (2, '2024-07-15 00:30', '2024-07-15 00:30Z'),"
             " (3, '1600-01-01 00:00', '1960-01-01 00:00Z'),"
             " (4, '9999-12-31 23:59:59', '2024-03-10 07:00Z')");
    assert_status(import_with(db, TEST_LIST("TZ=" ZONE), "--table=t", "-m1", "--hive-import",
                              "--as-parquetfile", "--hive-command", hive_queue(work),
                              "--target-dir", new_target()),
                  0);

#define CLOCKS "SELECT clock, instant FROM t ORDER BY id LIMIT 9;\n"
#define TIMES                                                  \
    "2024-01-15 12:00:00.123456\t2024-01-15 07:00:00.123456\n" \
    "2024-07-15 00:30:00\t2024-07-14 20:30:00\n"               \
    "1600-01-01 00:00:00\t1959-12-31 19:00:00\n"               \
    "9999-12-31 23:59:59\t2024-03-10 03:00:00\n"
    assert_string_equal(
        spark_answers_in(ZONE, work,
                         "SET spark.sql.hive.convertMetastoreParquet=false;\n" CLOCKS
                         "SELECT unix_seconds(instant) FROM t ORDER BY id LIMIT 9;\n"
                         "SET spark.sql.hive.convertMetastoreParquet=true;\n"
                         "SET spark.sql.session.timeZone=UTC;\n" CLOCKS),
        "spark.sql.hive.convertMetastoreParquet\tfalse\n" TIMES
        "1705320000\n1721003400\n-315619200\n1710054000\n"
        "spark.sql.hive.convertMetastoreParquet\ttrue\nspark.sql.session.timeZone\tUTC\n" TIMES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(hive_reads_the_same_clocks_and_instants)};
    return TEST_RUN_ON_BACKENDS(tests, "postgres-libpq", NULL);
}

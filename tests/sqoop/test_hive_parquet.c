/* Parquet tables, as Hive's own SerDe and Spark's own reader see them. */
#include "hive_fixture.h"

#include <string.h>

#define MYSQL_ROWS                                                                            \
    "1\t255\t65535\t16777215\t4000000000\t18446744073709551615\t-128\t-1234567.89\t"          \
    "9999999999999999.99\t2024-02-29 13:14:15.123456\t2024-03-10 02:30:00\t1582-10-15\t"      \
    "-838:59:59\t2155\t18446744073709551615\t1.1\t00FF\n"                                     \
    "2\t0\t0\t0\t0\t0\t127\t0.01\t-0.01\t1969-12-31 23:59:59.999999\t1970-01-01 00:00:01\t"   \
    "9999-12-31\t00:00:00\t1901\t1\t-3.4E38\t\n"                                              \
    "3\tNULL\tNULL\tNULL\tNULL\tNULL\tNULL\tNULL\tNULL\tNULL\tNULL\tNULL\tNULL\tNULL\tNULL\t" \
    "NULL\tNULL\n"

#define POSTGRES_ROWS                                                         \
    "1\t-32768\ttrue\t-9999999999999999999999999999999999.9999\t12300\tNaN\t" \
    "2024-02-29 12:14:15.5\t1600-01-01 00:00:00\t24:00:00\t"                  \
    "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11\t{\"a\": 1}\tnull\n"

static void load_mysql(const char *hive)
{
    const test_db *db = test_db_get("mariadb-native");
    test_sql(db->admin,
             "SET time_zone = '+00:00';"
             "CREATE TABLE m (id int PRIMARY KEY, a tinyint unsigned, b smallint unsigned,"
             " c mediumint unsigned, d int unsigned, e bigint unsigned, f tinyint, g decimal(9,2),"
             " h decimal(18,2), i datetime(6), j timestamp NULL, k date, l time, m year, n bit(64),"
             " o float, p blob);"
             "INSERT INTO m VALUES (1, 255, 65535, 16777215, 4000000000, 18446744073709551615,"
             " -128, -1234567.89, 9999999999999999.99, '2024-02-29 13:14:15.123456',"
             " '2024-03-10 02:30', '1582-10-15', '-838:59:59', 2155, 18446744073709551615, 1.1,"
             " x'00ff'), (2, 0, 0, 0, 0, 0, 127, 0.01, -0.01, '1969-12-31 23:59:59.999999',"
             " '1970-01-01 00:00:01', '9999-12-31', '00:00', 1901, 1, -3.4e38, '');"
             "INSERT INTO m (id) VALUES (3)");
    /* Parquet's TIME ends at 24 hours, and Hive has none. */
    assert_status(import(db, "--table=m", "-m2", "--hive-import", "--as-parquetfile",
                         "--hive-command", hive, "--target-dir", new_target()),
                  0);
}

static void every_type_reads_back_equal(void **state)
{
    const test_db *db = *state;
    const char *work = test_temp_dir();
    const char *hive = hive_queue(work);
    load_mysql(hive);
    test_sql(db->admin,
             "CREATE TABLE p AS SELECT 1 AS id, (-32768)::int2 AS \"Small\", true AS b,"
             " (0.0001 - 1e34)::numeric(38,4) AS c, 12300::numeric AS d, 'NaN'::float8 AS e,"
             " timestamptz '2024-02-29 13:14:15.5+01' AS f, timestamp '1600-01-01' AS g,"
             " time '24:00' AS h, uuid 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11' AS i,"
             " jsonb '{\"a\": 1}' AS j, text 'null' AS k");
#define PARQUET "--table=p", "-m1", "--hive-import", "--as-parquetfile", "--hive-command", hive
    assert_status(import(db, PARQUET, "--hive-drop-import-delims", "--target-dir", new_target()),
                  0);
    assert_status(import(db, PARQUET, "--target-dir", new_target(), "--hive-table=mapped",
                         "--columns=id,Small,d,f", "--map-column-hive",
                         "id=BIGINT,small=SMALLINT,d=DECIMAL(7,1),f=STRING"),
                  0);

    const char *queries = "SELECT id, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, hex(p) FROM m "
                          "ORDER BY id LIMIT 9;\n"
                          "SELECT * FROM p;\nSELECT * FROM mapped;\n";
    const char *rows = MYSQL_ROWS POSTGRES_ROWS "1\t-32768\t12300.0\t2024-02-29 12:14:15.5+00\n";
    const char *setting = "spark.sql.hive.convertMetastoreParquet";
    assert_string_equal(spark_answers(work, test_format("SET %s=false;\n%sSET %s=true;\n%s",
                                                        setting, queries, setting, queries)),
                        test_format("%s\tfalse\n%s%s\ttrue\n%s", setting, rows, setting, rows));
}

static void what_hive_would_misread_is_refused(void **state)
{
    const char *hive = hive_stand_in(test_temp_dir(), NULL);
    static const char *const cases[][3] = {
        {"date '1500-01-01'", "id=INT", "1"},
        {"timestamp '0001-01-01'", "id=INT", "1"},
        {"3000000000", "v=INT", "1"},
        {"1.005", "v=DECIMAL(5,2)", "1"},
        {"20210000000320640673", "v=DOUBLE", "1"},
        {"text 'abcd'", "v=VARCHAR(3)", "2"},
        {"1.5::float8", "v=FLOAT", "2"},
    };
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        const test_result result =
            import(*state, "--query", test_format("select 1 as id, %s as v", cases[i][0]), "-m1",
                   "--hive-import", "--hive-table=t", "--as-parquetfile", "--hive-command", hive,
                   "--map-column-hive", cases[i][1], "--target-dir", new_target());
        assert_contains(assert_status(result, *cases[i][2] - '0').err, "column \"v\"");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_reads_back_equal),
        cmocka_unit_test(what_hive_would_misread_is_refused),
    };
    return TEST_RUN_ON_BACKENDS(tests, "postgres-libpq", NULL);
}

/*
 * Whether cost follows the job: Parquet's size and memory at many splits, and the memory that one
 * huge value takes. Arguments name suites. A figure beyond its limit fails its suite.
 */
#include "../conformance/split_run.h"
#include "timing.h"

#include <stdio.h>
#include <sys/stat.h>

enum {
    MEGABYTE = 1000 * 1000,
    MOST_MEMORY = 256 * MEGABYTE,
    HUGE_SIZE = 100 * MEGABYTE,
    MOST_COPIES = 4
};

static const double most_growth = 1.5;

typedef struct {
    double bytes;
    double memory;
} cost;

static cost run(const char *const *argv)
{
    const test_result result = assert_status(test_run(&(test_command){.argv = argv}), 0);
    const test_files parts =
        test_exists(bench_target()) ? test_list_files(bench_target(), "part-*") : (test_files){0};
    cost measured = {.memory = (double)result.peak_kib * 1024};
    for (size_t i = 0; i < parts.count; i++) {
        struct stat facts;
        assert_int_equal(stat(parts.paths[i], &facts), 0);
        measured.bytes += (double)facts.st_size;
    }
    test_remove(bench_target());
    return measured;
}

/* The key k has no index, and nothing to do with the order of the rows. */
static void make_scattered(const test_db *db, size_t width)
{
    static const char *const kinds[][2] = {{"hashint8(", ") % 1000"},
                                           {"substr(md5((", ")::text), 1, 8)"},
                                           {"(", ") % 10000 / 100.0::float8"}};
    const char *columns = "g AS id, hashint8(g) AS k";
    for (size_t c = 2; c < width; c++) {
        const char *const *kind = kinds[c % TEST_COUNT(kinds)];
        columns = test_format("%s, %sg + %zu%s AS c%zu", columns, kind[0], c * 1000003, kind[1], c);
    }
    test_sql(db->admin, test_format("DROP TABLE IF EXISTS scattered; CREATE UNLOGGED TABLE "
                                    "scattered AS SELECT %s FROM %s; ANALYZE scattered",
                                    columns, test_series(db, 1000000)));
}

static cost run_scattered(const test_db *db, const char *splits)
{
    return run(TEST_LIST(test_cli_path(), "run", "--connect", db->url, "--table", "scattered",
                         "--split-by", "k", "-m", splits, "--format", "parquet", "--target-dir",
                         bench_target()));
}

static void splits(void **state)
{
    (void)state;
    static const size_t widths[] = {5, 41};
    const test_db *db = test_db_get("postgres-libpq");
    size_t misses = 0;
    printf(
        "\n| Parquet, 1,000,000 rows | MB at `-m 4` | MB at `-m 200` | ratio | MB of memory | MB "
        "at `-m 1000` | MB of memory |\n|---|--:|--:|--:|--:|--:|--:|\n");
    for (size_t i = 0; i < TEST_COUNT(widths); i++) {
        make_scattered(db, widths[i]);
        const cost few = run_scattered(db, "4");
        const cost many = run_scattered(db, "200");
        const cost most = run_scattered(db, "1000");
        printf("| %zu columns | %.1f | %.1f | %.2f | %.0f | %.1f | %.0f |\n", widths[i],
               few.bytes / MEGABYTE, many.bytes / MEGABYTE, many.bytes / few.bytes,
               many.memory / MEGABYTE, most.bytes / MEGABYTE, most.memory / MEGABYTE);
        fflush(stdout);
        misses += many.bytes > most_growth * few.bytes || many.memory >= MOST_MEMORY ||
                  most.memory >= MOST_MEMORY;
    }
    assert_int_equal(misses, 0);
}

/* Three rows in each table. A quarter of the text needs escaping. */
static void make_huge(const test_db *db)
{
    const char *text = test_format("repeat(concat('abcdef\"', char(10)), %d)", HUGE_SIZE / 8);
    const char *binary = test_format("repeat(unhex(sha2('noise', 512)), %d)", HUGE_SIZE / 64);
    if (db->family == TEST_POSTGRES) {
        text = test_format("repeat(E'abcdef\"\\n', %d)", HUGE_SIZE / 8);
        binary = test_format("(SELECT decode(repeat(string_agg(md5(n::text), ''), %d), 'hex') "
                             "FROM generate_series(1, 62500) n)",
                             HUGE_SIZE / MEGABYTE);
    } else if (db->family == TEST_SQLITE) {
        text =
            test_format("replace(hex(zeroblob(%d)), '00', 'abcdef\"' || char(10))", HUGE_SIZE / 8);
        binary = test_format("randomblob(%d)", HUGE_SIZE);
    }
    const char *script =
        test_format("CREATE TABLE huge_text (id int PRIMARY KEY, v %s); INSERT INTO huge_text "
                    "SELECT g, %s FROM %s;"
                    "CREATE TABLE huge_binary (id int PRIMARY KEY, v %s); INSERT INTO huge_binary "
                    "SELECT g, %s FROM %s",
                    pick(db, "text", "longtext", "text"), text, test_series(db, 3),
                    pick(db, "bytea", "longblob", "blob"), binary, test_series(db, 3));

    /* A child's peak memory starts at its parent's, so this process must not hold the values. */
    if (db->family == TEST_SQLITE)
        assert_status(
            test_program(
                test_python(), "-c",
                "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])",
                db->name, script),
            0);
    else
        test_sql(db->admin, script);
}

/* The peak memory over the size of one value. `output` is the last options of a shell command. */
static double copies_of(const test_db *db, const char *table, const char *output)
{
    const char *command = test_format(
        "exec \"$0\" run --connect \"$1\" --table %s -m 1 --target-dir \"$2\" %s", table, output);
    return run(TEST_LIST("sh", "-c", command, test_cli_path(), db->url, bench_target())).memory /
           HUGE_SIZE;
}

static size_t measure_values(const char *backend, const char *const *outputs)
{
    const test_db *db = test_db_get(backend);
    size_t misses = 0;
    make_huge(db);
    for (; *outputs; outputs++) {
        const double text = copies_of(db, "huge_text", *outputs);
        const double binary = copies_of(db, "huge_binary", *outputs);
        printf("| %s | `%s` | %.2f | %.2f |\n", backend, *outputs, text, binary);
        fflush(stdout);
        misses += text > MOST_COPIES || binary > MOST_COPIES;
    }
    return misses;
}

static void values(void **state)
{
    (void)state;
    const char *const *usual = TEST_LIST("--format csv", "--format parquet");
    const char *const *all =
        TEST_LIST("--format csv", "--format tsv --compress zstd", "--format hive --compress lz4",
                  "--format jsonl --compress snappy", "--format sqoop --optionally-enclosed-by @",
                  "--compress gzip", "--target-dir - >/dev/null", "--format parquet",
                  "--format parquet --compress zstd", "--format parquet --as-text v",
                  "--format parquet --target-dir - >/dev/null");
    printf("\n| Three values of 100 MB | Output | Memory over one text | over one binary value "
           "|\n|---|---|--:|--:|\n");
    size_t misses = measure_values("sqlite-native", all);
    for (const char *const *backend = TEST_LIST("postgres-libpq", "mariadb-native", "postgres-odbc",
                                                "mariadb-odbc", "sqlite-odbc");
         *backend; backend++)
        misses += measure_values(*backend, usual);
    assert_int_equal(misses, 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest suites[] = {cmocka_unit_test(splits), cmocka_unit_test(values)};
    return run_suites(suites, TEST_COUNT(suites), argc, argv);
}

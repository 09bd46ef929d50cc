/* A SQLite file that is replaced, redefined or in a directory that cannot be written to. */
#include "support/support.h"

#include <splitplan/splitplan.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROWS(value)                                                                                \
    "WITH RECURSIVE g(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM g WHERE n < 40000) SELECT n, " \
    "'" value "', 'b' FROM g"
#define TABLE "CREATE TABLE t (id integer PRIMARY KEY, a text, b text); INSERT INTO t "

static const char *make_file(const char *script)
{
    const char *path = test_path(test_temp_dir(), "a 100%.db");
    test_write_text(path, "");
    test_connection *connection = test_connect(test_format("sqlite:%s", path));
    test_sql(connection, script);
    test_disconnect(connection);
    return path;
}

static const char *url_of(const test_db *db, const char *path)
{
    return test_format(db->odbc ? "odbc:Driver=SQLite3;Database=%s" : "sqlite:%s", path);
}

static bool holds(const test_db *db, const char *target, const char *query)
{
    test_rows expected = test_query(db->admin, query);
    test_rows actual = test_csv_read_parts(target, true);
    const bool is_same = !test_rows_difference(&expected, &actual);
    test_rows_free(&expected);
    test_rows_free(&actual);
    return is_same;
}

/* Done when the source is resolved, before the other connections are opened. */
typedef struct file_change {
    const char *path;
    const char *replacement;
    test_connection *writer;
    const char *script;
    atomic_bool is_done;
} file_change;

/* The transaction in which the source is resolved ends with the first ROLLBACK. */
static void make_change(void *context, splitplan_log_level level, const char *statement)
{
    (void)level;
    file_change *self = context;
    if (strcmp(statement, "ROLLBACK") != 0 || atomic_exchange(&self->is_done, true))
        return;
    if (self->replacement)
        (void)rename(self->replacement, self->path);
    else
        (void)test_try_sql(self->writer, self->script);
}

static const char *extract_with(const test_db *db, file_change *made)
{
    const char *target = test_path(test_temp_dir(), "out");
    const char *const settings[][2] = {{"connect", url_of(db, made->path)},
                                       {"table", "t"},
                                       {"num-mappers", "8"},
                                       {"jobs", "4"},
                                       {"target-dir", target}};
    splitplan_options *options = NULL;
    splitplan_error error;
    assert_int_equal(splitplan_options_new(&options, &error), SPLITPLAN_OK);
    for (size_t i = 0; i < TEST_COUNT(settings); i++)
        assert_int_equal(splitplan_options_set(options, settings[i][0], settings[i][1], &error),
                         SPLITPLAN_OK);
    splitplan_options_set_log(options, make_change, made);
    splitplan_report *report = NULL;
    if (splitplan_run(options, NULL, NULL, &report, &error) != SPLITPLAN_OK)
        test_fail("%s", error.message);
    splitplan_report_free(report);
    splitplan_options_free(options);
    assert_true(atomic_load(&made->is_done));
    return target;
}

static void all_rows_come_from_one_file(void **state)
{
    const test_db *db = *state;
    file_change made = {make_file(TABLE ROWS("old")), .replacement = make_file(TABLE ROWS("new"))};
    const char *target = extract_with(db, &made);
    assert_true(holds(db, target, ROWS("old")) || holds(db, target, ROWS("new")));
}

static void a_table_that_is_made_anew_gets_its_own_header(void **state)
{
    const test_db *db = *state;
    file_change made = {make_file("PRAGMA journal_mode = WAL; " TABLE ROWS("old")),
                        .script = "DROP TABLE t; CREATE TABLE t (id integer PRIMARY KEY, b text, a "
                                  "text); INSERT INTO t " ROWS("new")};
    made.writer = test_connect(test_format("sqlite:%s", made.path));
    const char *target = extract_with(db, &made);
    test_disconnect(made.writer);
    assert_contains(test_read_file(test_path(target, "part-00000.csv"), NULL), "id,b,a\n");
    assert_true(holds(db, target, ROWS("new")));
}

static void a_zero_keeps_its_sign(void **state)
{
    const test_db *db = *state;
    const char *path = make_file("CREATE TABLE z (n); INSERT INTO z VALUES (-0.0), (0.0)");
    const test_result result =
        test_cli("run", "--connect", url_of(db, path), "--query",
                 "SELECT n FROM z UNION ALL SELECT 1", "--strategy", "stream", "--target-dir", "-");
    assert_string_equal(assert_status(result, 0).out, "n\n-0.0\n0.0\n1\n");
}

/* Root writes anywhere, unless it gives that right up. */
static void a_wal_file_needs_no_writable_directory(void **state)
{
    const test_db *db = *state;
    const char *path = make_file("PRAGMA journal_mode = WAL; " TABLE ROWS("old"));
    const char *directory = test_format("%.*s", (int)(strrchr(path, '/') - path), path);
    const char *target = test_path(test_temp_dir(), "out");
    const char *const *argv = TEST_LIST(
        "setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override", test_cli_path(),
        "run", "--connect", url_of(db, path), "--table", "t", "--target-dir", target);
    assert_int_equal(chmod(directory, 0555), 0);
    const test_result result = test_run(&(test_command){.argv = argv + (geteuid() == 0 ? 0 : 3)});
    assert_int_equal(chmod(directory, 0755), 0);
    if (db->odbc) {
        assert_int_not_equal(result.status, 0);
        assert_contains(result.err, "immutable=1");
        return;
    }
    assert_status(result, 0);
    assert_true(holds(db, target, ROWS("old")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_rows_come_from_one_file),
        cmocka_unit_test(a_table_that_is_made_anew_gets_its_own_header),
        cmocka_unit_test(a_zero_keeps_its_sign),
        cmocka_unit_test(a_wal_file_needs_no_writable_directory),
    };
    return TEST_RUN_ON_BACKENDS(tests, "sqlite-*", NULL);
}

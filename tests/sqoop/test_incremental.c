/* Incremental runs: over any series of them, each row arrives once. */
#include "crash.h"
#include "imports.h"

#include <splitplan/job.h>

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct series {
    const test_db *db;
    const char *target;
    const char *state;
} series;

static series start_series(void **state)
{
    const test_db *db = *state;
    test_sql(db->admin,
             test_format("DROP TABLE IF EXISTS events; CREATE TABLE events (id int PRIMARY KEY,"
                         " at %s, note varchar(9));"
                         "INSERT INTO events VALUES (1, '2020-01-01 00:00:00.5', 'a'),"
                         " (2, '2020-01-02 00:00:00.25', 'b'), (3, '2020-01-03 00:00:00', 'c')",
                         db->family == TEST_MARIADB || db->family == TEST_MYSQL ? "datetime(6)"
                                                                                : "timestamp"));
    return (series){db, new_target(), test_path(test_temp_dir(), "state.json")};
}

static void add_event(const series *s, int id)
{
    test_sql(s->db->admin,
             test_format("INSERT INTO events VALUES (%d, CURRENT_TIMESTAMP, 'n')", id));
}

#define EVENTS(s) "--table", "events", "--columns", "id", "-m2", "--target-dir", (s).target
#define APPENDED(s) EVENTS(s), "--incremental", "append", "--check-column", "id"

static void append_goes_on_from_the_logged_value(void **state)
{
    const series s = start_series(state);
    assert_string_equal(logged_value(import(s.db, APPENDED(s), "--last-value", "1")), "3");
    add_event(&s, 10);
    assert_string_equal(logged_value(import(s.db, APPENDED(s), "--last-value", "3")), "10");

    const char *names = list_names(s.target);
    const test_result idle = import(s.db, APPENDED(s), "--last-value", "11");
    assert_string_equal(logged_value(idle), "11");
    assert_contains(idle.err, "No new rows detected since last import.");
    assert_string_equal(list_names(s.target), names);
    assert_lines(s.db, s.target, "SELECT id FROM events WHERE id > 1");
}

static void a_timestamp_keeps_its_fraction_as_a_mark(void **state)
{
    const series s = start_series(state);
    const char *query = "select id, at from events where $CONDITIONS and id < 3 -- early";
    const char *const *arguments =
        joined(TEST_LIST("--query", query, "-m1", "--target-dir", s.target, "--incremental",
                         "append", "--check-column", "at", "--state", s.state),
               NULL);
    assert_contains(logged_value(run_sqoop(s.db, "import", NULL, arguments)), "00:00:00.25");
    assert_contains(run_sqoop(s.db, "import", NULL, arguments).err, "No new rows");
    assert_string_equal(read_parts(s.target),
                        "1,2020-01-01 00:00:00.5\n2,2020-01-02 00:00:00.25\n");
}

static void lastmodified_takes_each_change_once(void **state)
{
    const series s = start_series(state);
    const char *const *arguments =
        joined(TEST_LIST(EVENTS(s), "--incremental", "lastmodified", "--check-column", "at",
                         "--last-value", "2020-01-02 00:00:00.25", "--state", s.state),
               NULL);
    const char *watermark = logged_value(run_sqoop(s.db, "import", NULL, arguments));
    assert_lines(s.db, s.target, "SELECT id FROM events WHERE id > 1");

    /* A change at the very watermark is new, and so is a row from the future. */
    test_sql(s.db->admin, test_format("UPDATE events SET at = '%s' WHERE id = 2;"
                                      "INSERT INTO events VALUES (4, '2999-01-01 00:00:00', 'd')",
                                      watermark));
    assert_contains(assert_status(run_sqoop(s.db, "import", NULL, arguments), 2).err, "--append");
    arguments = joined(arguments, TEST_LIST("--append"));
    for (int repeat = 0; repeat < 2; repeat++)
        assert_string_equal(logged_value(run_sqoop(s.db, "import", NULL, arguments)), watermark);
    assert_lines(s.db, s.target, "SELECT 2 UNION ALL SELECT id FROM events WHERE id > 1");
}

static void a_merge_replaces_rows_by_key(void **state)
{
    const series s = start_series(state);
    test_require_family(s.db, TEST_POSTGRES);
    static const char *const styles[][2] = {
        {"--escaped-by", "\\"},
        {"--mysql-delimiters", "--verify"},
        {"--enclosed-by=\"", "--escaped-by=\\"},
        {"--fields-terminated-by=§", "--lines-terminated-by=\\0x02"}};
    for (size_t i = 0; i < TEST_COUNT(styles); i++) {
        start_series(state);
        test_sql(s.db->admin, "UPDATE events SET note = E'\",2\\n''\\\\' WHERE id < 3");
        const char *const *common =
            joined(TEST_LIST("--table", "events", "--columns", "note,id", "-m1", styles[i][0],
                             styles[i][1], "--target-dir"),
                   NULL);
        const char *target = new_target();
        assert_status(
            run_sqoop(s.db, "import", NULL, joined(common, TEST_LIST(target, "--where", "id < 3"))),
            0);

        test_sql(s.db->admin,
                 "UPDATE events SET note = 'x,y' WHERE id = 2; CLUSTER events USING events_pkey");
        const char *const *merge =
            joined(common, TEST_LIST(target, "--incremental", "lastmodified", "--check-column",
                                     "at", "--last-value", "2020-01-02", "--merge-key", "ID"));
        const gid_t group = geteuid() == 0 ? 1 : getegid();
        assert_true(chown(target, geteuid(), group) == 0 && chmod(target, 02750) == 0);
        for (int repeat = 0; repeat < 2; repeat++)
            assert_status(run_sqoop(s.db, "import", NULL, merge), 0);
        struct stat merged;
        assert_int_equal(stat(target, &merged), 0);
        assert_int_equal(merged.st_gid, group);
        assert_int_equal(merged.st_mode & 07777, 02750);
        assert_string_equal(list_names(target), "_SUCCESS _manifest.json part-r-00000");
        assert_string_equal(list_names(test_path(target, "..")), "out");

        const char *whole = new_target();
        assert_status(run_sqoop(s.db, "import", NULL, joined(common, TEST_LIST(whole))), 0);
        assert_string_equal(read_parts(target), read_parts(whole));
    }
}

static void a_merge_that_cannot_be_right_changes_nothing(void **state)
{
    const series s = start_series(state);
    test_require_family(s.db, TEST_POSTGRES);
#define MERGED(s)                                                                     \
    "--table", "events", "--target-dir", (s).target, "--incremental", "lastmodified", \
        "--check-column", "at", "--merge-key"
    assert_status(import(s.db, MERGED(s), "id", "--columns", "id,note", "-m1"), 0);
    assert_string_equal(list_names(s.target), "_SUCCESS _manifest.json part-m-00000");
    assert_contains(assert_status(import(s.db, MERGED(s), "id"), 2).err, "have 2 columns");
    assert_contains(assert_status(import(s.db, MERGED(s), "nope"), 2).err, "not imported");
    test_sql(s.db->admin, "UPDATE events SET note = NULL");
    assert_contains(assert_status(import(s.db, MERGED(s), "note", "--columns", "id,note"), 1).err,
                    "is NULL");
    assert_string_equal(read_parts(s.target), "1,a\n2,b\n3,c\n");
}

static void an_instant_with_no_offset_is_in_the_clients_zone(void **state)
{
    const series s = start_series(state);
    test_require_family(s.db, TEST_POSTGRES);
    test_sql(s.db->admin,
             "ALTER TABLE events ALTER at TYPE timestamptz USING at AT TIME ZONE 'UTC'");
    assert_status(import_with(s.db, TEST_LIST("TZ=CST-8"), EVENTS(s), "--incremental", "append",
                              "--check-column", "at", "--last-value", "2020-01-02 08:00:00.2"),
                  0);
    assert_lines(s.db, s.target, "SELECT id FROM events WHERE id > 1");
}

static void the_clients_zone_is_the_sessions(void **state)
{
    const series s = start_series(state);
    test_require_family(s.db, TEST_POSTGRES);
    assert_status(import_with(s.db, TEST_LIST("TZ=CST-8"), EVENTS(s), "--where",
                              "at AT TIME ZONE 'UTC' > '2020-01-02 07:00'"),
                  0);
    assert_lines(s.db, s.target, "SELECT id FROM events WHERE id > 1");
}

static void every_spelling_of_an_instant_means_the_same(void **state)
{
    const series s = start_series(state);
    if (s.db->family == TEST_POSTGRES) {
        test_sql(s.db->admin, "ALTER TABLE events ALTER at TYPE timestamptz");
    } else {
        test_require_family(s.db, TEST_MARIADB);
        test_sql(s.db->admin, "ALTER TABLE events MODIFY at timestamp(6) NULL");
    }
    test_sql(s.db->admin, s.db->family == TEST_POSTGRES
                              ? "UPDATE events SET at = to_timestamp(1577836800 + 3600 * id)"
                              : "UPDATE events SET at = from_unixtime(1577836800 + 3600 * id)");
    for (const char *const *watermark =
             TEST_LIST("2020-01-01 01:30:00+00", "2020-01-01 10:30:00.5 +09:00",
                       "2019-12-31 20:30-05", "2020-1-1 1:30:00Z", "2020-01-01T01:30Z");
         *watermark; watermark++) {
        const char *target = new_target();
        assert_status(import(s.db, "--table=events", "--columns=id", "-m1", "--target-dir", target,
                             "--incremental=append", "--check-column=at", "--last-value",
                             *watermark),
                      0);
        assert_lines(s.db, target, "SELECT id FROM events WHERE id > 1");
    }
}

static void a_time_that_does_not_exist_is_refused(void **state)
{
    const series s = start_series(state);
    for (const char *const *watermark = TEST_LIST("2020-13-01", "2020-02-30", "2020-01-02 25:00:00",
                                                  "2020-01-02 09", "2020-01-02 00:00:00.0.0");
         *watermark; watermark++) {
        const test_result result = import(s.db, EVENTS(s), "--incremental=lastmodified",
                                          "--check-column=at", "--last-value", *watermark);
        assert_contains(assert_status(result, 2).err, "not a time");
    }
}

static void a_link_to_the_state_file_stays_a_link(void **state)
{
    const series s = start_series(state);
    const char *link = test_path(test_temp_dir(), "link");
    assert_status(import(s.db, APPENDED(s), "--state", s.state), 0);
    assert_int_equal(symlink(s.state, link), 0);
    add_event(&s, 4);
    assert_status(import(s.db, APPENDED(s), "--state", link), 0);
    assert_status(import(s.db, APPENDED(s), "--state", s.state), 0);
    assert_lines(s.db, s.target, "SELECT id FROM events");
}

static void values_stay_data(void **state)
{
    const series s = start_series(state);
    assert_contains(assert_status(import(s.db, APPENDED(s), "--last-value", "9 OR 1=1"), 2).err,
                    "not a number");
    assert_contains(
        assert_status(import(s.db, EVENTS(s), "--incremental", "lastmodified", "--check-column",
                             "at", "--last-value", "2020-01-01' OR '1"),
                      2)
            .err,
        "not a time");
    assert_contains(
        assert_status(import(s.db, EVENTS(s), "--incremental", "append", "--check-column", "note"),
                      2)
            .err,
        "holds text");
    assert_false(test_exists(s.target));
}

static void run_is_incremental_too(void **state)
{
    const series s = start_series(state);
    for (int id = 4; id < 6; id++) {
        add_event(&s, id);
        assert_status(test_cli("run", "--connect", s.db->url, APPENDED(s), "--state", s.state), 0);
    }
    assert_status(test_cli("run", "--connect", s.db->url, APPENDED(s), "--state", s.state), 0);
    test_rows expected = test_query(s.db->admin, "SELECT id FROM events");
    test_rows actual = test_csv_read_parts(s.target, true);
    assert_rows_equal(&expected, &actual);
    test_rows_free(&expected);
    test_rows_free(&actual);
    assert_status(test_cli("verify", s.target), 0);
}

static const char *qualified_events(const test_db *db)
{
    const char *schema = db->family == TEST_POSTGRES ? "public" : db->name;
    return test_format("%s.events", db->family == TEST_SQLITE ? "main" : schema);
}

static void a_state_file_of_another_schemas_table_is_refused(void **state)
{
    const series s = start_series(state);
    const char *table = qualified_events(s.db);
    test_write_text(s.state,
                    "{\"version\": 1, \"incremental\": \"append\", \"table\": "
                    "\"archive.events\", \"check_column\": \"id\", \"last_value\": \"9\"}");
    const test_result result =
        test_cli("run", "--connect", s.db->url, "--table", table, "--target-dir", s.target,
                 "--incremental", "append", "--check-column", "id", "--state", s.state);
    assert_contains(assert_status(result, 2).err, "of archive.events");
}

static void a_state_file_of_version_1_is_read(void **state)
{
    const series s = start_series(state);
    test_write_text(s.state,
                    test_read_file(test_source_path("tests/sqoop/fixtures/state-v1.json"), NULL));
    assert_contains(assert_status(import(s.db, EVENTS(s), "--incremental", "append",
                                         "--check-column", "at", "--state", s.state),
                                  2)
                        .err,
                    "belongs to --incremental append on the column id of events");

    assert_status(import(s.db, APPENDED(s), "--last-value", "0", "--state", s.state), 0);
    assert_string_equal(read_parts(s.target), "3\n");
    assert_contains(test_read_file(s.state, NULL), "\"version\": 2");
    assert_contains(test_read_file(s.state, NULL), "\"last_value\": \"3\"");

    static const char *const damaged[][2] = {
        {"{\"version\": 3}", "newer splitplan"}, {"", "not a state file"}, {"[]", "not a state"}};
    for (size_t i = 0; i < TEST_COUNT(damaged); i++) {
        test_write_text(s.state, damaged[i][0]);
        assert_contains(assert_status(import(s.db, APPENDED(s), "--state", s.state), 2).err,
                        damaged[i][1]);
    }
}

static _Noreturn void run_until_crash(const series *s, int sync)
{
    const char *const settings[][2] = {
        {"connect", s->db->url},   {"table", "events"},        {"columns", "id"},
        {"num-mappers", "2"},      {"format", "sqoop"},        {"part-prefix", "part-m-"},
        {"incremental", "append"}, {"check-column", "id"},     {"state", s->state},
        {"target-dir", s->target}, {"tinyint1-is-bit", "true"}};
    splitplan_error error;
    splitplan_options *options = NULL;
    splitplan_status status = splitplan_options_new(&options, &error);
    for (size_t i = 0; i < TEST_COUNT(settings) && status == SPLITPLAN_OK; i++)
        status = splitplan_options_set(options, settings[i][0], settings[i][1], &error);
    crash_at_sync(sync);
    _exit(status != SPLITPLAN_OK || splitplan_job_run(options, NULL, NULL, &error) != SPLITPLAN_OK);
}

static void a_crash_at_any_sync_neither_doubles_nor_loses_rows(void **state)
{
    const series s = start_series(state);
    test_require_family(s.db, TEST_POSTGRES);
    bool crashed_after_landing = false;
    int status = CRASH_STATUS;
    for (int sync = 1; status == CRASH_STATUS; sync++) {
        add_event(&s, 10 * sync);
        add_event(&s, 10 * sync + 1);
        const pid_t child = fork();
        if (child == 0)
            run_until_crash(&s, sync);
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(WIFEXITED(status));
        status = WEXITSTATUS(status);

        add_event(&s, 10 * sync + 2);
        const test_result next = assert_status(import(s.db, APPENDED(s), "--state", s.state), 0);
        crashed_after_landing = crashed_after_landing || strstr(next.err, "are in place");
        assert_lines(s.db, s.target, "SELECT id FROM events");
    }
    assert_int_equal(status, 0);
    assert_true(crashed_after_landing);
}

static void a_second_run_is_kept_out_of_the_state_file(void **state)
{
    const series s = start_series(state);
    const int lock = open(test_format("%s.lock", s.state), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    assert_int_equal(flock(lock, LOCK_EX), 0);
    assert_contains(assert_status(import(s.db, APPENDED(s), "--state", s.state), 1).err,
                    "another run is using the state file");
    close(lock);
    assert_false(test_exists(s.target));
}

/* With no state file, nothing could find the row later. */
static void a_row_that_commits_late_is_waited_for(void **state)
{
    const series s = start_series(state);
    if (s.db->family == TEST_SQLITE)
        test_skip("SQLite has one writer at a time");
    test_connection *late = test_connect(s.db->native_url);
    /* A monitor has just looked, so the server's list of transactions is out of date. */
    if (s.db->family != TEST_POSTGRES)
        test_query_number(late, "SELECT count(*) FROM information_schema.innodb_trx");
    test_sql(late, "BEGIN; INSERT INTO events VALUES (4, NULL, 'late')");
    add_event(&s, 5);

    const test_command command = sqoop_command(s.db, "import", NULL, TEST_LIST(APPENDED(s)));
    test_process *process = test_start(&command);
    test_await_output(process, "waiting for");
    test_sql(late, "COMMIT");
    test_disconnect(late);
    assert_string_equal(logged_value(test_wait(process)), "5");
    assert_lines(s.db, s.target, "SELECT id FROM events");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(append_goes_on_from_the_logged_value),
        cmocka_unit_test(a_timestamp_keeps_its_fraction_as_a_mark),
        cmocka_unit_test(lastmodified_takes_each_change_once),
        cmocka_unit_test(a_merge_replaces_rows_by_key),
        cmocka_unit_test(a_merge_that_cannot_be_right_changes_nothing),
        cmocka_unit_test(an_instant_with_no_offset_is_in_the_clients_zone),
        cmocka_unit_test(the_clients_zone_is_the_sessions),
        cmocka_unit_test(every_spelling_of_an_instant_means_the_same),
        cmocka_unit_test(a_time_that_does_not_exist_is_refused),
        cmocka_unit_test(a_link_to_the_state_file_stays_a_link),
        cmocka_unit_test(values_stay_data),
        cmocka_unit_test(run_is_incremental_too),
        cmocka_unit_test(a_state_file_of_another_schemas_table_is_refused),
        cmocka_unit_test(a_state_file_of_version_1_is_read),
        cmocka_unit_test(a_crash_at_any_sync_neither_doubles_nor_loses_rows),
        cmocka_unit_test(a_row_that_commits_late_is_waited_for),
        cmocka_unit_test(a_second_run_is_kept_out_of_the_state_file),
    };
    return TEST_RUN_ON_BACKENDS(tests, "postgres-libpq mariadb-native sqlite-native", NULL);
}

/* Increments from a MariaDB of this test's own, whose clock repeats an hour on 2020-10-25. */
#include "imports.h"

#include <signal.h>

static test_process *server;
static const char *socket_path;

static void execute(const char *sql)
{
    assert_status(test_program(test_require_program("mariadb"), "--no-defaults", "-S", socket_path,
                               "-e", test_format("SET time_zone = '+00:00'; %s", sql)),
                  0);
}

static void start_server(void)
{
    const char *directory = test_temp_dir();
    socket_path = test_path(directory, "socket");
    server = test_start(&(test_command){
        .argv = TEST_LIST(test_require_program("mariadbd"), "--no-defaults", "--user=root",
                          "--skip-networking", "--skip-grant-tables", "--innodb-log-file-size=8M",
                          test_format("--datadir=%s", directory),
                          test_format("--tmpdir=%s", test_temp_dir()),
                          test_format("--socket=%s", socket_path)),
        .env = TEST_LIST("TZ=CET-1CEST,M3.5.0,M10.5.0/3")});
    test_await_output(server, "ready for connections");
}

static int stop_server(void **state)
{
    (void)state;
    if (server) {
        test_signal(server, SIGKILL);
        test_wait(server);
    }
    return 0;
}

static const char *import_since(const char *target, const char *mode, const char *watermark)
{
    return logged_value(test_cli(
        "import", "--connect", test_format("mariadb://root@localhost/d?socket=%s", socket_path),
        "--table=events", "--columns=id", "--target-dir", test_format("file://%s", target),
        "--append", "--check-column=at", "--incremental", mode, "--last-value", watermark));
}

static void rows_of_the_repeated_hour_arrive_once(void **state)
{
    (void)state;
    test_db_get("mariadb-native"); /* skips if that driver is not built */
    start_server();
    const char *target = new_target();
    execute("CREATE DATABASE d; CREATE TABLE d.events (id int PRIMARY KEY, at timestamp(2) NULL);"
            "INSERT INTO d.events VALUES (0, '2020-01-01 10:30'), (1, '2020-10-25 00:30:00.25')");
    const char *watermark = import_since(target, "append", "2020-01-01 12:00:00.0");
    assert_string_equal(watermark, "2020-10-25 00:30:00.25+00");

    execute("INSERT INTO d.events VALUES (2, '2020-10-25 01:10:00')");
    import_since(target, "append", watermark);
    execute("INSERT INTO d.events VALUES (3, '2020-10-25 01:20:00')");
    watermark = import_since(target, "lastmodified", "2020-10-25 02:15:00+01");
    import_since(target, "lastmodified", watermark);
    assert_string_equal(read_parts(target), "1\n2\n3\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_of_the_repeated_hour_arrive_once)};
    return cmocka_run_group_tests(tests, NULL, stop_server);
}

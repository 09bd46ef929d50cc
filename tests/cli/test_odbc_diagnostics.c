/*
 * What an ODBC driver reports as a mere warning, through the real unixODBC and a stand-in driver.
 */
#include "support/support.h"

#include <signal.h>
#include <string.h>

#define ALL_ROWS "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n"

static const char *directory;

/* The library's name says which product it is taken for. */
static int build_drivers(void **state)
{
    (void)state;
    directory = test_temp_dir();
    const char *library = test_path(directory, "unknown.so");
    assert_status(test_program(test_require_program("cc"), "-shared", "-fPIC", "-o", library,
                               test_source_path("tests/stand_ins/odbc_driver.c")),
                  0);
    assert_status(test_program("cp", library, test_path(directory, "tdsodbc.so")), 0);
    return 0;
}

static test_result extract(const char *product, const char *settings, const char *target)
{
    return test_cli("run", "--connect",
                    test_format("odbc:Driver=%s/%s.so;%s", directory, product, settings), "--query",
                    "SELECT n FROM t", "--strategy", "stream", "-m", "1", "--retries", "2",
                    "--target-dir", target);
}

static void assert_whole(const char *product, const char *settings)
{
    const char *target = test_path(test_temp_dir(), "out");
    assert_status(extract(product, settings, target), 0);
    test_rows expected = test_csv_rows(ALL_ROWS);
    test_rows actual = test_csv_read_parts(target, true);
    assert_rows_equal(&expected, &actual);
    test_rows_free(&expected);
    test_rows_free(&actual);
}

static void assert_stops(const char *product, const char *settings, const char *cause)
{
    const char *target = test_path(test_temp_dir(), "out");
    const test_result result = extract(product, settings, target);
    if (result.status == 0 || !strstr(result.err, cause))
        test_fail("%s: status %d, %s", settings, result.status, result.err);
    assert_false(test_exists(target));
}

/* It happens once only, so a run that tried again would pass. */
static void an_error_at_any_call_stops_the_run(void **state)
{
    (void)state;
    for (const char *const *product = TEST_LIST("unknown", "tdsodbc"); *product; product++) {
        for (const char *const *when = TEST_LIST("execute", "block", "more"); *when; when++)
            assert_stops(*product, test_format("Fault=%s 22012 8134;Times=1", *when),
                         "message 8134");
        assert_stops(*product, "Fault=block 22012 8134;Times=1;Wide=1", "message 8134");
        assert_stops(*product, "Fault=data 22018 245;Times=1;Wide=1", "message 245");
    }
}

static void so_does_a_warning_of_loss(void **state)
{
    (void)state;
    assert_stops("unknown", "Fault=block 01S07 7;Times=1", "01S07");
    assert_stops("unknown", "Fault=block 01S01 7;Times=1", "01S01");
    assert_stops("unknown", "Fault=block 01004 7;Times=1", "cut a value short");
    assert_stops("unknown", "Fault=data 01004 7;Times=1;Wide=1", "cut short");
    assert_stops("unknown", "Fault=execute 01XYZ 7;Times=1", "01XYZ");
    assert_stops("tdsodbc", "Fault=block 01000 3606;Times=1", "message 3606");
}

static void harmless_warnings_pass(void **state)
{
    (void)state;
    assert_whole("unknown", "");
    assert_whole("unknown", "Wide=1");
    assert_whole("unknown", "Fault=execute 01000 7;Times=9");
    assert_whole("unknown", "Fault=block 01003 7;Times=9");
    assert_whole("tdsodbc", "Fault=block 01003 8153;Times=9");
}

static void a_deadlock_or_lock_timeout_is_tried_again(void **state)
{
    (void)state;
    assert_whole("tdsodbc", "Fault=block 40001 1205;Times=1");
    assert_whole("tdsodbc", "Fault=block 42000 1222;Times=1");
    assert_stops("tdsodbc", "Fault=block 42000 1205;Times=99", "message 1205");
}

/* The server fails after `rows` rows, the first time only. */
static test_result extract_through_freetds(int rows, int code, const char *type, const char *target)
{
    const char *port_file = test_path(test_temp_dir(), "port");
    test_process *server = test_start(&(test_command){
        .argv = TEST_LIST(test_python(), test_source_path("tests/stand_ins/tds_server.py"),
                          port_file, type, test_format("%d", rows), test_format("%d", code))});
    test_await_output(server, "listening");
    const char *url = test_format(
        "odbc:Driver=FreeTDS;Server=127.0.0.1;Port=%s;UID=u;PWD=p;TDS_Version=7.3;Encryption=off",
        test_read_file(port_file, NULL));
    const test_result result =
        test_cli("run", "--connect", url, "--dialect", "standard", "--query", "SELECT n FROM t",
                 "--strategy", "stream", "-m", "1", "--target-dir", target);
    test_signal(server, SIGTERM);
    test_wait(server);
    return result;
}

static void the_real_freetds_hides_no_error(void **state)
{
    (void)state;
    const int division_by_zero = 8134;
    const int rows[] = {0, 5, 1024, 1500, 2000}; /* a block has 1,024, and the table 2,000 */
    for (const char *const *type = TEST_LIST("int", "text"); *type; type++) {
        for (size_t i = 0; i < TEST_COUNT(rows); i++) {
            const char *target = test_path(test_temp_dir(), "out");
            assert_contains(extract_through_freetds(rows[i], division_by_zero, *type, target).err,
                            "error 8134");
            assert_false(test_exists(target));
        }
    }
    test_rows expected = {0};
    for (int n = 1; n <= 2000; n++) {
        const char *text = test_format("%d", n);
        test_rows_add(&expected, &(test_value){text, strlen(text)}, 1);
    }
    const int conflicts[] = {1205, 1222};
    for (size_t i = 0; i < TEST_COUNT(conflicts); i++) {
        const char *target = test_path(test_temp_dir(), "out");
        assert_status(extract_through_freetds(5, conflicts[i], "int", target), 0);
        test_rows actual = test_csv_read_parts(target, true);
        assert_rows_equal(&expected, &actual);
        test_rows_free(&actual);
    }
    test_rows_free(&expected);
}

static void no_transaction_is_claimed_where_none_could_start(void **state)
{
    (void)state;
    const char *target = test_path(test_temp_dir(), "out");
    assert_status(extract("unknown", "", target), 0);
    assert_contains(test_read_file(test_path(target, "_manifest.json"), NULL),
                    "\"consistency\": \"statement\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_at_any_call_stops_the_run),
        cmocka_unit_test(so_does_a_warning_of_loss),
        cmocka_unit_test(harmless_warnings_pass),
        cmocka_unit_test(a_deadlock_or_lock_timeout_is_tried_again),
        cmocka_unit_test(the_real_freetds_hides_no_error),
        cmocka_unit_test(no_transaction_is_claimed_where_none_could_start),
    };
    return cmocka_run_group_tests(tests, build_drivers, NULL);
}

/* No password reaches a MySQL server before the TLS settings are met, on libmariadb 3.3 and 3.4. */
#include "db/connection.h"
#include "db/drivers/builtin.h"
#include "support/support.h"

#include <signal.h>
#include <string.h>

#define PASSWORD "canary7"

typedef struct stand_in_server {
    test_process *process;
    const char *address;
    const char *port;
    const char *log;
} stand_in_server;

static const char *directory;
static const char *library_path = "LD_LIBRARY_PATH"; /* a change to the environment */

/* libmariadb 3.4 treats 127.0.0.1 as local, and 127.0.0.2 as any other host. */
static const char *const addresses[] = {"127.0.0.1", "127.0.0.2"};
static stand_in_server without_tls[2], right[2], misnamed[2], self_signed[2];

static const char *file(const char *name)
{
    return test_path(directory, name);
}

/* `authority` is NULL for one that signs itself. */
static void make_certificate(const char *name, const char *names, const char *authority)
{
    const char *argv[] = {test_require_program("openssl"),
                          "req",
                          "-x509",
                          "-newkey",
                          "ec",
                          "-pkeyopt",
                          "ec_paramgen_curve:P-256",
                          "-nodes",
                          "-subj",
                          test_format("/CN=%s", name),
                          "-addext",
                          test_format("subjectAltName=%s", names),
                          "-keyout",
                          test_format("%s.key", file(name)),
                          "-out",
                          test_format("%s.pem", file(name)),
                          authority ? "-CA" : NULL,
                          file("ca.pem"),
                          "-CAkey",
                          file("ca.key"),
                          NULL};
    assert_status(test_run(&(test_command){.argv = argv}), 0);
}

static stand_in_server start(const char *address, const char *certificate)
{
    const char *name = certificate ? certificate : "none";
    stand_in_server server = {.address = address,
                              .log = file(test_format("%s-%s.log", name, address))};
    const char *argv[] = {test_python(),
                          test_source_path("tests/stand_ins/mysql_login.py"),
                          address,
                          server.log,
                          certificate ? test_format("%s.pem", file(name)) : NULL,
                          test_format("%s.key", file(name)),
                          NULL};
    server.process = test_start(&(test_command){.argv = argv});
    test_await_output(server.process, "listening");
    server.port = test_read_file(test_format("%s.port", server.log), NULL);
    return server;
}

static int start_servers(void **state)
{
    (void)state;
    directory = test_temp_dir();
    make_certificate("ca", "DNS:ca.test", NULL);
    make_certificate("other", "DNS:other.test", NULL);
    make_certificate("self", "IP:127.0.0.1,IP:127.0.0.2", NULL);
    make_certificate("right", "IP:127.0.0.1,IP:127.0.0.2", "ca");
    make_certificate("misnamed", "DNS:elsewhere.test", "ca");
    for (size_t i = 0; i < TEST_COUNT(addresses); i++) {
        without_tls[i] = start(addresses[i], NULL);
        right[i] = start(addresses[i], "right");
        misnamed[i] = start(addresses[i], "misnamed");
        self_signed[i] = start(addresses[i], "self");
    }
    return 0;
}

static int stop_servers(void **state)
{
    (void)state;
    const stand_in_server *const kinds[] = {without_tls, right, misnamed, self_signed};
    for (size_t i = 0; i < TEST_COUNT(kinds) * TEST_COUNT(addresses); i++) {
        test_process *process = kinds[i / 2][i % 2].process;
        if (process) {
            test_signal(process, SIGTERM);
            test_wait(process);
        }
    }
    return 0;
}

static void assert_heard(const stand_in_server *server, bool logs_in, const char *what,
                         const char *told)
{
    const char *log = test_read_file(server->log, NULL);
    const bool is_right = logs_in ? strstr(log, "tls b'" PASSWORD) && !strstr(log, "plain") : !*log;
    if (!is_right)
        test_fail("%s: the server heard \"%s\"; %s", what, log, told);
    if (!logs_in && !strstr(told, "TLS") && !strstr(told, "SSL"))
        test_fail("%s: the cause is not named in \"%s\"", what, told);
}

static void check_url(const stand_in_server *server, const char *url, const char *options,
                      bool logs_in)
{
    test_write_text(server->log, "");
    test_write_text(file(".my.cnf"), test_format("[client]\npassword=" PASSWORD "\n%s\n", options));
    const test_result result = test_run(&(test_command){
        .argv = TEST_LIST(test_cli_path(), "explain", "--connect", url, "--table", "t"),
        .env = TEST_LIST(test_format("HOME=%s", directory), library_path),
        .directory = directory});
    assert_int_not_equal(result.status, 0);
    assert_heard(server, logs_in, test_format("%s %s", url, options), result.err);
}

/* `start` runs to the host, and `options` are for ~/.my.cnf. */
static void check(const stand_in_server *servers, const char *start, const char *parameters,
                  const char *options, bool logs_in)
{
    for (const stand_in_server *server = servers; server < servers + TEST_COUNT(addresses);
         server++)
        check_url(server,
                  test_format("%s%s:%s/d?%s", start, server->address, server->port, parameters),
                  options, logs_in);
}

#define URL "mysql://u:" PASSWORD "@"

static void the_url_is_obeyed(void **state)
{
    (void)state;
    check(without_tls, URL, "ssl-mode=required", "", false);
    check(without_tls, URL, "ssl-mode=verify_ca&ssl-ca=ca.pem", "", false);
    check(without_tls, URL, "ssl-mode=verify_identity", "", false);
    check(self_signed, URL, "ssl-mode=required", "", true);
    check(self_signed, URL, "ssl-mode=verify_ca&ssl-ca=ca.pem", "", false);
    check(self_signed, URL, "ssl-mode=verify_identity", "", false);
    check(right, URL, "ssl-mode=verify_ca&ssl-ca=other.pem", "", false);
    check(right, URL, "ssl-ca=other.pem", "", false);
    check(right, URL, "ssl-mode=verify_identity", "", false);
    check(right, URL, "ssl-mode=verify_identity&ssl-ca=ca.pem", "", true);
    check(misnamed, URL, "ssl-mode=verify_ca&ssl-ca=ca.pem", "", true);
    check(misnamed, URL, "ssl-mode=verify_identity&ssl-ca=ca.pem", "", false);
    check(right, URL, "ssl-fp=0123456789012345678901234567890123456789", "", false);
}

static void so_are_other_clients_spellings(void **state)
{
    (void)state;
    check(without_tls, "jdbc:mysql://", "useSSL=true&requireSSL=true", "", false);
    check(right, "jdbc:mysql://", "sslMode=VERIFY_CA&serverSslCert=other.pem", "", false);
    check(self_signed, "jdbc:mariadb://", "useSsl=true", "", false);
    check(self_signed, "jdbc:mariadb://", "sslMode=trust", "", true);
    check(misnamed, "mysql+pymysql://", "ssl_ca=ca.pem&ssl_verify_cert=true", "", true);
    check(misnamed, "mysql+pymysql://", "ssl_ca=ca.pem&ssl_verify_identity=true", "", false);
}

static void so_are_option_files(void **state)
{
    (void)state;
    test_write_text(
        file("more.cnf"),
        "[mysqld]\nskip-ssl\n[client]\nloose_ssl_mode = 'VERIFY_CA' # always\nssl-ca=other.pem\n");
    check(without_tls, "mysql://u@", "", "ssl-mode=REQUIRED", false);
    check(without_tls, URL, "", "ssl-mode=REQUIRED", false);
    check(without_tls, "mysql://u@", "", "ssl", false);
    check(without_tls, "mysql://u@", "", "enable-ssl", false);
    check(without_tls, "mysql://u@", "", "# old line ends\rssl", false);
    check(self_signed, "mysql://u@", "ssl=true", "loose-enable-ssl-verify-server-cert", false);
    check(right, "mysql://u@", "", "ssl-ca='ca.pem' # the team's", true);
    check(self_signed, "mysql://u@", "", "ssl-mode=REQUIRED", true);
    check(self_signed, "mysql://u@", "ssl=true", "ssl-verify-server-cert", false);
    check(right, "mysql://u@", "", "!include more.cnf", false);
    check(right, "mysql://u@", "ssl-ca=ca.pem", "!include more.cnf", true);
    check(right, "mysql://u@", "ssl-mode=verify_ca&ssl-ca=other.pem", "ssl-ca=ca.pem\nskip-ssl",
          false);
}

static void check_odbc(const stand_in_server *server, const char *settings, bool logs_in)
{
    check_url(server,
              test_format("odbc:Driver={MariaDB Unicode};Server=%s;Port=%s;UID=u;PWD=" PASSWORD
                          ";%s",
                          server->address, server->port, settings),
              "", logs_in);
}

static void so_is_an_odbc_url(void **state)
{
    (void)state;
    for (size_t i = 0; i < TEST_COUNT(addresses); i++) {
        check_odbc(&without_tls[i], "FORCETLS=1", false);
        check_odbc(&without_tls[i], "SSLCA=ca.pem", false);
        check_odbc(&self_signed[i], "FORCETLS=1", true);
        check_odbc(&right[i], "SSLCA=other.pem", false);
        check_odbc(&misnamed[i], "SSLCA=ca.pem", true);
    }
}

/* As in a build without libmariadb. */
static void check_translated(const stand_in_server *server, const char *parameters, bool logs_in)
{
    test_write_text(server->log, "");
    const splitplan_login login = {
        .url = test_format(URL "%s:%s/d?%s", server->address, server->port, parameters)};
    sp_connection *connection = NULL;
    splitplan_error error;
    assert_int_not_equal(sp_connection_new(&(sp_connection_config){0}, &(sp_hooks){0},
                                           SP_ODBC_DRIVER, &login, &connection, &error),
                         SPLITPLAN_OK);
    assert_heard(server, logs_in, login.url, error.message);
}

static void so_is_a_url_that_is_translated_for_odbc(void **state)
{
    (void)state;
    const char *ours = test_format("ssl-mode=verify_ca&ssl-ca=%s", file("ca.pem"));
    check_translated(without_tls, "ssl-mode=required", false);
    check_translated(without_tls, ours, false);
    check_translated(self_signed, "ssl-mode=required", true);
    check_translated(self_signed, ours, false);
    check_translated(right, ours, true);
}

static void all_of_it_holds_on_libmariadb_3_4(void **state)
{
    const char *program = test_require_variable("SPLITPLAN_TEST_LIBMARIADB");
    const int size = (int)(strrchr(program, '/') - program);
    library_path = test_format("LD_LIBRARY_PATH=%.*s/../lib/mariadb", size, program);
    const test_command list_libraries = {.argv = TEST_LIST("ldd", test_cli_path()),
                                         .env = TEST_LIST(library_path)};
    assert_contains(test_run(&list_libraries).out, "/../lib/mariadb/libmariadb.so");
    the_url_is_obeyed(state);
    so_are_other_clients_spellings(state);
    so_are_option_files(state);
    so_is_an_odbc_url(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_url_is_obeyed),
        cmocka_unit_test(so_are_other_clients_spellings),
        cmocka_unit_test(so_are_option_files),
        cmocka_unit_test(so_is_an_odbc_url),
        cmocka_unit_test(so_is_a_url_that_is_translated_for_odbc),
        cmocka_unit_test(all_of_it_holds_on_libmariadb_3_4),
    };
    return cmocka_run_group_tests(tests, start_servers, stop_servers);
}

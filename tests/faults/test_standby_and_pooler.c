/* A hot standby and PgBouncer, in front of a PostgreSQL server of this program's own. */
#include "fault_helpers.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *directory;
    test_db primary;
    test_process *server;
    test_process *helper; /* the running test's standby or pooler */
} fixture;

static tcp_fault spare(void *context, size_t connection)
{
    (void)context, (void)connection;
    return (tcp_fault){0};
}

static unsigned free_port(void)
{
    test_tcp_proxy *listener = test_tcp_proxy_start(0, spare, NULL);
    assert_non_null(listener);
    const unsigned port = test_tcp_proxy_port(listener);
    test_tcp_proxy_stop(listener);
    return port;
}

/* Neither program runs as root. */
static test_process *start_unprivileged(const fixture *self, const char *const *argv)
{
    const char *all[20] = {"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"};
    for (size_t i = 0; argv[i]; i++)
        all[4 + i] = argv[i];
    return test_start(
        &(test_command){.argv = geteuid() == 0 ? all : argv, .directory = self->directory});
}

static const char *postgres_program(const char *name)
{
    return test_path(test_require_variable("SPLITPLAN_TEST_POSTGRES_BIN"), name);
}

static test_process *start_postgres(const fixture *self, const char *data, unsigned port)
{
    test_process *server = start_unprivileged(
        self, TEST_LIST(postgres_program("postgres"), "-D", data, "-p", test_format("%u", port),
                        "--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--fsync=off",
                        "--max_standby_streaming_delay=0", "--autovacuum=off"));
    test_await_output(server, "is ready to accept");
    return server;
}

static const char *url_at(unsigned port)
{
    return test_format("postgresql://postgres@127.0.0.1:%u/postgres", port);
}

static void stop(test_process **process, int signal_number)
{
    if (*process) {
        test_signal(*process, signal_number);
        test_wait(*process);
    }
    *process = NULL;
}

static fixture *get_fixture(void **state)
{
    fixture *self = *state;
    if (self->server)
        return self;
    self->directory = test_temp_dir();
    assert_int_equal(chmod(test_parent(self->directory), 0711), 0);
    assert_int_equal(chmod(self->directory, 0777), 0);
    assert_status(test_wait(start_unprivileged(
                      self, TEST_LIST(postgres_program("initdb"), "--pgdata=primary", "--no-sync",
                                      "--username=postgres", "--auth=trust", "--locale=C",
                                      "--encoding=UTF8"))),
                  0);
    const unsigned port = free_port();
    self->server = start_postgres(self, "primary", port);
    self->primary = (test_db){.family = TEST_POSTGRES,
                              .url = url_at(port),
                              .admin = test_connect(url_at(port)),
                              .port = port};
    test_create_payments(&self->primary, "payments", TEST_PARALLEL_ROWS);
    return self;
}

typedef struct {
    const fixture *fixture;
    test_connection *standby;
    const char *script;
    bool is_done;
} replication;

static void await_replay(const replication *self)
{
    const char *position = test_query_text(self->fixture->primary.admin, "SELECT pg_switch_wal()");
    test_await_sql(self->standby,
                   test_format("SELECT (pg_last_wal_replay_lsn() >= '%s')::int", position));
}

static splitplan_status write_on_primary(test_proxy_driver *proxy, const test_proxy_event *event,
                                         splitplan_error *error)
{
    replication *self = proxy->context;
    if (event->call != PROXY_READ || self->is_done)
        return SPLITPLAN_OK;
    self->is_done = true;
    splitplan_status status = test_proxy_sql(self->fixture->primary.admin, self->script, error);
    await_replay(self);
    return status;
}

static test_outcome extract_during(replication *self, const char *url, const char *target,
                                   const char *script)
{
    self->script = script;
    self->is_done = false;
    test_proxy_driver proxy = {.see = write_on_primary, .context = self};
    const test_request request = test_proxied_extract(
        &proxy, url, target, TEST_LIST("table=payments", "split-by=k", "overwrite"));
    return test_extract_with(&request);
}

static void a_standby_gives_one_snapshot_or_says_that_it_lost_it(void **state)
{
    fixture *self = get_fixture(state);
    assert_status(test_wait(start_unprivileged(
                      self, TEST_LIST(postgres_program("pg_basebackup"), "--pgdata=standby",
                                      "--write-recovery-conf", "--checkpoint=fast", "--no-sync",
                                      "--dbname", self->primary.url))),
                  0);
    const unsigned port = free_port();
    self->helper = start_postgres(self, "standby", port);
    replication link = {.fixture = self, .standby = test_connect(url_at(port))};
    const char *target = test_new_target();

    test_rows before = test_query(self->primary.admin, "SELECT * FROM payments");
    test_outcome outcome = extract_during(&link, url_at(port), target,
                                          "UPDATE payments SET k = 1009 - k WHERE id < 999");
    assert_int_equal(assert_outcome(outcome, SPLITPLAN_OK).report.consistency,
                     SPLITPLAN_CONSISTENCY_SNAPSHOT);
    assert_parts_hold(target, &before);
    test_rows_free(&before);

    /* Replay removes rows that the snapshot needs, and the standby ends its readers. */
    outcome = extract_during(&link, url_at(port), target,
                             "TRUNCATE payments; INSERT INTO payments VALUES (1, 2, 3, 'new')");
    assert_contains(assert_outcome(outcome, SPLITPLAN_OK).warnings, "starting over");
    assert_parts_match(&self->primary, target, "SELECT * FROM payments");
    test_disconnect(link.standby);
}

/* Returns its port. */
static unsigned start_pooler(fixture *self, unsigned pool_size)
{
    const char *pgbouncer = test_require_program("pgbouncer");
    const unsigned port = free_port();
    test_write_text(test_path(self->directory, "pool.ini"),
                    test_format("[databases]\npostgres = host=127.0.0.1 port=%u user=postgres\n"
                                "[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %u\n"
                                "unix_socket_dir =\nauth_type = any\npool_mode = transaction\n"
                                "default_pool_size = %u\nquery_wait_timeout = 0\n",
                                self->primary.port, port, pool_size));
    self->helper = start_unprivileged(self, TEST_LIST(pgbouncer, "pool.ini"));
    test_await_output(self->helper, "process up");
    return port;
}

static splitplan_status refuse_second_read(test_proxy_driver *proxy, const test_proxy_event *event,
                                           splitplan_error *error)
{
    (void)proxy;
    if (event->call != PROXY_READ || event->reads != 1)
        return SPLITPLAN_OK;
    *error = (splitplan_error){.status = SPLITPLAN_ERROR_DATABASE, .message = "refused"};
    return error->status;
}

static void a_pooler_takes_a_jdbc_schema_and_keeps_its_connections(void **state)
{
    fixture *self = get_fixture(state);
    const unsigned port = start_pooler(self, 8);
    test_sql(self->primary.admin,
             "CREATE SCHEMA \"Other one\";"
             "CREATE TABLE \"Other one\".payments AS SELECT -id AS n FROM payments");
    const char *url = test_format(
        "jdbc:postgresql://127.0.0.1:%u/postgres?user=postgres&currentSchema=%%22Other+one%%22",
        port);
    const char *target = test_new_target();
    assert_outcome(test_extract(url, target, "table=payments", "jobs=4"), SPLITPLAN_OK);
    assert_parts_match(&self->primary, target, "SELECT -id FROM payments");

    test_proxy_driver proxy = {.see = refuse_second_read};
    const test_request failing =
        test_proxied_extract(&proxy, url_at(port), test_new_target(),
                             TEST_LIST("table=payments", "jobs=2", "split-by=id"));
    assert_outcome(test_extract_with(&failing), SPLITPLAN_ERROR_DATABASE);
    test_signal(self->helper, SIGQUIT);
    const test_result log = test_wait(self->helper);
    self->helper = NULL;
    assert_lacks(log.err, "while server was not ready");
}

static void a_pool_smaller_than_the_jobs_is_enough_and_is_left_as_it_was(void **state)
{
    fixture *self = get_fixture(state);
    const unsigned port = start_pooler(self, 2);

    const char *const strategies[] = {"strategy=auto", "split-by=k", "no-snapshot"};
    for (size_t i = 0; i < TEST_COUNT(strategies); i++) {
        const char *target = test_new_target();
        const test_outcome outcome =
            test_extract(url_at(port), target, "table=payments", "jobs=6", "verify", strategies[i]);
        assert_in_range(assert_outcome(outcome, SPLITPLAN_OK).report.connections, 1, 2);
        assert_parts_match(&self->primary, target, "SELECT * FROM payments");
    }

    /*
     * Two open transactions see both of the pool's connections. PgBouncer sets those that it names.
     */
    test_connection *clients[] = {test_connect(url_at(port)), test_connect(url_at(port))};
    for (size_t i = 0; i < TEST_COUNT(clients); i++) {
        test_sql(clients[i], "BEGIN");
        assert_null(test_query_text(
            clients[i],
            "SELECT string_agg(name, ' ') FROM pg_settings WHERE source = 'session' AND "
            "name NOT IN ('application_name', 'client_encoding', 'DateStyle', "
            "'TimeZone', 'standard_conforming_strings')"));
    }
    test_disconnect(clients[0]);
    test_disconnect(clients[1]);
}

static int stop_helper(void **state)
{
    stop(&((fixture *)*state)->helper, SIGQUIT);
    return 0;
}

int main(void)
{
    fixture shared = {0};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate_setup_teardown(
            a_pooler_takes_a_jdbc_schema_and_keeps_its_connections, NULL, stop_helper, &shared),
        cmocka_unit_test_prestate_setup_teardown(
            a_pool_smaller_than_the_jobs_is_enough_and_is_left_as_it_was, NULL, stop_helper,
            &shared),
        cmocka_unit_test_prestate_setup_teardown(
            a_standby_gives_one_snapshot_or_says_that_it_lost_it, NULL, stop_helper, &shared),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (shared.primary.admin)
        test_disconnect(shared.primary.admin);
    stop(&shared.server, SIGQUIT);
    return failures;
}

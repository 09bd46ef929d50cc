#include "standby.h"

#include "sqoop/imports.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    test_db db;
    test_process *process;
} server;

static const char *directory;
static server primary;
static server replica;

static unsigned free_port(void)
{
    test_tcp_proxy *listener = test_tcp_proxy_start(0, NULL, NULL);
    assert_non_null(listener);
    const unsigned port = test_tcp_proxy_port(listener);
    test_tcp_proxy_stop(listener);
    return port;
}

/* PostgreSQL's programs do not run as root. */
static test_process *start_program(const char *name, const char *const *arguments)
{
    const char *path = test_path(test_require_variable("SPLITPLAN_TEST_POSTGRES_BIN"), name);
    const char *const *argv = joined(TEST_LIST(path), arguments);
    if (geteuid() == 0)
        argv = joined(TEST_LIST("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"),
                      argv);
    return test_start(&(test_command){.argv = argv, .directory = directory});
}

static void start_server(server *self, const char *data)
{
    const unsigned port = free_port();
    self->process = start_program("postgres", TEST_LIST("-D", data, "-p", test_format("%u", port),
                                                        "--listen_addresses=127.0.0.1",
                                                        "--unix_socket_directories=", "--fsync=off",
                                                        "--autovacuum=off", "--timezone=UTC"));
    test_await_output(self->process, "is ready to accept");
    const char *url = test_format("postgresql://postgres@127.0.0.1:%u/postgres", port);
    self->db = (test_db){.backend = "postgres-libpq",
                         .family = TEST_POSTGRES,
                         .url = url,
                         .native_url = url,
                         .admin = test_connect(url),
                         .name = "postgres",
                         .port = port,
                         .user = "postgres"};
}

static void stop_server(const server *self)
{
    if (self->db.admin)
        test_disconnect(self->db.admin);
    if (self->process && kill(test_pid(self->process), SIGQUIT) == 0)
        waitpid(test_pid(self->process), NULL, 0);
}

static void stop_servers(void)
{
    stop_server(&replica);
    stop_server(&primary);
}

int standby_set_up(void **state)
{
    directory = test_temp_dir();
    assert_int_equal(chmod(test_parent(directory), 0711), 0);
    assert_int_equal(chmod(directory, 0777), 0);
    assert_int_equal(atexit(stop_servers), 0);

    assert_status(test_wait(start_program("initdb", TEST_LIST("--pgdata=primary", "--no-sync",
                                                              "--username=postgres", "--auth=trust",
                                                              "--locale=C", "--encoding=UTF8"))),
                  0);
    start_server(&primary, "primary");
    assert_status(test_wait(start_program("pg_basebackup",
                                          TEST_LIST("--pgdata=standby", "--write-recovery-conf",
                                                    "--checkpoint=fast", "--no-sync", "--dbname",
                                                    primary.db.url))),
                  0);
    start_server(&replica, "standby");
    *state = &primary.db;
    return 0;
}

const test_db *standby_db(void)
{
    return &replica.db;
}

const char *standby_url(const source *from)
{
    return test_url_as(&replica.db, from->user);
}

void standby_pause(void)
{
    test_sql(replica.db.admin, "SELECT pg_wal_replay_pause()");
}

void standby_catch_up(void)
{
    const char *position = test_query_text(primary.db.admin, "SELECT pg_current_wal_flush_lsn()");
    test_sql(replica.db.admin, "SELECT pg_wal_replay_resume()");
    test_await_sql(replica.db.admin,
                   test_format("SELECT (pg_last_wal_replay_lsn() >= '%s')::int", position));
}

void standby_promote(void)
{
    assert_status(test_wait(start_program("pg_ctl", TEST_LIST("promote", "--pgdata=standby"))), 0);
}

/* What a PostgreSQL server, its role settings and its encoding must not do to a run. */
#include "fault_helpers.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static const test_db *own_database(void **state, const char *const *settings)
{
    const test_db *db = test_db_create(((const test_db *)*state)->backend);
    for (; settings && *settings; settings++)
        test_sql(db->admin, test_format("ALTER DATABASE %s SET %s", db->name, *settings));
    return db;
}

static const char *printed(const char *url, const char *kind, const char *source)
{
    return assert_status(test_cli("run", "--connect", url, kind, source, "--format", "tsv",
                                  "--no-header", "--target-dir", "-", "-q"),
                         0)
        .out;
}

static void odd_styles_change_neither_values_nor_the_users_casts(void **state)
{
    const test_db *db =
        own_database(state, TEST_LIST("IntervalStyle = sql_standard", "DateStyle = German",
                                      "extra_float_digits = -3", "bytea_output = escape"));
    test_sql(db->admin, "CREATE TABLE t AS SELECT interval '-1 day -02:03:04' AS i,"
                        " ARRAY[date '2024-02-01'] AS d, 0.1::float8 + 0.2 AS f, bytea 'a' AS b,"
                        " NULL::date AS n");
    const char *const exact = "-1 days -02:03:04\t{2024-02-01}\t0.30000000000000004\t\\\\x61\t\\N";
    assert_string_equal(printed(db->url, "--table", "t"), test_format("%s\n", exact));
    assert_string_equal(
        printed(db->url, "--query", "SELECT *, i::text AS it, b || '' AS bb, b::text AS bt FROM t"),
        test_format("%s\t-1 2:03:04\t\\\\x61\ta\n", exact));
    assert_string_equal(printed(db->url, "--query", "SELECT i FROM t WHERE i = '-1 2:03:04'"),
                        "-1 days -02:03:04\n");
    /* psqlODBC chooses these two styles itself. */
    if (!db->odbc)
        assert_string_equal(printed(db->url, "--query", "SELECT d, d::text t, concat(f), f FROM t"),
                            "{2024-02-01}\t{01.02.2024}\t0.3\t0.30000000000000004\n");
}

static void keys_in_odd_styles_split_the_rows_exactly(void **state)
{
    const test_db *db = own_database(
        state, TEST_LIST("IntervalStyle = sql_standard", "DateStyle = 'SQL, DMY'",
                         "extra_float_digits = -9", "bytea_output = escape", "TimeZone = UTC"));
    test_sql(db->admin,
             "CREATE TABLE t AS SELECT g AS id, g * interval '-1 day +1 second' AS i,"
             " timestamptz '2024-01-01 00:00Z' + g * interval '1 hour' AS ts,"
             " (1 + g / 1e9)::float8 AS f, int4send(g) AS b FROM generate_series(1, 900) g;"
             "SET extra_float_digits = 0; SET TimeZone = UTC");
    const char *const query = "SELECT *, id::text AS shown FROM t";
    for (const char *const *key = TEST_LIST("i", "ts", "f", "b"); *key; key++) {
        const char *target = test_new_target();
        const test_outcome outcome = test_extract(db->url, target, test_format("query=%s", query),
                                                  test_format("split-by=%s", *key), "verify");
        assert_int_equal(assert_outcome(outcome, SPLITPLAN_OK).split_count, 4);
        assert_parts_match(db, target, query);
    }
}

/* Creates a database in that encoding and runs `sql` in it. Returns its name. */
static const char *create_encoded(const test_db *db, const char *encoding, const char *sql)
{
    const char *name = test_format("%s_%s", db->name, encoding);
    test_sql(db->admin, test_format("CREATE DATABASE %s ENCODING %s LC_COLLATE 'C'"
                                    " LC_CTYPE 'C' TEMPLATE template0",
                                    name, encoding));
    test_connection *admin =
        test_connect(test_format("postgresql://%s@%s:%u/%s", db->user, db->host, db->port, name));
    test_sql(admin, sql);
    test_disconnect(admin);
    return name;
}

static const char *url_to(const test_db *db, const char *url, const char *name)
{
    const char *place = strstr(url, db->name);
    return test_format("%.*s%s%s", (int)(place - url), url, name, place + strlen(db->name));
}

static void a_character_that_does_not_convert_is_traced_to_its_column(void **state)
{
    const test_db *db = *state;
    const char *name =
        create_encoded(db, "win1252",
                       "CREATE TABLE t AS SELECT g AS id, E'caf\\xe9'::text AS good,"
                       " CASE g WHEN 7 THEN E'\\x81' END AS bad FROM generate_series(1, 8) g");
    const char *url = url_to(db, db->url, name);
    const test_result refused =
        test_cli("run", "--connect", url, "--table=t", "--target-dir", test_new_target());
    const test_result keyed = test_cli("run", "--connect", url, "--table=t", "--split-by=bad",
                                       "--target-dir", test_new_target());
    const test_result advised =
        test_cli("run", "--connect", url, "--query",
                 "SELECT good, convert_to(bad, 'SQL_ASCII') FROM t WHERE id = 7", "--target-dir=-",
                 "--no-header");
    test_sql(db->admin, test_format("DROP DATABASE %s", name));
    assert_contains(assert_status(refused, 1).err, "column \"bad\" holds text");
    assert_contains(assert_status(keyed, 1).err, "column \"bad\" holds text");
    assert_string_equal(assert_status(advised, 0).out, "café,\\x81\n");
}

static void text_of_no_known_encoding_arrives_as_its_bytes(void **state)
{
    const test_db *db = *state;
    const char *name = create_encoded(
        db, "sql_ascii",
        "CREATE TABLE t AS SELECT E'caf\\xe9' || g AS s FROM generate_series(1, 8) g");
    const char *native = url_to(db, db->native_url, name);
    const char *url = url_to(db, db->url, name);
    const char *target = test_new_target();
    const test_result split = test_cli("run", "--connect", url, "--table", "t", "--split-by", "s",
                                       "--target-dir", target, "--no-header", "--verify");
    const test_result named =
        test_cli("run", "--connect", test_format("%s?client_encoding=LATIN1", native), "--query",
                 "SELECT min(s) FROM t", "--target-dir", "-", "--no-header");
    const test_result typed = test_cli("run", "--connect", url, "--table", "t", "--format",
                                       "parquet", "--target-dir", test_new_target());
    test_sql(db->admin, test_format("DROP DATABASE %s", name));
    assert_status(split, 0);
    assert_string_equal(test_read_file(test_path(target, "part-00000.csv"), NULL),
                        "caf\3511\ncaf\3512\n");
    assert_string_equal(assert_status(named, 0).out, "caf\3511\n");
    assert_int_not_equal(typed.status, 0);
    assert_contains(typed.err, "\"s\"");

    const test_result converted =
        test_cli("run", "--connect", test_format("%s?client_encoding=LATIN1", db->native_url),
                 "--query", "SELECT 1", "--target-dir", "-");
    assert_contains(assert_status(converted, 2).err, "client_encoding");
}

typedef struct {
    int listener;
    char heard[4096];
} impostor;

/* Declines TLS, asks for the password in clear text, and keeps all that it is sent. */
static void *ask_for_password(void *context)
{
    impostor *self = context;
    const int client = accept(self->listener, NULL, NULL);
    size_t size = 0;
    for (ssize_t got; (got = read(client, self->heard + size, sizeof self->heard - size)) > 0;) {
        const bool asks_for_tls = got == 8;
        const bool is_password = self->heard[size] == 'p';
        size += (size_t)got;
        if (is_password || send(client, asks_for_tls ? "N" : "R\0\0\0\10\0\0\0\3",
                                asks_for_tls ? 1 : 9, MSG_NOSIGNAL) < 0)
            break;
    }
    close(client);
    return NULL;
}

static bool gives_password_away(const char *scheme, const char *parameters, const char *variable)
{
    impostor server = {.listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    pthread_t thread;
    assert_int_equal(bind(server.listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(getsockname(server.listener, (struct sockaddr *)&address, &size), 0);
    assert_int_equal(listen(server.listener, 1), 0);
    assert_int_equal(pthread_create(&thread, NULL, ask_for_password, &server), 0);
    const char *url =
        test_format("%s://127.0.0.1:%u/d?user=u&%s", scheme, ntohs(address.sin_port), parameters);
    const test_result result = test_run(&(test_command){
        .argv = TEST_LIST(test_cli_path(), "explain", "--connect", url, "--table", "t"),
        .env = TEST_LIST("SPLITPLAN_PASSWORD=sesame", variable)});
    shutdown(server.listener, SHUT_RDWR);
    pthread_join(thread, NULL);
    close(server.listener);
    assert_int_not_equal(result.status, 0);
    return memmem(server.heard, sizeof server.heard, "sesame", strlen("sesame")) != NULL;
}

static void no_password_is_sent_before_tls_settings_are_met(void **state)
{
    (void)state;
    const char *services = test_path(test_temp_dir(), "services");
    test_write_text(services, "[safe]\nsslmode=require\n");
    const char *file = test_format("PGSERVICEFILE=%s", services);
    assert_true(gives_password_away("postgresql", "sslmode=prefer", NULL));
    for (const char *const *scheme = TEST_LIST("postgresql", "jdbc:postgresql"); *scheme;
         scheme++) {
        for (const char *const *demand =
                 TEST_LIST("sslmode=require", "sslmode=verify-ca", "ssl=true", "service=safe");
             *demand; demand++)
            assert_false(gives_password_away(*scheme, *demand, file));
        assert_false(gives_password_away(*scheme, "", "PGSSLMODE=require"));
    }
}

static void large_binary_values_arrive_exact(void **state)
{
    const test_db *db = own_database(state, NULL);
    test_sql(db->admin,
             "CREATE TABLE t AS SELECT g AS id, substring(bytes FOR 1048575 + g) AS b FROM"
             " generate_series(1, 4) g, (SELECT string_agg(decode(md5(n::text), 'hex'), '')"
             " FROM generate_series(1, 66000) n) s (bytes);"
             "INSERT INTO t VALUES (5, ''), (6, NULL)");
    const char *target = test_new_target();
    assert_outcome(test_extract(db->url, target, "table=t", "split-by=id"), SPLITPLAN_OK);
    assert_parts_match(db, target, "SELECT * FROM t");
}

typedef struct {
    const test_db *db;
    const char *script;
    long long most_locks;
} watcher;

static splitplan_status alter_before_second(test_proxy_driver *proxy, const test_proxy_event *event,
                                            splitplan_error *error)
{
    const watcher *self = proxy->context;
    const bool is_due = event->call == PROXY_CONNECT && event->connection == 1;
    return is_due ? test_proxy_sql(self->db->admin, self->script, error) : SPLITPLAN_OK;
}

static void a_connection_with_other_settings_is_left_out(void **state)
{
    const test_db *db = own_database(state, TEST_LIST("TimeZone = UTC"));
    test_sql(db->admin,
             "SET TimeZone = UTC; CREATE TABLE t AS SELECT g AS id, repeat('x', 200) pad,"
             " timestamptz '2024-01-01' AS ts FROM generate_series(1, 12000) g");
    watcher other = {db, test_format("ALTER DATABASE %s SET TimeZone = 'Asia/Tokyo'", db->name), 0};
    test_proxy_driver proxy = {.see = alter_before_second, .context = &other};
    const char *target = test_new_target();
    const test_request request = test_proxied_extract(
        &proxy, db->url, target, TEST_LIST("table=t", "jobs=2", "num-mappers=32"));
    assert_int_equal(assert_outcome(test_extract_with(&request), SPLITPLAN_OK).report.connections,
                     1);
    assert_parts_match(db, target, "SELECT * FROM t");
}

static splitplan_status count_locks(test_proxy_driver *proxy, const test_proxy_event *event,
                                    splitplan_error *error)
{
    (void)error;
    watcher *self = proxy->context;
    const long long locks =
        event->call == PROXY_READ ? test_query_number(self->db->admin, self->script) : 0;
    if (locks > self->most_locks)
        self->most_locks = locks;
    return SPLITPLAN_OK;
}

static long long most_locks(const test_db *db, const char *where, const char *jobs)
{
    watcher counter = {db,
                       "SELECT count(*) FROM pg_locks l JOIN pg_database d ON d.oid = database"
                       " WHERE datname = current_database() AND relation >= 16384",
                       0};
    test_proxy_driver proxy = {.see = count_locks, .context = &counter};
    const char *target = test_new_target();
    const test_request request = test_proxied_extract(
        &proxy, db->url, target,
        TEST_LIST("table=t", test_format("where=%s", where), jobs, "num-mappers=32"));
    assert_outcome(test_extract_with(&request), SPLITPLAN_OK);
    assert_parts_match(db, target, test_format("SELECT * FROM t WHERE %s", where));
    return counter.most_locks;
}

static void partitions_leave_room_in_the_lock_table(void **state)
{
    test_skip_before(*state, TEST_POSTGRES, 12, 0, "pruning before locking");
    const test_db *db = own_database(state, NULL);
    test_sql(db->admin,
             "CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id);"
             "DO $$BEGIN FOR i IN 0..249 LOOP EXECUTE format('CREATE TABLE t%s PARTITION OF t FOR "
             "VALUES FROM (%s) TO (%s)', i, i * 20, i * 20 + 20); END LOOP; END$$;"
             "INSERT INTO t SELECT generate_series(0, 4999); ANALYZE t");
    const long long room =
        test_query_number(db->admin, "SELECT 2 * current_setting('max_locks_per_transaction')::int"
                                     " * current_setting('max_connections')::int");
    assert_in_range(most_locks(db, "id < 40", "jobs=4"), 3, 4 * 6);
    assert_in_range(most_locks(db, "id >= 0", "jobs=32"), 500, room);
}

/* No test server has these extensions, so their marks stand in for them. */
static void tables_that_an_extension_stores_get_no_addresses_or_snapshot(void **state)
{
    const test_db *db = own_database(state, NULL);
    test_sql(
        db->admin,
        "CREATE TABLE local AS SELECT generate_series(1, 100) id; CREATE TABLE spread AS TABLE "
        "local; CREATE VIEW over_spread AS TABLE spread; CREATE TABLE hyper (id int);"
        "CREATE TABLE chunk () INHERITS (hyper); INSERT INTO chunk TABLE local;"
        "CREATE SCHEMA _timescaledb_catalog; CREATE TABLE pg_dist_partition AS SELECT "
        "'spread'::regclass logicalrelid, 'h'::text partmethod, 's'::text repmodel");
    for (const char *const *table = TEST_LIST("spread", "over_spread"); *table; table++) {
        const test_result result = test_cli("run", "--connect", db->url, "--table", *table,
                                            "--target-dir", test_new_target(), "-j", "2");
        assert_contains(assert_status(result, 0).err, "Citus");
        assert_lacks(result.err, "one snapshot");
    }
    test_skip_before(db, TEST_POSTGRES, 14, 0, "ranges of ctid");
    assert_contains(test_cli("explain", "--connect", db->url, "--table", "local").out, "ctid");
    assert_lacks(
        assert_status(test_cli("explain", "--connect", db->url, "--table", "hyper"), 0).out,
        "ctid");
}

static void another_product_gets_no_addresses_or_snapshot(void **state)
{
    const test_db *db = own_database(state, TEST_LIST("search_path = public, pg_catalog"));
    test_sql(db->admin, "CREATE TABLE t AS SELECT generate_series(1, 100) id; CREATE FUNCTION "
                        "version() RETURNS text LANGUAGE sql AS $$SELECT text 'PostgreSQL "
                        "15.2-YB-2.25.0.0-b0'$$");
    const char *target = test_new_target();
    const test_outcome outcome = test_extract(db->url, target, "table=t", "jobs=2");
    assert_contains(assert_outcome(outcome, SPLITPLAN_OK).warnings, "not PostgreSQL");
    assert_int_not_equal(outcome.report.consistency, SPLITPLAN_CONSISTENCY_SNAPSHOT);
    assert_parts_match(db, target, "SELECT * FROM t");
    assert_lacks(test_cli("explain", "--connect", db->url, "--table", "t").out, "ctid");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(odd_styles_change_neither_values_nor_the_users_casts),
        cmocka_unit_test(keys_in_odd_styles_split_the_rows_exactly),
        cmocka_unit_test(a_character_that_does_not_convert_is_traced_to_its_column),
        cmocka_unit_test(text_of_no_known_encoding_arrives_as_its_bytes),
        cmocka_unit_test(no_password_is_sent_before_tls_settings_are_met),
        cmocka_unit_test(large_binary_values_arrive_exact),
        cmocka_unit_test(a_connection_with_other_settings_is_left_out),
        cmocka_unit_test(partitions_leave_room_in_the_lock_table),
        cmocka_unit_test(tables_that_an_extension_stores_get_no_addresses_or_snapshot),
        cmocka_unit_test(another_product_gets_no_addresses_or_snapshot),
    };
    return TEST_RUN_ON_BACKENDS(tests, "postgres-*", NULL);
}

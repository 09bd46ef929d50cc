#include "source.h"

static const char *time_type(const source *self)
{
    static const char *const postgres[] = {"timestamp", "timestamp(0)", "date", "timestamptz"};
    static const char *const mysql[] = {"datetime(6)", "datetime", "date", "timestamp(6) NULL"};
    if (self->db->family == TEST_SQLITE)
        return self->kind == TIME_DATE ? "date" : "timestamp";
    return self->db->family == TEST_POSTGRES ? postgres[self->kind] : mysql[self->kind];
}

static const char *id_type(const test_db *db)
{
    if (db->family == TEST_SQLITE)
        return "integer";
    return db->family == TEST_POSTGRES ? "serial" : "int AUTO_INCREMENT";
}

static void create_user(source *self, source_grants grants)
{
    const test_db *db = self->db;
    const char *user = test_format("%s_r", db->name);
    test_sql(db->admin, test_format("CREATE USER %s", user));
    self->user = user;
    self->url = test_url_as(db, user);

    const bool is_postgres = db->family == TEST_POSTGRES;
    test_sql(db->admin,
             test_format("GRANT SELECT ON %s TO %s", is_postgres ? "events" : "*", user));
    if (grants == GRANT_MONITORING)
        test_sql(db->admin,
                 test_format("GRANT %s TO %s", is_postgres ? "pg_read_all_stats" : "PROCESS ON *.*",
                             user));
}

static void clear(source *self)
{
    while (self->connection_count > 0)
        test_disconnect(self->connections[--self->connection_count]);
    test_sql(self->db->admin, "DROP TABLE IF EXISTS events");
    if (self->user)
        test_sql(self->db->admin, test_format("DROP USER %s", self->user));
    self->user = NULL;
}

int source_set_up(void **state)
{
    source *self = test_keep(test_resize(NULL, sizeof *self));
    *self = (source){.db = *state};
    *state = self;
    return 0;
}

int source_tear_down(void **state)
{
    clear(*state);
    return 0;
}

void source_create_table(source *self, time_kind kind)
{
    const test_db *db = self->db;
    self->kind = kind;
    self->url = db->url;
    test_sql(db->admin,
             test_format("CREATE TABLE events (id %s PRIMARY KEY, version int DEFAULT 1,"
                         " writer int DEFAULT 0, note varchar(40) DEFAULT 'plain', at %s);"
                         "CREATE INDEX events_at ON events (at)",
                         id_type(db), time_type(self)));
    for (int day = 1; day <= 3; day++)
        source_insert(db->admin,
                      test_format("'2020-01-%02d%s'", day, kind == TIME_DATE ? "" : " 12:00:00"));
}

void source_reset(source *self, time_kind kind, source_grants grants)
{
    clear(self);
    source_create_table(self, kind);
    if (self->db->family != TEST_SQLITE)
        create_user(self, grants);
}

test_connection *source_connect(source *self)
{
    assert_true(self->connection_count < TEST_COUNT(self->connections));
    test_connection *connection = test_connect(self->db->native_url);
    self->connections[self->connection_count++] = connection;
    return connection;
}

test_connection *source_begin_reading(source *self)
{
    test_connection *connection = source_connect(self);
    const bool is_postgres = self->db->family == TEST_POSTGRES;
    test_sql(connection, is_postgres ? "BEGIN ISOLATION LEVEL REPEATABLE READ" : "BEGIN");
    test_query_number(connection, "SELECT count(*) FROM events");
    return connection;
}

test_connection *source_begin_overtaken(source *self)
{
    test_connection *writer = source_connect(self);
    test_sql(writer, "BEGIN");
    source_insert(writer, source_time(self, 0));
    if (self->db->family != TEST_SQLITE)
        source_add_row(self);
    return writer;
}

const char *source_time(const source *self, int minutes)
{
    static const char *const sqlite[] = {"%Y-%m-%d %H:%M:%f", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d",
                                         "%Y-%m-%d %H:%M:%f"};
    if (self->db->family == TEST_SQLITE)
        return test_format("strftime('%s', 'now', '%d minutes')", sqlite[self->kind], minutes);
    const bool has_zone = self->kind == TIME_INSTANT;
    const char *now = has_zone ? "now(6)" : "utc_timestamp(6)";
    if (self->db->family == TEST_POSTGRES)
        now = has_zone ? "now()" : "now() AT TIME ZONE 'UTC'";
    return test_format("(%s + INTERVAL '%d' MINUTE)", now, minutes);
}

void source_insert(test_connection *connection, const char *at)
{
    test_sql(connection, test_format("INSERT INTO events (at) VALUES (%s)", at));
}

void source_add_row(const source *self)
{
    source_insert(self->db->admin, source_time(self, 0));
}

void source_update(test_connection *connection, long long id, const char *at)
{
    test_sql(
        connection,
        test_format("UPDATE events SET version = version + 1, at = %s WHERE id = %lld", at, id));
}

void source_add_rows(const source *self, size_t count, const char *at)
{
    test_sql(self->db->admin, test_format("INSERT INTO events (note, at) SELECT 'many', %s FROM %s",
                                          at, test_series(self->db, count)));
}

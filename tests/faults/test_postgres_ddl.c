/* DDL that no lock keeps out of a PostgreSQL run fails the run if it matters, and only then. */
#include "fault_helpers.h"

#include <string.h>
#include <unistd.h>

#define ROWS(table, tag)                                                                           \
    "CREATE TABLE " table " (id int PRIMARY KEY, tag text); INSERT INTO " table " SELECT g, '" tag \
    "' FROM generate_series(1, 400) g;"
#define TWINS ROWS("live.t", "live") ROWS("staging.t", "staging")
#define SWAP                                                                  \
    "ALTER SCHEMA live RENAME TO spare; ALTER SCHEMA staging RENAME TO live;" \
    "ALTER SCHEMA spare RENAME TO staging;"
#define FUNCTION(name, type, result)                                                       \
    "CREATE OR REPLACE FUNCTION " name "(" type ") RETURNS int IMMUTABLE LANGUAGE sql AS " \
    "'SELECT " result "';"
#define TREE(name)                                                                         \
    "CREATE TABLE " name " (id int, tag text) PARTITION BY RANGE (id); CREATE TABLE " name \
    "_low PARTITION OF " name " FOR VALUES FROM (0) TO (500); INSERT INTO " name           \
    " SELECT g, 'low' FROM generate_series(1, 400) g;"
#define HIGH \
    "CREATE TABLE high AS SELECT g AS id, 'high'::text AS tag FROM generate_series(500, 900) g;"
#define RATES                                                                     \
    ROWS("t", "a")                                                                \
    "CREATE TABLE rates AS SELECT 7 AS n; CREATE FUNCTION rate(int) RETURNS int " \
    "STABLE LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT n FROM rates); END';"
#define MOODS "CREATE TYPE mood AS ENUM ('sad', 'glad');"

typedef struct {
    const char *setup;
    const char *query;
    const char *change;    /* runs before the second read */
    const char *complaint; /* NULL if the run must give the rows from before the change */
    const char *undo;      /* runs as the second read ends */
    unsigned since;        /* the first major version that allows the change */
    bool is_first; /* the change comes before the snapshot, once the source has been looked at */
    bool is_early; /* the change comes before the first read */
} ddl_case;

typedef struct {
    const test_db *db;
    const ddl_case *ddl;
    size_t transactions;
    bool is_changed;
    bool is_undone;
} ddl_user;

static splitplan_status interfere(test_proxy_driver *proxy, const test_proxy_event *event,
                                  splitplan_error *error)
{
    ddl_user *self = proxy->context;
    self->transactions += event->call == PROXY_STATEMENT && strncmp(event->sql, "BEGIN", 5) == 0;
    const bool is_due = self->ddl->is_first
                            ? self->transactions == 2
                            : event->call == PROXY_READ && event->reads >= !self->ddl->is_early;
    if (is_due && !self->is_changed) {
        self->is_changed = true;
        return test_proxy_sql(self->db->admin, self->ddl->change, error);
    }
    if (event->call != PROXY_FETCH || !self->is_changed || self->is_undone || !self->ddl->undo)
        return SPLITPLAN_OK;
    self->is_undone = true;
    return test_proxy_sql(self->db->admin, self->ddl->undo, error);
}

static void start_afresh(const test_db *db)
{
    test_sql(db->admin, "DROP SCHEMA IF EXISTS public, early, live, staging, spare CASCADE;"
                        "CREATE SCHEMA public; CREATE SCHEMA early; CREATE SCHEMA live;"
                        "CREATE SCHEMA staging; GRANT USAGE ON SCHEMA public TO PUBLIC");
}

static void check_case(const test_db *db, const char *url, const ddl_case *ddl, const char *option)
{
    if (test_case_skipped_before(db, TEST_POSTGRES, ddl->since, 0, ddl->change))
        return;
    start_afresh(db);
    test_sql(db->admin, ddl->setup);
    test_rows before = test_query(db->admin, ddl->query);
    ddl_user other = {.db = db, .ddl = ddl};
    test_proxy_driver proxy = {.see = interfere, .context = &other};
    const char *target = test_new_target();
    const test_request request =
        test_proxied_extract(&proxy, url, target,
                             TEST_LIST(test_format("query=%s", ddl->query), "split-by=id", "jobs=1",
                                       "num-mappers=4", "resume", option));
    const test_outcome outcome = test_extract_with(&request);
    const char *said = outcome.status == SPLITPLAN_OK ? "success" : outcome.error.message;
    assert_true(other.is_changed);
    if (!strstr(said, ddl->complaint ? ddl->complaint : "success"))
        test_fail("after \"%s\": %s", ddl->change, said);
    if (ddl->complaint)
        assert_int_not_equal(access(target, F_OK), 0);
    else
        assert_parts_hold(target, &before);
    test_rows_free(&before);
}

static void check_cases(const test_db *db, const ddl_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++)
        check_case(db, db->url, &cases[i], NULL);
}

static void a_name_that_comes_to_mean_another_table_fails_the_run(void **state)
{
    const ddl_case cases[] = {
        {TWINS, "SELECT * FROM live.t", SWAP, .complaint = "live"},
        {TWINS, "SELECT * FROM live.t", SWAP, "live", .undo = SWAP},
        {ROWS("live.t", "live"), "SELECT * FROM live.t",
         "CREATE TABLE staging.t (LIKE live.t);" SWAP, "was created", .undo = SWAP},
        {ROWS("t", "a"), "SELECT * FROM t", ROWS("early.t", "b"), .complaint = "was created"},
        {ROWS("t", "a"), "SELECT * FROM t", "CREATE VIEW early.t AS SELECT 1 AS id, 'b'::text tag",
         .complaint = "was created"},
        {ROWS("t", "a") ROWS("staging.t", "b"), "SELECT * FROM t",
         "ALTER TABLE staging.t SET SCHEMA early", .complaint = "renamed"},
    };
    check_cases(*state, cases, TEST_COUNT(cases));
}

static void a_table_that_gains_or_loses_a_member_fails_the_run(void **state)
{
    const ddl_case cases[] = {
        {ROWS("t", "a") ROWS("kid", "b"), "SELECT * FROM t", "ALTER TABLE kid INHERIT t",
         .complaint = "kid became a child of t"},
        {TREE("t") HIGH, "SELECT * FROM t",
         "ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (500) TO (999)",
         "high became a partition of t", .since = 12, .is_early = true},
        {TREE("t") TREE("u") HIGH
         "ALTER TABLE u ATTACH PARTITION high FOR VALUES FROM (500) TO (999)",
         "SELECT * FROM t",
         "ALTER TABLE u DETACH PARTITION high;"
         "ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (500) TO (999)",
         "high became a partition of t", .since = 12, .is_early = true},
        {TREE("t"), "SELECT * FROM t",
         HIGH "ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (500) TO (999)", .since = 12,
         .is_early = true},
    };
    check_cases(*state, cases, TEST_COUNT(cases));
}

static void a_function_that_is_replaced_or_shadowed_fails_the_run(void **state)
{
    const char *const one = ROWS("t", "a") FUNCTION("f", "int8", "1");
    const char *const call = "SELECT id, f(id) FROM t";
    const ddl_case cases[] = {
        {one, call, FUNCTION("f", "int8", "2"), .complaint = "function f was changed"},
        {one, call, FUNCTION("f", "int8", "2"), "function f was changed",
         .undo = FUNCTION("f", "int8", "1")},
        {one, call, FUNCTION("early.f", "int8", "2"), "function f",
         .undo = "DROP FUNCTION early.f(int8)"},
        {one, call, FUNCTION("f", "int4", "2"), "function f", .undo = "DROP FUNCTION f(int4)"},
        {ROWS("t", "a"), "SELECT id, length(tag::varchar) FROM t",
         FUNCTION("length", "varchar", "2"), .complaint = "length(character varying) was created"},
        {test_format("%s CREATE VIEW v AS %s", one, call), "SELECT * FROM v",
         FUNCTION("f", "int8", "2"), .complaint = "function f was changed"},
        {ROWS("t", "a") FUNCTION("g", "int", "1") FUNCTION("f", "int", "g(1)"), call,
         FUNCTION("g", "int", "2"), .complaint = "function g was changed"},
        {ROWS("t", "a") FUNCTION("live.f", "int", "1") FUNCTION("staging.f", "int", "2"),
         "SELECT id, live.f(id) FROM t", SWAP, "schema live", .undo = SWAP},
        {ROWS("t", "a") FUNCTION("f", "int, int8", "1"), "SELECT id, id # 1::int8 AS n FROM t",
         "CREATE OPERATOR # (LEFTARG = int, RIGHTARG = int8, PROCEDURE = f)",
         .complaint = "operator #"},
    };
    check_cases(*state, cases, TEST_COUNT(cases));
}

#define OPERATOR(name) \
    "CREATE OPERATOR " name " (LEFTARG = varchar, RIGHTARG = varchar, PROCEDURE = never)"

static void an_overload_that_the_query_does_not_spell_fails_the_run(void **state)
{
    const char *const setup = ROWS("t", "a") "ALTER TABLE t ALTER tag TYPE varchar;"
                                             "CREATE DOMAIN label AS text;"
                                             "CREATE FUNCTION never(varchar, varchar) RETURNS bool "
                                             "IMMUTABLE LANGUAGE sql AS 'SELECT false';"
                                             "CREATE FUNCTION has_a(varchar) RETURNS bool "
                                             "IMMUTABLE LANGUAGE sql AS $$SELECT $1 ~ 'a'$$";
    const ddl_case cases[] = {
        {setup, "SELECT * FROM t WHERE tag LIKE 'a'", OPERATOR("~~"), "operator ~~",
         .is_early = true},
        {setup, "SELECT * FROM t WHERE tag NOT ILIKE 'b'", OPERATOR("!~~*"), "operator !~~*",
         .is_early = true},
        {setup, "SELECT * FROM t WHERE tag SIMILAR TO 'a'", OPERATOR("~"), "operator ~",
         .is_early = true},
        {setup, "SELECT * FROM t WHERE has_a(tag)", OPERATOR("~"), "operator ~", .is_early = true},
        {setup, "SELECT id, label(tag) FROM t",
         "CREATE FUNCTION label(varchar) RETURNS text LANGUAGE sql AS 'SELECT text $$b$$'",
         "function label", .is_early = true},
    };
    check_cases(*state, cases, TEST_COUNT(cases));
}

static void a_table_that_only_a_function_reads_is_checked(void **state)
{
    const char *const call = "SELECT id, rate(id) FROM t";
    const char *const unseen = RATES "CREATE FUNCTION unseen(int) RETURNS int STABLE LANGUAGE "
                                     "plpgsql AS $$DECLARE n int; BEGIN EXECUTE 'SELECT n FROM ra' "
                                     "|| 'tes' INTO n; RETURN n; END$$";
    const char *const hidden = "SELECT id, unseen(id) FROM t";
    const ddl_case cases[] = {
        {RATES, call, "UPDATE rates SET n = 8", .is_early = true},
        {unseen, hidden, "TRUNCATE rates; INSERT INTO rates VALUES (7)", "rates was truncated",
         .is_early = true},
        {unseen, hidden, "ALTER TABLE rates ALTER n TYPE int8", "rewritten", .is_early = true},
        {unseen, hidden, "DROP TABLE rates; CREATE TABLE rates AS SELECT 7 AS n",
         "rates was created", .is_early = true},
    };
    check_cases(*state, cases, TEST_COUNT(cases));
}

static void a_type_that_changes_fails_the_run(void **state)
{
    const char *const rename = "ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'";
    const ddl_case cases[] = {
        {ROWS("t", "a") MOODS "ALTER TABLE t ADD m mood DEFAULT 'sad'", "SELECT * FROM t", rename,
         .complaint = "label of type mood"},
        {ROWS("t", "a") MOODS "CREATE TYPE pair AS (m mood[]); CREATE DOMAIN d AS mood[];"
                              "ALTER TABLE t ADD p pair[] DEFAULT '{\"({sad})\"}'",
         "SELECT * FROM t", rename, .complaint = "label of type mood"},
        {ROWS("t",
              "a") "CREATE TYPE pair AS (a int); ALTER TABLE t ADD p pair; UPDATE t SET p.a = 1",
         "SELECT * FROM t", "ALTER TYPE pair ADD ATTRIBUTE b int", .complaint = "type pair"},
        {ROWS("t", "a") MOODS "ALTER TABLE t ADD m mood DEFAULT 'sad'", "SELECT * FROM t",
         "ALTER TYPE mood ADD VALUE 'mad'", .complaint = NULL},
    };
    check_cases(*state, cases, TEST_COUNT(cases));
}

static void a_role_that_gains_a_policy_fails_the_run(void **state)
{
    const test_db *db = *state;
    const char *user = test_format("splitplan_ddl_%d", getpid());
    test_sql(db->admin, test_format("CREATE USER %s; CREATE ROLE %s_all", user, user));
    const char *setup = test_format(
        ROWS("t", "a") "ALTER TABLE t ENABLE ROW LEVEL SECURITY; GRANT SELECT ON t TO PUBLIC;"
                       "CREATE POLICY even ON t USING (id %% 2 = 0);"
                       "CREATE POLICY every ON t TO %s_all USING (true)",
        user);
    const char *const even = "SELECT * FROM t WHERE id % 2 = 0";
    const ddl_case cases[] = {
        {setup, even, "ANALYZE t", .is_early = true},
        {setup, "SELECT * FROM t", test_format("GRANT %s_all TO %s", user, user),
         "joined or left role", .is_early = true},
        {setup, "SELECT * FROM t", test_format("ALTER ROLE %s BYPASSRLS", user),
         "row-level security on t", .is_early = true},
    };
    for (size_t i = 0; i < TEST_COUNT(cases); i++)
        check_case(db, test_url_as(db, user), &cases[i], "allow-row-security");
    start_afresh(db);
    test_sql(db->admin, test_format("DROP ROLE %s, %s_all", user, user));
}

static void a_table_that_changes_just_before_the_snapshot_fails_the_run(void **state)
{
    const char *const setup = ROWS("t", "a") ROWS("kid", "b") "CREATE VIEW v AS TABLE t;"
                                                              "CREATE VIEW w AS TABLE v";
    const ddl_case cases[] = {
        {setup, "SELECT * FROM w", "CREATE OR REPLACE VIEW v AS TABLE t LIMIT 9", "\"v\" changed",
         .is_first = true},
        {setup, "SELECT * FROM t", "ALTER TABLE t DROP CONSTRAINT t_pkey", "\"t\" changed",
         .is_first = true},
        {setup, "SELECT * FROM t", "ALTER TABLE kid INHERIT t", "\"t\" changed", .is_first = true},
        {"CREATE TABLE t (id int NOT NULL)", "SELECT * FROM t",
         "ALTER TABLE t ALTER id DROP NOT NULL", "\"t\" changed", .is_first = true},
        {setup, "SELECT * FROM w", "VACUUM FULL t", .is_first = true},
    };
    check_cases(*state, cases, TEST_COUNT(cases));
}

static void unrelated_ddl_does_not_fail_the_run(void **state)
{
    const char *const setup =
        TWINS TREE("tree") MOODS FUNCTION("f", "int", "1") FUNCTION("staging.f", "int", "1")
            FUNCTION("other", "int", "1") ROWS("tag", "a") "CREATE VIEW v AS SELECT * FROM tree";
    const char *const change =
        "CREATE TEMP TABLE t (id int); DROP TABLE pg_temp.t; TRUNCATE staging.t, tag;"
        "ALTER TABLE tag RENAME TO label; DROP TABLE staging.t; CREATE TABLE fresh (id int);"
        "ANALYZE; CREATE INDEX ON live.t (tag); ALTER TABLE live.t ALTER tag SET STATISTICS 500;"
        "ALTER TABLE live.t SET (autovacuum_enabled = off); COMMENT ON TABLE live.t IS 'x';"
        "GRANT USAGE ON SCHEMA live, public TO PUBLIC; GRANT SELECT ON live.t, tree, v TO PUBLIC;"
        "ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'; CREATE EXTENSION citext;"
        "ALTER SCHEMA staging RENAME TO spare;" FUNCTION("other", "int", "2");
    const ddl_case cases[] = {
        {setup,
         "SELECT id, tag, f(id), regexp_replace(tag, 'l', '') FROM live.t JOIN v USING (id, tag) "
         "UNION ALL SELECT id, tag, 0, '' FROM live.t WHERE tag <> ''",
         change, .complaint = NULL},
        {setup, "SELECT id, f(id) FROM live.t", "BEGIN;" FUNCTION("f", "int", "2") "ROLLBACK",
         .complaint = NULL},
    };
    check_cases(*state, cases, TEST_COUNT(cases));
}

static void a_grant_or_the_same_definition_does_not_fail_the_run(void **state)
{
    const char *const setup =
        ROWS("t", "a") MOODS FUNCTION("f", "int", "1") "ALTER TABLE t ADD m mood DEFAULT 'sad'";
    const char *const call = "SELECT *, f(id) FROM t";
    const ddl_case cases[] = {
        {setup, call, "GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO PUBLIC",
         .complaint = NULL},
        {setup, call, "GRANT USAGE ON TYPE mood TO PUBLIC", .complaint = NULL},
        {setup, call, FUNCTION("f", "int", "1") "REVOKE ALL ON FUNCTION f(int) FROM PUBLIC",
         .complaint = NULL},
        {setup, call, FUNCTION("t", "int", "2") FUNCTION("id", "int", "2"), .complaint = NULL},
        {setup, call, "GRANT ALL ON FUNCTION f(int) TO PUBLIC;" FUNCTION("f", "int", "2"),
         .complaint = "function f was changed"},
        {setup, call, "ALTER FUNCTION f(int) STRICT", "function f was changed",
         .undo = "ALTER FUNCTION f(int) CALLED ON NULL INPUT"},
    };
    check_cases(*state, cases, TEST_COUNT(cases));
}

static int put_early_first(void **state)
{
    const test_db *db = *state;
    test_sql(db->admin, test_format("ALTER DATABASE %s SET search_path = early, public;"
                                    "SET search_path = public; SET lock_timeout = '5s'",
                                    db->name));
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_that_comes_to_mean_another_table_fails_the_run),
        cmocka_unit_test(a_table_that_gains_or_loses_a_member_fails_the_run),
        cmocka_unit_test(a_function_that_is_replaced_or_shadowed_fails_the_run),
        cmocka_unit_test(an_overload_that_the_query_does_not_spell_fails_the_run),
        cmocka_unit_test(a_table_that_only_a_function_reads_is_checked),
        cmocka_unit_test(a_type_that_changes_fails_the_run),
        cmocka_unit_test(a_role_that_gains_a_policy_fails_the_run),
        cmocka_unit_test(a_table_that_changes_just_before_the_snapshot_fails_the_run),
        cmocka_unit_test(unrelated_ddl_does_not_fail_the_run),
        cmocka_unit_test(a_grant_or_the_same_definition_does_not_fail_the_run),
    };
    return TEST_RUN_ON_BACKENDS(tests, "postgres-*", put_early_first);
}

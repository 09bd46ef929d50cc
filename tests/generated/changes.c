/*
 * Every scenario has the table t, a table t2 of other rows, and likewise rates and rates2. Each
 * change is followed by one that undoes it where it can be undone, since a check at the end of a
 * run does not see that.
 */
#include "changes.h"

#include <string.h>

#define COLUMNS "(id int PRIMARY KEY, r int, v int, s varchar(20))"
#define BARE_COLUMNS "(id int NOT NULL, r int, v int, s varchar(20))"
#define SWAP(a, b) \
    "ALTER TABLE " a " RENAME TO x; ALTER TABLE " b " RENAME TO " a "; ALTER TABLE x RENAME TO " b
#define RENAME(a, b) "RENAME TABLE " a " TO x, " b " TO " a ", x TO " b
#define SWAP_COLUMNS \
    "ALTER TABLE t RENAME r TO x; ALTER TABLE t RENAME v TO r; ALTER TABLE t RENAME x TO v"
#define SWAP_SCHEMAS                                                                             \
    "ALTER SCHEMA live RENAME TO x; ALTER SCHEMA staging RENAME TO live; ALTER SCHEMA x RENAME " \
    "TO staging"
#define SWAP_LABELS                                                                            \
    "ALTER TYPE mood RENAME VALUE 'old' TO 'x'; ALTER TYPE mood RENAME VALUE 'new' TO 'old'; " \
    "ALTER TYPE mood RENAME VALUE 'x' TO 'new'"
#define POSTGRES_RATE(name, body) \
    "CREATE OR REPLACE FUNCTION " name "(x int) RETURNS int STABLE " body
#define READ_RATE "LANGUAGE sql AS 'SELECT rate FROM rates WHERE code = x'"
#define MYSQL_RATE(body) "CREATE FUNCTION rate(x int) RETURNS int " body
#define VIEW "VIEW w AS SELECT id, r, v, s FROM t"
#define OTHER_VIEW "VIEW w AS SELECT id, v AS r, r AS v, s FROM t2"

/* What a source depends on. */
enum {
    TABLE = 1,
    RATES = 2,
    VIEWS = 4,
    FUNCTION = 8
};

typedef struct {
    const char *families;
    unsigned uses;
    const char *option;
    const char *text;
} source_form;

static const source_form sources[] = {
    {"PMYS", TABLE, "table", "t"},
    {"PMYS", TABLE, "query", "SELECT id, r, v, s FROM t WHERE id % 7 <> 0"},
    {"PMYS", TABLE, "query", "SELECT a.id, a.r, b.v, b.s FROM t a JOIN t b ON b.id = a.id + 2"},
    {"PMYS", TABLE, "query", "SELECT id, r, sum(v) AS v FROM t GROUP BY id, r"},
    {"PMYS", TABLE | RATES, "query", "SELECT id, r, v, s, rate FROM t LEFT JOIN rates ON code = r"},
    {"PMYS", TABLE | RATES, "query",
     "SELECT id, r, v, (SELECT rate FROM rates WHERE code = r) AS rate FROM t"},
    {"PMYS", TABLE | VIEWS, "table", "w"},
    {"PMYS", TABLE | VIEWS | RATES, "table", "ww"},
    {"PMY", TABLE | RATES | FUNCTION, "query", "SELECT id, r, v, s, rate(r) AS rate FROM t"},
    {"PMY", TABLE | RATES | FUNCTION | VIEWS, "query", "SELECT id, r, v, rate(r) AS rate FROM w"},
};

typedef struct {
    const char *create; /* makes t, empty */
    const char *finish; /* runs once the tables are filled */
} table_layout;

static const table_layout plain = {"CREATE TABLE t " COLUMNS, ""};
static const table_layout inherited = {"CREATE TABLE t " COLUMNS,
                                       "CREATE TABLE kid " COLUMNS "; ALTER TABLE kid INHERIT t;"
                                       "INSERT INTO kid SELECT id + 1000, r, v, 'kid' FROM t2"};
static const table_layout postgres_parts = {
    "CREATE TABLE t " BARE_COLUMNS " PARTITION BY RANGE (id);"
    "CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (100);"
    "CREATE TABLE high PARTITION OF t FOR VALUES FROM (100) TO (1000)",
    "CREATE TABLE parent " BARE_COLUMNS " PARTITION BY RANGE (id);"
    "CREATE TABLE late PARTITION OF parent FOR VALUES FROM (1000) TO (2000);"
    "INSERT INTO late SELECT id + 1000, r, v, s FROM t2"};
static const table_layout mysql_parts = {
    "CREATE TABLE t " COLUMNS " PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (100),"
    " PARTITION high VALUES LESS THAN MAXVALUE)",
    "DELETE FROM t2 WHERE id >= 100"};
static const table_layout labelled = {
    "CREATE TYPE mood AS ENUM ('old', 'new'); CREATE TABLE t " COLUMNS,
    "ALTER TABLE t ALTER s TYPE mood USING (CASE WHEN id % 3 = 0 THEN 'new' ELSE 'old' END)::mood"};
static const table_layout staged = {
    "CREATE TABLE t " COLUMNS,
    "CREATE TABLE staging.t " COLUMNS "; INSERT INTO staging.t SELECT * FROM t2;"
    "CREATE TABLE staging.rates AS SELECT * FROM rates2;"
    "CREATE VIEW staging.w AS SELECT * FROM staging.t;"
    "CREATE VIEW staging.ww AS SELECT *, 0 AS rate FROM staging.t;" POSTGRES_RATE(
        "staging.rate", "LANGUAGE sql AS 'SELECT -x'")};

typedef struct {
    const char *families;
    const char *name;
    unsigned needs;
    unsigned excludes; /* what would make the server refuse the change */
    const table_layout *layout;
    const char *steps; /* separated by line ends */
} change;

static const change changes[] = {
    {"PS", "swap tables", TABLE, 0, &plain, SWAP("t", "t2") "\n" SWAP("t", "t2")},
    {"MY", "swap tables", TABLE, 0, &plain, RENAME("t", "t2") "\n" RENAME("t", "t2")},
    {"PS", "swap rates", RATES, 0, &plain, SWAP("rates", "rates2") "\n" SWAP("rates", "rates2")},
    {"MY", "swap rates", RATES, 0, &plain,
     RENAME("rates", "rates2") "\n" RENAME("rates", "rates2")},
    {"PMYS", "replace the table", TABLE, VIEWS, &plain,
     "DROP TABLE t\nCREATE TABLE t (id int, v int, r int, s varchar(20))\nINSERT INTO t SELECT * "
     "FROM t2"},
    {"PMY", "truncate and reload", TABLE, 0, &plain, "TRUNCATE t\nINSERT INTO t SELECT * FROM t2"},
    {"P", "reload at once", TABLE, 0, &plain, "TRUNCATE t; INSERT INTO t SELECT * FROM t2"},
    {"PMY", "truncate and reload rates", RATES, 0, &plain,
     "TRUNCATE rates\nINSERT INTO rates SELECT * FROM rates2"},
    {"P", "reload rates at once", RATES, 0, &plain,
     "TRUNCATE rates; INSERT INTO rates SELECT * FROM rates2"},
    {"P", "rewrite", TABLE, 0, &plain, "VACUUM FULL t\nCLUSTER t USING t_pkey"},
    {"MY", "rewrite", TABLE, 0, &plain,
     "ALTER TABLE t FORCE\nALTER TABLE t ENGINE = InnoDB, ALGORITHM = COPY"},
    {"S", "rewrite", TABLE, 0, &plain, "VACUUM"},
    {"P", "change a type", TABLE, VIEWS, &plain,
     "ALTER TABLE t ALTER v TYPE numeric(9,1) USING v / 2.0\nALTER TABLE t ALTER v TYPE int"},
    {"MY", "change a type", TABLE, 0, &plain,
     "ALTER TABLE t MODIFY id varchar(9) NOT NULL\nALTER TABLE t MODIFY id int NOT NULL"},
    {"P", "drop the key", TABLE, 0, &plain,
     "ALTER TABLE t DROP CONSTRAINT t_pkey, ALTER id DROP NOT NULL\nINSERT INTO t SELECT "
     "nullif(id, 3), r, v, s FROM t2"},
    {"MY", "drop the key", TABLE, 0, &plain,
     "ALTER TABLE t DROP PRIMARY KEY, MODIFY id int NULL\nINSERT INTO t SELECT nullif(id, 3), r, "
     "v, s FROM t2"},
    {"PMYS", "add a column", TABLE, 0, &plain,
     "ALTER TABLE t ADD c int DEFAULT 5\nALTER TABLE t DROP c"},
    {"S", "swap columns", TABLE, VIEWS, &plain, SWAP_COLUMNS "\n" SWAP_COLUMNS},
    {"P", "swap columns", TABLE, 0, &plain, SWAP_COLUMNS "\n" SWAP_COLUMNS},
    {"MY", "swap columns", TABLE, 0, &plain,
     "ALTER TABLE t CHANGE r v int, CHANGE v r int\nALTER TABLE t CHANGE r v int, CHANGE v r int"},
    {"PMY", "replace a view", VIEWS, 0, &plain,
     "CREATE OR REPLACE " OTHER_VIEW "\nCREATE OR REPLACE " VIEW},
    {"S", "replace a view", VIEWS, 0, &plain,
     "DROP VIEW w; CREATE " OTHER_VIEW "\nDROP VIEW w; CREATE " VIEW},
    {"P", "replace a function", FUNCTION, 0, &plain,
     POSTGRES_RATE("rate", "LANGUAGE plpgsql AS 'BEGIN RETURN -x; END'") "\n" POSTGRES_RATE(
         "rate", READ_RATE)},
    {"MY", "replace a function", FUNCTION, 0, &plain,
     "DROP FUNCTION rate\n" MYSQL_RATE("DETERMINISTIC RETURN -x")},
    {"P", "shadow a function", FUNCTION, 0, &plain,
     POSTGRES_RATE("front.rate", "LANGUAGE sql AS 'SELECT -x'") "\nDROP FUNCTION front.rate(int)"},
    {"P", "shadow an operator", TABLE, 0, &plain,
     "CREATE OPERATOR front.< (leftarg = int, rightarg = int, procedure = int4gt);"
     "CREATE OPERATOR front.= (leftarg = int, rightarg = int, procedure = int4ne)\n"
     "DROP OPERATOR front.< (int, int), front.= (int, int)"},
    {"P", "shadow the table", TABLE, 0, &plain,
     "CREATE TABLE front.t AS SELECT * FROM t2\nDROP TABLE front.t"},
    {"P", "shadow rates", RATES, 0, &plain,
     "CREATE TABLE front.rates AS SELECT * FROM rates2\nDROP TABLE front.rates"},
    {"P", "swap schemas", TABLE, 0, &staged, SWAP_SCHEMAS "\n" SWAP_SCHEMAS},
    {"P", "move the table", TABLE, 0, &staged,
     "ALTER TABLE staging.t SET SCHEMA front\nALTER TABLE front.t SET SCHEMA staging"},
    {"P", "gain a first child", TABLE, 0, &plain,
     "ALTER TABLE t2 INHERIT t\nALTER TABLE t2 NO INHERIT t"},
    {"P", "gain a child", TABLE, 0, &inherited,
     "ALTER TABLE t2 INHERIT t\nALTER TABLE t2 NO INHERIT t"},
    {"P", "gain a grandchild", TABLE, 0, &inherited,
     "ALTER TABLE t2 INHERIT kid\nALTER TABLE t2 NO INHERIT kid"},
    {"P", "lose a child", TABLE, 0, &inherited,
     "ALTER TABLE kid NO INHERIT t\nALTER TABLE kid INHERIT t"},
    {"P", "move a partition over", TABLE, 0, &postgres_parts,
     "ALTER TABLE parent DETACH PARTITION late;"
     "ALTER TABLE t ATTACH PARTITION late FOR VALUES FROM (1000) TO (2000)\n"
     "ALTER TABLE t DETACH PARTITION late"},
    {"P", "detach a partition", TABLE, 0, &postgres_parts,
     "ALTER TABLE t DETACH PARTITION low\nALTER TABLE t ATTACH PARTITION low FOR VALUES FROM (0) "
     "TO (100)"},
    {"P", "reload a partition", TABLE, 0, &postgres_parts,
     "TRUNCATE low; INSERT INTO low SELECT * FROM t2 WHERE id < 100"},
    {"MY", "exchange a partition", TABLE, 0, &mysql_parts,
     "ALTER TABLE t EXCHANGE PARTITION low WITH TABLE t2\nALTER TABLE t EXCHANGE PARTITION low "
     "WITH TABLE t2"},
    {"MY", "reload a partition", TABLE, 0, &mysql_parts,
     "ALTER TABLE t TRUNCATE PARTITION low\nREPLACE INTO t SELECT * FROM t2"},
    {"P", "swap labels", TABLE, 0, &labelled, SWAP_LABELS "\n" SWAP_LABELS},
};

/* The schema front comes first in the search path, and is empty until a change shadows a name. */
static const char *clearing(const test_db *db)
{
    if (db->family == TEST_POSTGRES)
        return test_format("DROP SCHEMA IF EXISTS front, live, staging CASCADE;"
                           "CREATE SCHEMA front; CREATE SCHEMA live; CREATE SCHEMA staging;"
                           "ALTER DATABASE %s SET search_path = front, live, pg_catalog;"
                           "SET search_path = live;",
                           db->name);
    return test_format("DROP VIEW IF EXISTS ww; DROP VIEW IF EXISTS w; DROP TABLE IF EXISTS t;"
                       "DROP TABLE IF EXISTS t2; DROP TABLE IF EXISTS rates;"
                       "DROP TABLE IF EXISTS rates2;%s",
                       pick(db, NULL, "DROP FUNCTION IF EXISTS rate;", ""));
}

static const char *setup_for(const test_db *db, const table_layout *tables, unsigned uses)
{
    const char *script = test_format("%s %s; CREATE TABLE t2 " COLUMNS ";"
                                     "INSERT INTO t SELECT 2 * g, g %% 10, g, 'old' FROM %s;"
                                     "INSERT INTO t2 SELECT id + 1, 9 - r, -v, 'new' FROM t;",
                                     clearing(db), tables->create, test_series(db, 120));
    script = joined(script, "",
                    "CREATE TABLE rates (code int PRIMARY KEY, rate int);"
                    "CREATE TABLE rates2 (code int PRIMARY KEY, rate int);"
                    "INSERT INTO rates SELECT r, 100 + r FROM t WHERE v <= 10;"
                    "INSERT INTO rates2 SELECT code, -rate FROM rates;");
    if (*tables->finish)
        script = test_format("%s %s;", script, tables->finish);
    if (uses & VIEWS)
        script = joined(script, " ",
                        "CREATE " VIEW "; CREATE VIEW ww AS "
                        "SELECT id, r, v, s, rate FROM w LEFT JOIN rates ON code = r;");
    if (uses & FUNCTION)
        script = joined(
            script, " ",
            pick(db, POSTGRES_RATE("rate", READ_RATE) ";",
                 MYSQL_RATE("READS SQL DATA RETURN (SELECT rate FROM rates WHERE code = x);"),
                 NULL));
    return joined(script, "", pick(db, "SET search_path = front, live, pg_catalog", "", ""));
}

static bool fits(const test_db *db, const source_form *read, const change *made)
{
    return is_among(db, read->families) && (read->uses & made->needs) &&
           !(read->uses & made->excludes);
}

scenario random_scenario(const test_db *db, test_random *random)
{
    const change *made = NULL;
    do
        made = &changes[below(random, TEST_COUNT(changes))];
    while (!is_among(db, made->families));
    const source_form *read = NULL;
    do
        read = &sources[below(random, TEST_COUNT(sources))];
    while (!fits(db, read, made));

    scenario result = {.name = made->name,
                       .setup = setup_for(db, made->layout, read->uses),
                       .option = read->option,
                       .source = read->text,
                       .unsplit = strcmp(read->option, "table") == 0
                                      ? test_format("SELECT * FROM %s", read->text)
                                      : read->text};
    char *rest = test_format("%s", made->steps);
    for (size_t i = 0; rest; i++) {
        const char *step = strsep(&rest, "\n");
        const bool needs_transaction = db->family == TEST_SQLITE && strchr(step, ';');
        result.steps[i] =
            needs_transaction ? test_format("BEGIN IMMEDIATE; %s; COMMIT", step) : step;
    }
    return result;
}

const char *random_write(test_random *random)
{
    return ONE_OF(random, "UPDATE t SET v = v + 1", "UPDATE t SET r = (r + 3) % 10",
                  "UPDATE t SET id = id + 500 WHERE id < 40", "DELETE FROM t WHERE id % 10 = 4",
                  "UPDATE rates SET rate = rate + 1",
                  "INSERT INTO t (id, r, v) SELECT 999 - id, r, v FROM t WHERE id < 60");
}

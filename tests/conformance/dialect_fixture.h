/* Connections at the level of a dialect, below the planner. */
#ifndef TEST_DIALECT_FIXTURE_H
#define TEST_DIALECT_FIXTURE_H

#include "conformance/driver_fixture.h"
#include "conformance/split_run.h"
#include "db/dialects/dialect.h"

typedef struct {
    test_driver_fixture fixture; /* its connection is the connection's */
    sp_connection *connection;
    const sp_dialect *dialect;
    sp_arena arena;
} test_dialect_fixture;

/* Opens the connection on a fixture that is connected. */
void dialect_start(test_dialect_fixture *self);

/* Options are names and values in a TEST_LIST. */
test_dialect_fixture dialect_open_with(const char *const *options);
#define dialect_open(...) dialect_open_with(TEST_LIST("connect", __VA_ARGS__))
void dialect_close(test_dialect_fixture *self);

#define assert_done(self, status) assert_ok(&(self)->fixture, status)

/* Starts a plain transaction. */
void dialect_begin(test_dialect_fixture *self);
void dialect_run(test_dialect_fixture *self, const char *sql);
double dialect_number(test_dialect_fixture *self, const char *sql);

/* NULL if there is none. */
const sp_table *dialect_table(test_dialect_fixture *self, const char *name);

/* One expression of a source as the planner reads it: a key part, and each row's value. */
typedef struct {
    sp_key_part part;
    splitplan_value *values; /* decoded, each with its type */
    size_t count;
} test_column;

/* `rest` follows FROM. With `as_key`, the expression is adapted first. */
test_column dialect_read(test_dialect_fixture *self, const char *expression, const char *rest,
                         bool as_key);

const char *dialect_literal(const test_dialect_fixture *self, const sp_key_part *part,
                            const splitplan_value *value);

/* Makes a user with no grants, and returns its name. */
const char *create_user(const test_db *db);
void drop_user(const test_db *db, const char *user);
const char *url_of_user(const test_db *db, const char *user);

bool is_mysql(const test_db *db);

#endif

/* The table that the jobs of this folder read, the user who reads it and those who write it. */
#ifndef TEST_SOURCE_H
#define TEST_SOURCE_H

#include "faults/fault_helpers.h"

#define SOURCE_BACKENDS "postgres-libpq mariadb-native mysql-native sqlite-native"

/* The type of the column `at`. Only an instant has a zone, and SQLite has no such type. */
typedef enum {
    TIME_FRACTIONS,
    TIME_SECONDS,
    TIME_DATE,
    TIME_INSTANT
} time_kind;

typedef enum {
    GRANT_SELECT,
    GRANT_MONITORING /* also what reveals other users' open transactions */
} source_grants;

typedef struct {
    const test_db *db;
    time_kind kind;
    const char *user; /* NULL on SQLite */
    const char *url;  /* for splitplan, as that user */
    test_connection *connections[8];
    size_t connection_count;
} source;

/* A cmocka test whose state is a source in the group's test_db. */
#define source_test(function) \
    cmocka_unit_test_setup_teardown(function, source_set_up, source_tear_down)
int source_set_up(void **state);
int source_tear_down(void **state);

/*
 * Makes the table events (id, version, writer, note, at), with the rows 1 to 3 from the first
 * three days of 2020. The server chooses each id.
 */
void source_create_table(source *self, time_kind kind);

/* Makes the table anew, and a user who may read it. */
void source_reset(source *self, time_kind kind, source_grants grants);

/* A superuser's connection that lasts until the source is reset or torn down. */
test_connection *source_connect(source *self);

/* Such a connection, in a transaction that has read the table and holds a snapshot. */
test_connection *source_begin_reading(source *self);

/* One whose transaction has added a row. Except on SQLite, a later row has been committed since. */
test_connection *source_begin_overtaken(source *self);

/* SQL for the server's time plus some minutes. A time with no zone is in UTC. */
const char *source_time(const source *self, int minutes);

/* Adds a row through this connection. `at` is SQL. */
void source_insert(test_connection *connection, const char *at);

/* Adds and commits a row with the server's time. */
void source_add_row(const source *self);

/* Adds and commits that many rows at once. `at` is SQL. */
void source_add_rows(const source *self, size_t count, const char *at);

/* Makes the next version of a row. `at` is SQL. */
void source_update(test_connection *connection, long long id, const char *at);

#endif

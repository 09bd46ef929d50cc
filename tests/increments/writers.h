/*
 * An application's connections, moved one statement at a time from the test's thread. Each writer
 * updates only its own rows, so none ever waits for another.
 */
#ifndef TEST_WRITERS_H
#define TEST_WRITERS_H

#include "source.h"

enum {
    WRITER_COUNT = 4
};

typedef struct {
    test_connection *connection;
    bool is_open;         /* it has started a piece of work */
    bool has_begun;       /* the server knows of it, which SQLite does only from the first write */
    double opened_at;     /* by sp_now() */
    const char *early_id; /* SQL for values that it took before writing, or NULL */
    const char *early_time;
} writer;

typedef struct {
    source *source;
    test_random *random;
    bool updates;   /* rows are changed as well as added */
    double overlap; /* if above 0, no transaction that commits comes near to lasting this long */

    int offset_minutes; /* from UTC, of the clock in a column that has no zone */
    writer all[WRITER_COUNT];
    unsigned writes;
    unsigned commits;
    unsigned rollbacks;
} writers;

/* Completes writers that have their first four fields. */
void writers_connect(writers *self);

/* One of the writers takes its next step: it begins, reads, writes, commits or rolls back. */
void writers_step(writers *self);

/* Commits the transactions that could otherwise come near the overlap. */
void writers_commit_old(writers *self);

void writers_commit_all(writers *self);

/* True one time in `count`. */
bool one_in(test_random *random, unsigned count);

/* An offset from UTC, such as "+09:00". */
const char *random_zone(test_random *random);

#endif

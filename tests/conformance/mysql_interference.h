/* Runs on MariaDB and MySQL in which another session acts at a chosen moment. */
#ifndef TEST_MYSQL_INTERFERENCE_H
#define TEST_MYSQL_INTERFERENCE_H

#include "conformance/running.h"

typedef struct {
    const test_db *db;
    const char *script; /* what the other session runs, once */
    const char *before; /* the start of the statement that it comes before; NULL for a bulk read */
    size_t skipped;     /* how many such statements go first */
    enum {
        LOCKS_WORK,
        LOCKS_REFUSED,
        LOCKS_IGNORED /* as by a server that only speaks like MySQL */
    } locks;

    /* The results. */
    bool has_acted;
    bool was_kept_out; /* the script failed */
    const char *target;
} test_interference;

/* The other session gives up on a lock after a second. */
test_outcome test_interfere(test_interference *interference, const char *const *options);

#endif

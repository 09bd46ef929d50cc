/* A PostgreSQL primary and its hot standby, one pair for each program. */
#ifndef TEST_STANDBY_H
#define TEST_STANDBY_H

#include "source.h"

/* Runs a group of tests whose test_db is the primary. It counts as the backend postgres-libpq. */
#define STANDBY_RUN(tests) TEST_RUN_ON_BACKENDS(tests, "postgres-libpq", standby_set_up)

/* The group set-up that starts both servers. They stop when the program ends. */
int standby_set_up(void **state);

const test_db *standby_db(void);

/* The URL with which the source's user reads from the standby. */
const char *standby_url(const source *from);

void standby_pause(void);

/* Resumes replay, and waits until the standby has all that the primary has committed. */
void standby_catch_up(void);

/* Makes the standby a primary, for good. */
void standby_promote(void);

#endif

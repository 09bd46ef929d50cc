/* What the tests of this folder share. */
#ifndef TEST_FAULT_HELPERS_H
#define TEST_FAULT_HELPERS_H

#include "conformance/checking_sink.h"
#include "tcp_proxy.h"

/* The database's URL, with another port or user. */
const char *test_url_at(const test_db *db, unsigned port);
const char *test_url_as(const test_db *db, const char *user);

/* SPLITPLAN_TEST_FAULT_RUNS, or else `usual`. */
unsigned test_fault_runs(unsigned usual);

/* Seeded by SPLITPLAN_TEST_SEED, or else always the same. */
test_random test_fault_random(void);

/* A new target that holds an extract of the payments "few". */
const char *test_occupied_target(const test_db *db);

/* Waits until the query's number is not 0. */
void test_await_sql(test_connection *connection, const char *query);

void test_sleep(double seconds);

#endif

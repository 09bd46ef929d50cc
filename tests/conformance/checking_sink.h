/* A sink that collects rows, notes every breach of its contract, and can be made to fail. */
#ifndef TEST_CHECKING_SINK_H
#define TEST_CHECKING_SINK_H

#include "running.h"

#include <stdatomic.h>

enum {
    TEST_MOST_SPLITS = 64
};

/* Zero-initialise it, and set what is wanted of the first three. */
typedef struct {
    size_t failing_call;      /* from 1 */
    splitplan_cancel *cancel; /* is cancelled at that call, in place of failing it */
    bool cannot_drop;

    splitplan_sink sink;
    pthread_mutex_t lock;
    test_rows rows; /* those that were kept */
    atomic_bool ended[TEST_MOST_SPLITS];
    atomic_size_t unsettled[TEST_MOST_SPLITS]; /* rows that are neither kept nor dropped */
    atomic_size_t calls;
    atomic_int open_writers;
    const char *_Atomic breach;
} test_collector;

const splitplan_sink *test_collect_into(test_collector *collector);

/* Checks the contract and, unless `expected` is NULL, the rows. Frees them. */
void assert_collected(test_collector *collector, const test_rows *expected);

#endif

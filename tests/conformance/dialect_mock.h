/* A driver that stands for a server which cannot be had: it records SQL, and answers by rote. */
#ifndef TEST_DIALECT_MOCK_H
#define TEST_DIALECT_MOCK_H

#include "base/buffer.h"

#include <splitplan/driver.h>

#include <pthread.h>

typedef struct {
    const char *pattern; /* the first answer whose pattern a statement holds is the one */
    const char *rows;    /* "a,b;c,d", in which an empty value is NULL; NULL to refuse */
} test_answer;

typedef struct {
    const char *product;
    const test_answer *answers; /* ends in one with no pattern; other statements give no rows */
    const splitplan_column *columns;
    size_t column_count;

    splitplan_driver driver; /* serves "mock:" */
    pthread_mutex_t lock;
    sp_buffer statements; /* each ends in a NUL */
} test_mock;

/* Completes a mock that has its first four fields. */
void mock_start(test_mock *mock);

/* The place among all statements of the first that holds `part`, from 1; 0 if none does. */
size_t mock_saw(const test_mock *mock, const char *part);

/* Fails unless sqlglot parses every statement in this dialect of its own. Frees the mock. */
void mock_finish(test_mock *mock, const char *dialect);

#endif

/* An incremental job: `splitplan run` with one state file and one target, again and again. */
#ifndef TEST_JOB_H
#define TEST_JOB_H

#include "source.h"
#include "sqoop/imports.h"

/* A run that takes longer than this may be waiting for a writer. */
enum {
    JOB_WAITING_SECONDS = 2
};

typedef enum {
    APPEND_BY_ID,
    APPEND_BY_TIME,
    MODIFIED_APPEND,
    MODIFIED_MERGE,
    JOB_MODE_COUNT
} job_mode;

/* A test may change any field between runs. */
typedef struct {
    const source *source;
    job_mode mode;
    const char *url;
    const char *query;          /* read in place of the table, or NULL */
    const char *const *options; /* further arguments, or NULL */
    const char *zone;           /* of the process and its session, such as "+09:00", or NULL */
    const char *state;
    const char *target;
} job;

job job_new(const source *from, job_mode mode);

/* The arguments that choose the mode, which `import` takes too. */
const char *const *job_mode_arguments(job_mode mode);

test_process *job_start(const job *self);

/* Whether the process ends within this time. */
bool job_ends_within(const test_process *process, double seconds);

/* Waits for the end. A run that stalls is killed, and fails the test. */
test_result job_finish(test_process *process);

/* Makes one run, with any outcome. */
test_result job_try(const job *self);

/* Makes one run, which must succeed. */
test_result job_run(const job *self);

/* Commits the writer once the run has ended, or earlier if the run seems to wait for that. */
test_result job_finish_then_commit(test_process *process, test_connection *writer);

/* A text member of the state file, or "" if it has none. */
const char *job_state_text(const job *self, const char *name);

/* The state file and the target's files, for telling whether either has changed. */
const char *job_fingerprint(const job *self);

/*
 * NULL if the target holds the rows of the query, and otherwise an account. Under MODIFIED_APPEND
 * it may also hold each earlier version of a row, once.
 */
const char *job_difference(const job *self, const char *query);

/* After two more runs, the target holds the rows of the query, or all events. */
void assert_converges_on(const job *self, const char *query);
void assert_converges(const job *self);

#endif

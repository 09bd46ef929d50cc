/*
 * A thread that makes calls which can neither be interrupted nor given a time limit, so that the
 * caller can stop waiting for them. A call that was given up runs on, detached, and then cleans up
 * by itself. A call must therefore touch nothing but its `state`.
 */
#ifndef SP_DB_DRIVERS_BLOCKING_CALL_H
#define SP_DB_DRIVERS_BLOCKING_CALL_H

#include "base/hooks.h"

#define SP_WAIT_FOR_EVER 1000000000U /* in seconds */

typedef struct sp_blocking_thread sp_blocking_thread;
typedef splitplan_status sp_blocking_call(void *state, splitplan_error *error);

/* Starts the thread, which takes `state` and ends with `release`. A failure releases it at once. */
splitplan_status sp_blocking_start(void *state, void (*release)(void *state),
                                   sp_blocking_thread **thread, splitplan_error *error);

/*
 * Makes a call, and waits up to `seconds` (0 for ever) or until `cancel`, which may be NULL, is
 * cancelled. Once a wait has been given up, the state is the thread's, and only the end may follow.
 */
splitplan_status sp_blocking_run(sp_blocking_thread *thread, sp_blocking_call *call,
                                 unsigned seconds, splitplan_cancel *cancel,
                                 splitplan_error *error);

/* From any thread: makes the wait in progress, and every later one, fail as cancelled. */
void sp_blocking_cancel(void *thread);

/* Has the state released. Waits up to `seconds` for that, and then detaches the thread. */
void sp_blocking_end(sp_blocking_thread *thread, unsigned seconds);

/* Runs one function that frees its own state, and waits for it up to `seconds`. */
void sp_run_detached(void (*function)(void *state), void *state, unsigned seconds);

#endif

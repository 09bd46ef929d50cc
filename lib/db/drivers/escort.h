/*
 * A thread that makes calls which can neither be interrupted nor given a time limit, so that the
 * caller can stop waiting for them. A call that was given up runs on, and then cleans up by itself.
 * The jobs must therefore touch nothing but their `state`.
 */
#ifndef SP_DB_DRIVERS_ESCORT_H
#define SP_DB_DRIVERS_ESCORT_H

#include "base/cancel.h"

#define SP_ESCORT_PATIENT 1000000000U

typedef struct sp_escort sp_escort;
typedef void (*sp_escort_job)(void *state);

/* Takes `state`, even on failure. `release` is its last job. */
splitplan_status sp_escort_start(void *state, sp_escort_job release, sp_escort **escort,
                                 splitplan_error *error);

/*
 * Runs a job, and waits for it up to `seconds` (0 for ever), or until `cancel` (which may be NULL)
 * is thrown. After a failure the caller must not touch the state again, and later jobs are not run.
 */
splitplan_status sp_escort_run(sp_escort *escort, sp_escort_job job, unsigned seconds,
                               splitplan_cancel *cancel, splitplan_error *error);

/* From any thread: makes the wait in progress, and every later one, fail as cancelled. */
void sp_escort_abandon(sp_escort *escort);

/* Has the state released, and waits for that up to `seconds`; SP_ESCORT_PATIENT never gives up. */
void sp_escort_end(sp_escort *escort, unsigned seconds);

/* A single job that is worth `seconds` of waiting, and that frees its own state. */
void sp_escort_errand(sp_escort_job job, void *state, unsigned seconds);

#endif

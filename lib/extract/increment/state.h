/*
 * The file that "state" names. Before data moves into place, the file notes the run as pending;
 * afterwards it takes the new last value. A run that finds one pending settles it first, so a crash
 * in between neither doubles nor loses rows.
 */
#ifndef SP_EXTRACT_STATE_H
#define SP_EXTRACT_STATE_H

#include "targets/publisher.h"

typedef struct sp_state {
    const sp_config *config;
    sp_arena *arena;
    const char *table; /* NULL for a query */
    const char *column;
    const char *last_value;    /* NULL before the first run */
    const char *pending_value; /* the last value of the run that is pending, or NULL */
    sp_pending_run pending;
    bool is_locked;
    int lock;
} sp_state;

/* Keeps other runs out until sp_state_close. */
splitplan_status sp_state_lock(sp_state *state, splitplan_error *error);

/* A missing file is an empty state. Another job's file is refused. */
splitplan_status sp_state_read(sp_state *state, splitplan_error *error);

/* All or nothing, and synced. */
splitplan_status sp_state_write(const sp_state *state, splitplan_error *error);

void sp_state_close(sp_state *state);

#endif

/* Which rows are new since an incremental run's last value. */
#ifndef SP_EXTRACT_WINDOW_H
#define SP_EXTRACT_WINDOW_H

#include "config/config.h"

typedef struct sp_window {
    const char *condition;  /* SQL, to add to "where" */
    const char *last_value; /* the next run's; NULL if there has never been a row */
    bool is_empty;
} sp_window;

/* Whether "incremental" is append. */
bool sp_window_appends(const sp_config *config);

/* Checks the incremental options, without touching anything. */
splitplan_status sp_window_check(const sp_config *config, splitplan_error *error);

/*
 * The window after `last_value`, which may be NULL. With `settle`, it returns only once the
 * transactions that could still add rows inside the window have ended.
 */
splitplan_status sp_window_find(const sp_config *config, sp_arena *arena, const char *last_value,
                                bool settle, sp_window *window, splitplan_error *error);

#endif

/* Watching a splitplan_cancel. Every function accepts a NULL token, which is never cancelled. */
#ifndef SP_BASE_CANCEL_H
#define SP_BASE_CANCEL_H

#include "base/error.h"

#include <splitplan/cancel.h>

typedef struct sp_watcher {
    void (*notify)(void *context); /* runs on the cancelling thread, under the token's lock */
    void *context;
    struct sp_watcher *next;
} sp_watcher;

/* The watcher stays where it is until it is removed. It misses a request that came before. */
void sp_cancel_watch(splitplan_cancel *cancel, sp_watcher *watcher);
void sp_cancel_unwatch(splitplan_cancel *cancel, sp_watcher *watcher);

bool sp_cancel_requested(const splitplan_cancel *cancel);

#define sp_cancelled(error) sp_fail((error), SPLITPLAN_ERROR_CANCELLED, "cancelled")

#endif

/* What a host gives a call so that it can watch and stop it. */
#ifndef SP_BASE_HOOKS_H
#define SP_BASE_HOOKS_H

#include "base/error.h"

#include <splitplan/cancel.h>
#include <splitplan/options.h>

/* Any member may be NULL. */
typedef struct sp_hooks {
    splitplan_log_fn log;
    void *log_context;
    splitplan_progress_fn progress;
    void *progress_context;
    splitplan_cancel *cancel;
} sp_hooks;

void sp_log(const sp_hooks *hooks, splitplan_log_level level, const char *format, ...)
    SP_PRINTF(3, 4);

#define sp_log_debug(hooks, ...) sp_log((hooks), SPLITPLAN_LOG_DEBUG, __VA_ARGS__)
#define sp_log_info(hooks, ...) sp_log((hooks), SPLITPLAN_LOG_INFO, __VA_ARGS__)
#define sp_log_warning(hooks, ...) sp_log((hooks), SPLITPLAN_LOG_WARNING, __VA_ARGS__)

/* Hears of a cancellation. The functions below take a NULL token as one that is never cancelled. */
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

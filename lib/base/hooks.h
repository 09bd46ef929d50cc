/* What a host gives a call so that it can watch and stop it. */
#ifndef SP_BASE_HOOKS_H
#define SP_BASE_HOOKS_H

#include "base/error.h"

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

#endif

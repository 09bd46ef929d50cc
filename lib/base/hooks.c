#include "base/hooks.h"

#include "base/buffer.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

void sp_log(const sp_hooks *hooks, splitplan_log_level level, const char *format, ...)
{
    if (!hooks->log)
        return;
    sp_buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    sp_buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    if (!message.failed)
        hooks->log(hooks->log_context, level, sp_buffer_text(&message));
    sp_buffer_free(&message);
}

struct splitplan_cancel {
    atomic_bool requested;
    pthread_mutex_t lock;
    sp_watcher *watchers;
};

splitplan_status splitplan_cancel_new(splitplan_cancel **cancel, splitplan_error *error)
{
    SP_ALLOW_NULL(error);
    *cancel = calloc(1, sizeof **cancel);
    if (!*cancel)
        return sp_out_of_memory(error);
    pthread_mutex_init(&(*cancel)->lock, NULL);
    return SPLITPLAN_OK;
}

void splitplan_cancel_free(splitplan_cancel *cancel)
{
    if (cancel)
        pthread_mutex_destroy(&cancel->lock);
    free(cancel);
}

void splitplan_cancel_request(splitplan_cancel *cancel)
{
    if (atomic_exchange(&cancel->requested, true))
        return;
    pthread_mutex_lock(&cancel->lock);
    for (sp_watcher *watcher = cancel->watchers; watcher; watcher = watcher->next)
        watcher->notify(watcher->context);
    pthread_mutex_unlock(&cancel->lock);
}

void sp_cancel_watch(splitplan_cancel *cancel, sp_watcher *watcher)
{
    if (!cancel)
        return;
    pthread_mutex_lock(&cancel->lock);
    watcher->next = cancel->watchers;
    cancel->watchers = watcher;
    pthread_mutex_unlock(&cancel->lock);
}

void sp_cancel_unwatch(splitplan_cancel *cancel, sp_watcher *watcher)
{
    if (!cancel)
        return;
    pthread_mutex_lock(&cancel->lock);
    for (sp_watcher **link = &cancel->watchers; *link; link = &(*link)->next) {
        if (*link == watcher) {
            *link = watcher->next;
            break;
        }
    }
    pthread_mutex_unlock(&cancel->lock);
}

bool sp_cancel_requested(const splitplan_cancel *cancel)
{
    return cancel && atomic_load(&cancel->requested);
}

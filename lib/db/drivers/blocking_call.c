#include "db/drivers/blocking_call.h"

#include "base/thread.h"
#include "db/drivers/transport.h"

#include <stdlib.h>

struct sp_blocking_thread {
    pthread_t id;
    void *state;
    void (*release)(void *state);

    pthread_mutex_t lock;
    pthread_cond_t changed;
    sp_blocking_call *call;  /* until it has returned */
    splitplan_error outcome; /* of the last call that returned */
    bool cancelled;
    bool ending;
    bool released;
    bool detached; /* the owner has left, so the thread frees this */
};

static void destroy(sp_blocking_thread *self)
{
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static void *serve(void *argument)
{
    sp_blocking_thread *self = argument;
    pthread_mutex_lock(&self->lock);
    while (self->call || !self->ending) {
        sp_blocking_call *call = self->call;
        if (!call) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        pthread_mutex_unlock(&self->lock);
        self->outcome.status = call(self->state, &self->outcome);
        pthread_mutex_lock(&self->lock);
        self->call = NULL;
        pthread_cond_signal(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    self->release(self->state);

    pthread_mutex_lock(&self->lock);
    self->released = true;
    const bool detached = self->detached;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
    if (detached)
        destroy(self);
    return NULL;
}

splitplan_status sp_blocking_start(void *state, void (*release)(void *state),
                                   sp_blocking_thread **thread, splitplan_error *error)
{
    sp_blocking_thread *self = malloc(sizeof *self);
    if (self) {
        *self = (sp_blocking_thread){.state = state, .release = release};
        sp_cond_init(&self->changed);
        pthread_mutex_init(&self->lock, NULL);
        *thread = self;
        if (sp_thread_start(&self->id, serve, self))
            return SPLITPLAN_OK;
        destroy(self);
    }
    release(state);
    return sp_fail(error, SPLITPLAN_ERROR_MEMORY, "out of memory or threads");
}

splitplan_status sp_blocking_run(sp_blocking_thread *thread, sp_blocking_call *call,
                                 unsigned seconds, splitplan_cancel *cancel, splitplan_error *error)
{
    const double deadline = sp_now() + (seconds > 0 ? seconds : SP_WAIT_FOR_EVER);
    sp_watcher watcher = {.notify = sp_blocking_cancel, .context = thread};
    sp_cancel_watch(cancel, &watcher);
    if (sp_cancel_requested(cancel))
        sp_blocking_cancel(thread);

    pthread_mutex_lock(&thread->lock);
    if (!thread->cancelled)
        thread->call = call;
    pthread_cond_signal(&thread->changed);
    while (thread->call && !thread->cancelled && sp_now() < deadline)
        sp_cond_wait_for(&thread->changed, &thread->lock, deadline - sp_now());
    const bool cancelled = thread->cancelled;
    const bool returned = !thread->call;
    pthread_mutex_unlock(&thread->lock);
    sp_cancel_unwatch(cancel, &watcher);

    if (cancelled || !returned)
        return cancelled ? sp_cancelled(error) : sp_fail_timeout(error, seconds);
    if (thread->outcome.status != SPLITPLAN_OK)
        *error = thread->outcome;
    return thread->outcome.status;
}

void sp_blocking_cancel(void *thread)
{
    sp_blocking_thread *self = thread;
    pthread_mutex_lock(&self->lock);
    self->cancelled = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

void sp_blocking_end(sp_blocking_thread *thread, unsigned seconds)
{
    const double deadline = sp_now() + seconds;
    const pthread_t id = thread->id;
    pthread_mutex_lock(&thread->lock);
    thread->ending = true;
    pthread_cond_signal(&thread->changed);
    while (!thread->released && sp_now() < deadline)
        sp_cond_wait_for(&thread->changed, &thread->lock, deadline - sp_now());
    const bool released = thread->released;
    thread->detached = !released;
    pthread_mutex_unlock(&thread->lock);

    if (released) {
        pthread_join(id, NULL);
        destroy(thread);
    } else {
        pthread_detach(id);
    }
}

void sp_run_detached(void (*function)(void *state), void *state, unsigned seconds)
{
    sp_blocking_thread *thread = NULL;
    splitplan_error ignored; /* without a thread, the function has been run here */
    if (sp_blocking_start(state, function, &thread, &ignored) == SPLITPLAN_OK)
        sp_blocking_end(thread, seconds);
}

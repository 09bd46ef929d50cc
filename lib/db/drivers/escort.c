#include "db/drivers/escort.h"

#include "db/drivers/transport.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

struct sp_escort {
    pthread_t thread;
    void *state;
    sp_escort_job release;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    sp_escort_job job; /* until it is done */
    bool abandoned;
    bool overdue;
    bool ending;
    bool released;
    bool detached; /* the owner has left, so the thread frees this */
};

static void destroy(sp_escort *escort)
{
    pthread_cond_destroy(&escort->changed);
    pthread_mutex_destroy(&escort->lock);
    free(escort);
}

/* With the lock held, which is let go meanwhile. */
static void perform(sp_escort *escort, sp_escort_job job)
{
    pthread_mutex_unlock(&escort->lock);
    job(escort->state);
    pthread_mutex_lock(&escort->lock);
    pthread_cond_signal(&escort->changed);
}

static void *serve(void *argument)
{
    sp_escort *escort = argument;
    pthread_mutex_lock(&escort->lock);
    while (escort->job || !escort->ending) {
        if (escort->job) {
            perform(escort, escort->job);
            escort->job = NULL;
        } else {
            pthread_cond_wait(&escort->changed, &escort->lock);
        }
    }
    perform(escort, escort->release);
    escort->released = true;
    const bool detached = escort->detached;
    pthread_mutex_unlock(&escort->lock);
    if (detached)
        destroy(escort);
    return NULL;
}

/* The thread takes no signals: they are the host's. NULL on failure. */
static sp_escort *create(void *state, sp_escort_job release)
{
    sp_escort *escort = malloc(sizeof *escort);
    if (!escort)
        return NULL;
    *escort = (sp_escort){.state = state, .release = release};
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&escort->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&escort->lock, NULL);

    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int failure = pthread_create(&escort->thread, NULL, serve, escort);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!failure)
        return escort;
    destroy(escort);
    return NULL;
}

splitplan_status sp_escort_start(void *state, sp_escort_job release, sp_escort **escort,
                                 splitplan_error *error)
{
    *escort = create(state, release);
    if (*escort)
        return SPLITPLAN_OK;
    release(state);
    return sp_fail(error, SPLITPLAN_ERROR_MEMORY, "out of memory or threads");
}

static struct timespec deadline_in(unsigned seconds)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += seconds;
    return deadline;
}

/* False once the deadline has passed. */
static bool wait_until(sp_escort *escort, const struct timespec *deadline)
{
    return pthread_cond_timedwait(&escort->changed, &escort->lock, deadline) == 0;
}

static void abandon_on_cancel(void *escort)
{
    sp_escort_abandon(escort);
}

static splitplan_status run(sp_escort *escort, sp_escort_job job, unsigned seconds,
                            splitplan_error *error)
{
    if (escort->overdue)
        return sp_spoilt(error);
    if (escort->abandoned)
        return sp_cancelled(error);
    const struct timespec deadline = deadline_in(seconds > 0 ? seconds : SP_ESCORT_PATIENT);
    escort->job = job;
    pthread_cond_signal(&escort->changed);
    for (bool in_time = true; in_time && escort->job && !escort->abandoned;)
        in_time = wait_until(escort, &deadline);
    if (escort->abandoned)
        return sp_cancelled(error);
    escort->overdue = escort->job != NULL;
    return escort->overdue ? sp_silent(error, seconds) : SPLITPLAN_OK;
}

splitplan_status sp_escort_run(sp_escort *escort, sp_escort_job job, unsigned seconds,
                               splitplan_cancel *cancel, splitplan_error *error)
{
    sp_watcher watcher = {.notify = abandon_on_cancel, .context = escort};
    sp_cancel_watch(cancel, &watcher);
    if (sp_cancel_requested(cancel))
        sp_escort_abandon(escort);
    pthread_mutex_lock(&escort->lock);
    const splitplan_status status = run(escort, job, seconds, error);
    pthread_mutex_unlock(&escort->lock);
    sp_cancel_unwatch(cancel, &watcher);
    return status;
}

void sp_escort_abandon(sp_escort *escort)
{
    pthread_mutex_lock(&escort->lock);
    escort->abandoned = true;
    pthread_cond_broadcast(&escort->changed);
    pthread_mutex_unlock(&escort->lock);
}

void sp_escort_end(sp_escort *escort, unsigned seconds)
{
    const struct timespec deadline = deadline_in(seconds);
    const pthread_t thread = escort->thread;
    pthread_mutex_lock(&escort->lock);
    escort->ending = true;
    pthread_cond_signal(&escort->changed);
    for (bool in_time = true; in_time && !escort->released;)
        in_time = wait_until(escort, &deadline);
    const bool released = escort->released;
    escort->detached = !released;
    pthread_mutex_unlock(&escort->lock);

    if (released) {
        pthread_join(thread, NULL);
        destroy(escort);
    } else {
        pthread_detach(thread);
    }
}

void sp_escort_errand(sp_escort_job job, void *state, unsigned seconds)
{
    sp_escort *escort = NULL;
    splitplan_error ignored; /* without a thread, the job has been run here */
    if (sp_escort_start(state, job, &escort, &ignored) == SPLITPLAN_OK)
        sp_escort_end(escort, seconds);
}

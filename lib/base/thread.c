#include "base/thread.h"

#include <signal.h>

bool sp_thread_start(pthread_t *thread, void *(*body)(void *), void *context)
{
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    /* A fault must still reach the host's crash handler. */
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    sigdelset(&blocked, SIGILL);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    const int failure = pthread_create(thread, NULL, body, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure == 0;
}

void sp_cond_init(pthread_cond_t *condition)
{
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

void sp_cond_wait_for(pthread_cond_t *condition, pthread_mutex_t *lock, double seconds)
{
    const double until = sp_now() + seconds;
    const time_t whole = (time_t)until;
    const struct timespec deadline = {whole, (long)((until - (double)whole) * 1e9)};
    (void)pthread_cond_timedwait(condition, lock, &deadline);
}

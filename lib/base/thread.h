/* Threads, and the clock by which they wait and measure time. */
#ifndef SP_BASE_THREAD_H
#define SP_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <time.h>

/* The monotonic clock, in seconds since some fixed moment. */
static inline double sp_now(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Starts a thread that blocks signals, so that a host's handlers never run on it. */
bool sp_thread_start(pthread_t *thread, void *(*body)(void *), void *context);

/* Makes a condition whose deadlines are on the clock of sp_now. */
void sp_cond_init(pthread_cond_t *condition);

/* Waits on such a condition until it is signalled, or for this long. */
void sp_cond_wait_for(pthread_cond_t *condition, pthread_mutex_t *lock, double seconds);

#endif

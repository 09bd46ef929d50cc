/* Starting threads, and waiting on them by the monotonic clock. */
#ifndef SP_BASE_THREAD_H
#define SP_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread that blocks signals, so that a host's handlers never run on it. */
bool sp_thread_start(pthread_t *thread, void *(*body)(void *), void *context);

/* Makes a condition whose deadlines are on the clock of sp_now. */
void sp_cond_init(pthread_cond_t *condition);

/* Waits on such a condition until it is signalled, or for this long. */
void sp_cond_wait_for(pthread_cond_t *condition, pthread_mutex_t *lock, double seconds);

#endif

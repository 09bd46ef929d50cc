#include "base/back_off.h"

#include "base/thread.h"

#include <math.h>
#include <time.h>

static const double first_pause_seconds = 0.125;
static const double longest_pause_seconds = 30;

splitplan_status sp_sleep(const splitplan_cancel *cancel, double seconds, splitplan_error *error)
{
    const struct timespec slice = {.tv_nsec = 5000000};
    const double until = sp_now() + seconds;
    while (!sp_cancel_requested(cancel) && sp_now() < until)
        (void)nanosleep(&slice, NULL);
    return sp_cancel_requested(cancel) ? sp_cancelled(error) : SPLITPLAN_OK;
}

splitplan_status sp_back_off(const splitplan_cancel *cancel, unsigned attempt,
                             splitplan_error *error)
{
    return sp_sleep(cancel, fmin(ldexp(first_pause_seconds, (int)attempt), longest_pause_seconds),
                    error);
}

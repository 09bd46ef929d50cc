/* Pauses that cancelling cuts short. */
#ifndef SP_BASE_BACK_OFF_H
#define SP_BASE_BACK_OFF_H

#include "base/hooks.h"

/* Fails only if cancelled. */
splitplan_status sp_sleep(const splitplan_cancel *cancel, double seconds, splitplan_error *error);

/* Sleeps before attempt 0, 1, 2..., each time twice as long. Fails only if cancelled. */
splitplan_status sp_back_off(const splitplan_cancel *cancel, unsigned attempt,
                             splitplan_error *error);

#endif

/* The pause before another attempt. */
#ifndef SP_BASE_BACK_OFF_H
#define SP_BASE_BACK_OFF_H

#include "base/hooks.h"

/* Sleeps before attempt 0, 1, 2..., each time twice as long. Fails only if cancelled. */
splitplan_status sp_back_off(const splitplan_cancel *cancel, unsigned attempt,
                             splitplan_error *error);

#endif

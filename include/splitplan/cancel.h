/* Stopping a call from another thread. */
#ifndef SPLITPLAN_CANCEL_H
#define SPLITPLAN_CANCEL_H

#include <splitplan/error.h>

SPLITPLAN_BEGIN_DECLS

/* A cancellation token, which is cancelled once and stays so. Calls watch it through
 * splitplan_options_set_cancel. */
typedef struct splitplan_cancel splitplan_cancel;

SPLITPLAN_API splitplan_status splitplan_cancel_new(splitplan_cancel **cancel,
                                                    splitplan_error *error);

/* No call may still be watching it. */
SPLITPLAN_API void splitplan_cancel_free(splitplan_cancel *cancel);

/*
 * Stops the watching calls' queries on the server. Those calls clean up and return
 * SPLITPLAN_ERROR_CANCELLED. Safe from any thread and from callbacks, but not in a signal handler.
 */
SPLITPLAN_API void splitplan_cancel_request(splitplan_cancel *cancel);

SPLITPLAN_END_DECLS

#endif

/* Filling in a splitplan_error. */
#ifndef SP_BASE_ERROR_H
#define SP_BASE_ERROR_H

#include <splitplan/error.h>

#define SP_PRINTF(format_index, first_argument) \
    __attribute__((format(printf, format_index, first_argument)))

#define SP_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the calling function if `call` fails. */
#define SP_TRY(call)                           \
    do {                                       \
        const splitplan_status tried = (call); \
        if (tried != SPLITPLAN_OK)             \
            return tried;                      \
    } while (0)

/* The first statement of a public function, whose caller may pass NULL for the error. */
#define SP_ALLOW_NULL(error)      \
    splitplan_error unseen_error; \
    (error) = (error) ? (error) : &unseen_error

void sp_error_format(splitplan_error *error, splitplan_status status, const char *format, ...)
    SP_PRINTF(3, 4);

/*
 * Sets the status and the message, clears the rest, and yields `status`. The arguments may refer to
 * the message that is being replaced. A macro, so that analysers see which status comes back.
 */
#define sp_fail(error, status, ...) \
    (sp_error_format((error), (status), __VA_ARGS__), (splitplan_status)(status))

/* Fails because of something that the user gave. */
#define sp_refuse(error, ...) sp_fail((error), SPLITPLAN_ERROR_USAGE, __VA_ARGS__)

#define sp_out_of_memory(error) sp_fail((error), SPLITPLAN_ERROR_MEMORY, "out of memory")

/* Adds a hint to a failure, and returns its status. */
splitplan_status sp_hint(splitplan_error *error, const char *format, ...) SP_PRINTF(2, 3);

/* Replaces only a failure's message, which the arguments may refer to. Returns its status. */
splitplan_status sp_error_reword(splitplan_error *error, const char *format, ...) SP_PRINTF(2, 3);

/* Puts "CONTEXT: " before a failure's message, and returns its status. */
splitplan_status sp_error_prefix(splitplan_error *error, const char *format, ...) SP_PRINTF(2, 3);

#endif

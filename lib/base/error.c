#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

splitplan_status splitplan_error_set(splitplan_error *error, splitplan_status status,
                                     const char *message)
{
    SP_ALLOW_NULL(error);
    return sp_fail(error, status, "%s", message);
}

splitplan_status splitplan_error_set_codes(splitplan_error *error, const char *sqlstate,
                                           int32_t native_code)
{
    (void)snprintf(error->sqlstate, sizeof error->sqlstate, "%s", sqlstate ? sqlstate : "");
    error->native_code = native_code;
    return error->status;
}

void sp_error_format(splitplan_error *error, splitplan_status status, const char *format, ...)
{
    splitplan_error failure = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(failure.message, sizeof failure.message, format, arguments);
    va_end(arguments);
    *error = failure;
}

splitplan_status sp_error_reword(splitplan_error *error, const char *format, ...)
{
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(error->message, message, strlen(message) + 1);
    return error->status;
}

splitplan_status sp_hint(splitplan_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->hint, sizeof error->hint, format, arguments);
    va_end(arguments);
    return error->status;
}

splitplan_status sp_error_prefix(splitplan_error *error, const char *format, ...)
{
    char context[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    return sp_error_reword(error, "%s: %s", context, error->message);
}

#include "base/hooks.h"

#include "base/buffer.h"

void sp_log(const sp_hooks *hooks, splitplan_log_level level, const char *format, ...)
{
    if (!hooks->log)
        return;
    sp_buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    sp_buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    if (!message.failed)
        hooks->log(hooks->log_context, level, sp_buffer_text(&message));
    sp_buffer_free(&message);
}

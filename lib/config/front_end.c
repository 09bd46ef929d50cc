/* What every front end needs, so that all of them behave alike. */
#include "base/text.h"
#include "base/text_file.h"
#include "config/options.h"

splitplan_status splitplan_options_read_password(splitplan_options *options, const char *path,
                                                 splitplan_error *error)
{
    SP_ALLOW_NULL(error);
    sp_arena arena = {0};
    char *text = NULL;
    splitplan_status status = sp_read_text_file(&arena, "password file", path, &text, error);
    if (status == SPLITPLAN_OK)
        status = sp_parse_password(&options->hooks, path, &text, error);
    if (status == SPLITPLAN_OK)
        status = splitplan_options_set(options, "password", text, error);
    sp_arena_free(&arena);
    return status;
}

const char *splitplan_nearest_name(const char *typed, const char *const *names, size_t count)
{
    sp_nearest nearest = {.typed = typed};
    for (size_t i = 0; i < count; i++)
        sp_nearest_offer(&nearest, names[i]);
    return nearest.best;
}

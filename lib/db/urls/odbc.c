#include "db/urls/odbc.h"

#include <string.h>

void sp_odbc_set(sp_odbc_target *target, const char *name, const char *value)
{
    sp_settings_set(&target->settings, name, sp_brace(target->arena, value, ""));
}

static const char *newest_driver(const sp_settings *installed, const char *word)
{
    const char *newest = "";
    for (size_t i = 0; i < installed->count; i++) {
        const char *name = installed->items[i].name;
        if (sp_mentions(name, word) && strcmp(name, newest) > 0)
            newest = name;
    }
    return *newest ? newest : NULL;
}

splitplan_status sp_odbc_set_driver(sp_odbc_target *target, const char *named, const char *wanted,
                                    const char *hint, splitplan_error *error)
{
    for (const char *word = wanted; !named && *word; word += strspn(word, "|")) {
        const size_t size = strcspn(word, "|");
        named = newest_driver(target->installed, sp_arena_bytes(target->arena, word, size));
        word += size;
    }
    SP_TRY(sp_arena_check(target->arena, error));
    if (named) {
        sp_settings_set(&target->settings, "Driver", sp_brace(target->arena, named, " "));
        return SPLITPLAN_OK;
    }
    (void)sp_refuse(error, "no ODBC driver for %.*s is installed", (int)strcspn(wanted, "|"),
                    wanted);
    return sp_hint(error, "%s; `odbcinst -q -d` lists the installed drivers", hint);
}

/* A short list of names and values, in order. Names match whatever their case. */
#ifndef SP_DB_URLS_SETTINGS_H
#define SP_DB_URLS_SETTINGS_H

#include "base/text.h"

enum {
    SP_MAX_SETTINGS = 200
};

typedef struct sp_setting {
    const char *name;
    const char *value;
} sp_setting;

/* Zero-initialise it. It keeps the pointers that it is given. */
typedef struct sp_settings {
    sp_setting items[SP_MAX_SETTINGS];
    size_t count;
    bool overflowed;
} sp_settings;

/* The value of the last setting that has one of the names "a|b|c", or NULL. */
const char *sp_settings_get(const sp_settings *settings, const char *names);

/* Likewise, but an empty value also gives NULL. */
const char *sp_settings_text(const sp_settings *settings, const char *names);

/* Sets a value, in place of any earlier one. A NULL value changes nothing. */
void sp_settings_set(sp_settings *settings, const char *name, const char *value);

/* Sets a value only if there is none yet. */
void sp_settings_default(sp_settings *settings, const char *name, const char *value);

/* Removes the settings that have one of the names "a|b|c". */
void sp_settings_remove(sp_settings *settings, const char *names);

splitplan_status sp_settings_check(const sp_settings *settings, splitplan_error *error);

/* Reads any "a=b;c={d;e}", as ODBC and some JDBC drivers write it. Values keep their braces. */
splitplan_status sp_settings_read(sp_settings *settings, sp_arena *arena, const char *text,
                                  splitplan_error *error);

/* Puts a value in braces if it needs them, or if it holds any of `special`. NULL stays NULL. */
const char *sp_brace(sp_arena *arena, const char *value, const char *special);

/* Takes a value out of any braces. */
const char *sp_unbrace(sp_arena *arena, const char *value);

/* The end of the value that starts with the brace at `open`, or NULL if it is never closed. */
const char *sp_past_braces(const char *open);

#endif

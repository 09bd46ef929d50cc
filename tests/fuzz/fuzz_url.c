/* Every translation of a URL; the first byte chooses the scheme. Nothing is connected to. */
#include "db/urls/odbc.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const starts[] = {
    "postgresql:",   "postgresql://",     "jdbc:postgresql://h/d?", "mysql://",
    "jdbc:mysql://", "jdbc:mariadb://h?", "jdbc:oracle:thin:",      "jdbc:oracle:thin:@",
    "odbc:",         "odbc:DSN=x;",       "jdbc:sqlserver://",      "jdbc:sqlite:"};

/* No value may turn into a setting of its own. */
static void check_reads_back(sp_arena *arena, const sp_settings *settings)
{
    sp_buffer text = {0};
    for (size_t i = 0; i < settings->count; i++)
        sp_buffer_printf(&text, "%s=%s;", settings->items[i].name, settings->items[i].value);
    sp_settings again = {0};
    splitplan_error error;
    if (sp_settings_read(&again, arena, sp_arena_take(arena, &text), &error) != SPLITPLAN_OK ||
        again.count != settings->count)
        abort();
    for (size_t i = 0; i < again.count; i++) {
        if (strcmp(again.items[i].value, settings->items[i].value) != 0)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const sp_settings installed = {
        {{"MariaDB", ""}, {"SQLite3", ""}, {"Oracle 23", ""}, {"FreeTDS", ""}}, .count = 4};
    if (size == 0)
        return 0;
    sp_arena arena = {0};
    const splitplan_login login = {.url = sp_arena_printf(&arena, "%s%.*s",
                                                          starts[data[0] % SP_COUNT(starts)],
                                                          (int)size - 1, (const char *)data + 1)};
    splitplan_error error = {0};
    sp_odbc_target target = {.arena = &arena, .installed = &installed};
    if (sp_url_after(login.url, SP_POSTGRES_SCHEMES))
        sp_postgres_keywords(&arena, &login, &target.settings, &error);
    else if (sp_odbc_translate(&login, &target, &error) == SPLITPLAN_OK)
        check_reads_back(&arena, &target.settings);

    const char *shown = sp_url_without_password(&arena, login.url);
    sp_error_format(&error, SPLITPLAN_ERROR_USAGE, "%s %s", shown, login.url);
    sp_hide_passwords(&login, &error);
    sp_arena_free(&arena);
    return 0;
}

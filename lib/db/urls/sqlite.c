/* SQLite's URLs, and the files that they name. */
#include "db/urls/url.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define URL_FORM "the URL is sqlite:PATH, with PATH absolute or from the current directory"

splitplan_status sp_sqlite_name(sp_arena *arena, const char *url, const char **name,
                                splitplan_error *error)
{
    const char *path = sp_url_after(url, SP_SQLITE_SCHEMES);
    if (sp_starts_with(path, "//"))
        path += 2;
    /* The JDBC driver's parameters are pragmas that tune writing. */
    const bool has_pragmas = sp_url_after(url, "jdbc") && !sp_starts_with(path, "file:");
    *name = sp_arena_bytes(arena, path, has_pragmas ? strcspn(path, "?") : strlen(path));
    SP_TRY(sp_arena_check(arena, error));
    if (**name)
        return sp_sqlite_check_file(*name, error);
    (void)sp_refuse(error, "the URL names no SQLite file");
    return sp_hint(error, URL_FORM);
}

splitplan_status sp_sqlite_check_file(const char *name, splitplan_error *error)
{
    if (sp_starts_with(name, "file:") || strcmp(name, ":memory:") == 0)
        return SPLITPLAN_OK;
    struct stat file;
    const bool readable = stat(name, &file) == 0 && access(name, R_OK) == 0;
    if (readable && S_ISREG(file.st_mode))
        return SPLITPLAN_OK;
    /* What follows a question mark may be meant for another tool, and hold its password. */
    (void)sp_refuse(error, "cannot open SQLite database \"%.*s\": %s", (int)strcspn(name, "?"),
                    name, readable ? "it is not a file" : strerror(errno));
    return sp_hint(error, "%s",
                   strchr(name, '?') ? "parameters need the form sqlite:file:PATH?NAME=VALUE"
                                     : URL_FORM);
}

const char *sp_sqlite_file(sp_arena *arena, const char *name)
{
    const char *path = name;
    if (sp_starts_with(name, "file:")) {
        path += strlen("file:");
        if (sp_starts_with(path, "//"))
            path += 2 + strcspn(path + 2, "/");
        const size_t size = strcspn(path, "?#");
        const char *decoded = sp_url_decode(arena, path, size, SP_URL_PERCENT);
        path = decoded ? decoded : sp_arena_bytes(arena, path, size);
    }
    struct stat file;
    if (stat(path, &file) != 0)
        return "";
    return sp_arena_printf(arena, "%ju on %ju", (uintmax_t)file.st_ino, (uintmax_t)file.st_dev);
}

splitplan_status sp_sqlite_check_same_file(sp_arena *arena, const char *name, const char *file,
                                           splitplan_error *error)
{
    const bool is_same = strcmp(file, sp_sqlite_file(arena, name)) == 0;
    SP_TRY(sp_arena_check(arena, error));
    return is_same ? SPLITPLAN_OK
                   : sp_fail(error, SPLITPLAN_ERROR_CONNECTION,
                             "the SQLite file was replaced while it was being opened");
}

const char *sp_sqlite_uri(sp_arena *arena, const char *name, const char *special)
{
    const bool is_uri = sp_starts_with(name, "file:");
    sp_buffer uri = {0};
    sp_buffer_add(&uri, is_uri ? "" : "file:");
    for (; *name; name++) {
        const bool escapes = strchr(special, *name) || (!is_uri && strchr("%?#", *name));
        sp_buffer_printf(&uri, escapes ? "%%%02X" : "%c", *name);
    }
    return sp_arena_take(arena, &uri);
}

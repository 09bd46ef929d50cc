#include "base/text_file.h"

#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_TEXT_FILE_BYTES = 4 * 1024 * 1024
};

bool sp_is_missing(const char *path)
{
    return access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

int sp_read_file(const char *path, size_t limit, sp_buffer *contents)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const bool is_read = file >= 0 && sp_file_close(file, sp_file_read(file, limit + 1, contents));
    return is_read || contents->failed ? 0 : errno;
}

splitplan_status sp_read_text_file(sp_arena *arena, const char *kind, const char *path, char **text,
                                   splitplan_error *error)
{
    sp_buffer contents = {0};
    const int failure = sp_read_file(path, MAX_TEXT_FILE_BYTES, &contents);
    const size_t size = contents.size;
    const char *all = sp_arena_take(arena, &contents);
    if (failure)
        return sp_refuse(error, "cannot read the %s \"%s\": %s", kind, path, strerror(failure));
    SP_TRY(sp_arena_check(arena, error));
    if (size > MAX_TEXT_FILE_BYTES)
        return sp_refuse(error, "the %s \"%s\" is larger than the limit of %d bytes", kind, path,
                         MAX_TEXT_FILE_BYTES);
    if (strlen(all) != size) {
        sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                        "the %s \"%s\" holds NUL bytes, as UTF-16 does", kind, path);
        return sp_hint(error, "save it as UTF-8");
    }
    *text = (char *)sp_skip_bom(all);
    return SPLITPLAN_OK;
}

splitplan_status sp_parse_password(const sp_hooks *hooks, const char *path, char **text,
                                   splitplan_error *error)
{
    *text = (char *)sp_skip_bom(*text);
    char *end = *text + strcspn(*text, "\r\n");
    if (end[strspn(end, " \t\r\n")] != '\0') {
        sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                        "the password file \"%s\" has more than one line", path);
        return sp_hint(error, "it must hold the password and nothing else");
    }
    *end = '\0';
    if (end == *text)
        sp_log_warning(hooks, "the password file \"%s\" is empty", path);
    else if (strchr(" \t", **text) || strchr(" \t", end[-1]))
        sp_log_warning(
            hooks,
            "the password in \"%s\" starts or ends with a space, which is taken as part of it",
            path);
    return SPLITPLAN_OK;
}

splitplan_status sp_absolute_path(sp_arena *arena, const char *path, const char **absolute,
                                  splitplan_error *error)
{
    char directory[PATH_MAX];
    if (*path != '/' && !getcwd(directory, sizeof directory))
        return sp_file_fail(error, "find the working directory");
    *absolute = *path == '/' ? path : sp_arena_printf(arena, "%s/%s", directory, path);
    return sp_arena_check(arena, error);
}

const char *sp_temporary_directory(void)
{
    const char *directory = getenv("TMPDIR");
    return directory && *directory ? directory : "/tmp";
}

splitplan_status sp_write_temporary_file(sp_arena *arena, const char *text, const char **path,
                                         splitplan_error *error)
{
    char *name = (char *)sp_arena_printf(arena, "%s/splitplan-XXXXXX", sp_temporary_directory());
    SP_TRY(sp_arena_check(arena, error));
    const int file = mkostemp(name, O_CLOEXEC);
    if (file >= 0 && sp_file_close(file, dprintf(file, "%s", text) >= 0)) {
        *path = name;
        return SPLITPLAN_OK;
    }
    sp_file_error_format(error, "write a temporary file in \"%s\"", sp_temporary_directory());
    if (file >= 0)
        unlink(name);
    return error->status;
}

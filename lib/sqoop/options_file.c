#include "sqoop/options_file.h"

#include "base/text.h"
#include "base/text_file.h"
#include "sqoop/decode.h"

#include <string.h>

typedef struct reader {
    sp_arena *arena;
    const char *rest;
    size_t line_number;
} reader;

/* A line of nothing but one or two backslashes is an escape character, not a continuation. */
static bool continues(const char *line)
{
    const size_t size = strlen(line);
    return size > 0 && line[size - 1] == '\\' && strspn(line, "\\") != size;
}

/* The next trimmed line that is no comment, with its continuations; NULL after the last. */
static const char *next_line(reader *file)
{
    sp_buffer joined = {0};
    while (*file->rest) {
        const size_t size = strcspn(file->rest, "\r\n");
        const char *line = sp_trimmed(file->arena, file->rest, size);
        file->rest += size + (file->rest[size] == '\r');
        file->rest += *file->rest == '\n';
        file->line_number++;
        if (!*line || *line == '#' || (joined.size > 0 && strcmp(line, "\\") == 0))
            continue;
        sp_buffer_append(&joined, line, strlen(line) - continues(line));
        if (!continues(line))
            break;
    }
    const bool found = joined.size > 0;
    const char *line = sp_arena_take(file->arena, &joined);
    return found ? line : NULL;
}

splitplan_status sp_read_options_file(sp_arena *arena, const char *path, sp_texts *words,
                                      splitplan_error *error)
{
    char *text = NULL;
    SP_TRY(sp_read_text_file(arena, "options file", path, &text, error));
    reader file = {arena, text, 0};
    for (const char *line = next_line(&file); line; line = next_line(&file)) {
        const bool is_quoted = (*line == '"' || *line == '\'') && line[1];
        if (is_quoted && !strchr(line + 1, *line))
            return sp_refuse(
                error, "line %zu of the options file \"%s\" opens a quote and does not close it",
                file.line_number, path);
        sp_texts_add(arena, words, is_quoted ? sp_unquote(arena, line, *line) : line);
    }
    return sp_arena_check(arena, error);
}

splitplan_status sp_read_properties_file(sp_arena *arena, const char *path, sp_texts *words,
                                         splitplan_error *error)
{
    char *text = NULL;
    SP_TRY(sp_read_text_file(arena, "parameter file", path, &text, error));
    reader file = {arena, text, 0};
    for (const char *line = next_line(&file); line; line = next_line(&file)) {
        if (*line == '!')
            continue;
        const size_t size = strcspn(line, "=: \t");
        const char *value = line + size + strspn(line + size, " \t");
        value += *value == '=' || *value == ':';
        sp_texts_add(arena, words, sp_arena_bytes(arena, line, size));
        sp_texts_add(arena, words, sp_decode_replacement(arena, value + strspn(value, " \t")));
    }
    return sp_arena_check(arena, error);
}

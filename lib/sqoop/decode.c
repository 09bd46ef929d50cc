#include "sqoop/decode.h"

#include "base/files.h"
#include "base/text.h"
#include "base/utf8.h"
#include "db/urls/url.h"
#include "values/names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char escape_letters[] = "tnrbf\"'\\";
static const char escape_values[] = "\t\n\r\b\f\"'\\";

const char *sp_unquote(sp_arena *arena, const char *text, char quote)
{
    const size_t size = strlen(text);
    if (size < 2 || text[0] != quote || text[size - 1] != quote)
        return sp_arena_text(arena, text);
    const char *inner = strchr(text + 1, quote);
    const unsigned char before = (unsigned char)inner[-1];
    const bool closes_a_name = inner[1] && (isalnum(before) || before == '_' || before >= 0x80);
    return closes_a_name ? sp_arena_text(arena, text) : sp_arena_bytes(arena, text + 1, size - 2);
}

static const char *decode_percents(sp_arena *arena, const char *text)
{
    const char *decoded = sp_url_decode(arena, text, strlen(text), SP_URL_PERCENT);
    return decoded ? sp_trimmed(arena, decoded, strlen(decoded)) : text;
}

splitplan_status sp_read_mappings(sp_arena *arena, const char *name, const char *list,
                                  sp_mappings *mappings, splitplan_error *error)
{
    const sp_texts items = sp_split_names(arena, list);
    *mappings = (sp_mappings){0};
    for (size_t i = 0; i < items.count && !arena->failed; i++) {
        const char *column = NULL;
        const char *type = NULL;
        if (!sp_split_pair(arena, items.items[i], &column, &type) || !*column || !*type)
            return sp_refuse(error, "--%s takes COLUMN=TYPE, not \"%s\"", name, items.items[i]);
        sp_texts_add(arena, &mappings->columns, decode_percents(arena, column));
        sp_texts_add(arena, &mappings->types, decode_percents(arena, type));
    }
    return sp_arena_check(arena, error);
}

static bool is_surrogate(unsigned long code)
{
    return code >= 0xd800 && code <= 0xdfff;
}

/* Reads what follows the backslash in a delimiter: a letter, or an octal or hex code. */
static bool read_delimiter_code(const char *text, unsigned long *code)
{
    const char *letter = *text && !text[1] ? strchr(escape_letters, *text) : NULL;
    if (!*text || letter) {
        *code = (unsigned char)(letter ? escape_values[letter - escape_letters] : '\\');
        return true;
    }
    const bool is_hex = *text == '0' && (text[1] == 'x' || text[1] == 'X');
    const char *digits = is_hex ? text + 2 : text;
    *code = strtoul(digits, NULL, is_hex ? 16 : 8);
    return *text == '0' && *digits &&
           !digits[strspn(digits, is_hex ? "0123456789abcdefABCDEF" : "01234567")] &&
           *code <= 0xffff && !is_surrogate(*code);
}

splitplan_status sp_decode_delimiter(const sp_hooks *hooks, sp_arena *arena, const char *name,
                                     const char *text, const char **character,
                                     splitplan_error *error)
{
    const size_t size = *text ? sp_utf8_character_size(text, strlen(text)) : 0;
    unsigned long code = 0;
    if (size == 0 || (*text == '\\' && !read_delimiter_code(text + 1, &code))) {
        (void)sp_refuse(error, "--%s takes one character, not \"%s\"", name, text);
        return sp_hint(error, "write it as it is, or as \\t, \\n, \\001 (octal) or \\0x01 (hex)");
    }
    if (*text == '\\') {
        sp_buffer bytes = {0};
        sp_buffer_add_code_point(&bytes, (uint32_t)code);
        *character = sp_arena_take(arena, &bytes);
    } else {
        *character = sp_arena_bytes(arena, text, size);
        if (text[size])
            sp_log_warning(
                hooks, "--%s \"%s\" has several characters; as in Sqoop, only \"%s\" is written",
                name, text, *character);
    }
    return sp_arena_check(arena, error);
}

/* \uXXXX. Returns the size read, or 0. */
static size_t read_code_unit(const char *text, unsigned long *code)
{
    unsigned char bytes[2];
    if (!sp_starts_with(text, "\\u") || strnlen(text, 6) < 6 ||
        !sp_decode_hex(text + 2, 4, (char *)bytes))
        return 0;
    *code = (unsigned long)bytes[0] << 8 | bytes[1];
    return 6;
}

/* The escape at `text`. Returns the size read, or 0 if Java has no such escape. */
static size_t read_java_escape(const char *text, unsigned long *code)
{
    const char *letter = text[1] ? strchr(escape_letters, text[1]) : NULL;
    if (letter) {
        *code = (unsigned char)escape_values[letter - escape_letters];
        return 2;
    }
    size_t size = 1;
    for (*code = 0; size < 4 && text[size] >= '0' && text[size] <= '7' && *code < 040; size++)
        *code = *code * 8 + (unsigned long)(text[size] - '0');
    if (size > 1)
        return size;

    size = read_code_unit(text, code);
    unsigned long low = 0;
    if (size && *code >> 10 == 0x36 && read_code_unit(text + size, &low) && low >> 10 == 0x37) {
        *code = 0x10000 + ((*code & 0x3ff) << 10 | (low & 0x3ff));
        return 2 * size;
    }
    return size;
}

splitplan_status sp_decode_java(sp_arena *arena, const char *name, const char *text,
                                const char **decoded, splitplan_error *error)
{
    sp_buffer out = {0};
    while (*text) {
        unsigned long code = 0;
        const size_t size = *text == '\\' ? read_java_escape(text, &code) : 0;
        if (size == 0) {
            sp_buffer_add_char(&out, *text++);
            continue;
        }
        if (code == 0 || is_surrogate(code)) {
            sp_buffer_free(&out);
            return sp_refuse(error, "--%s cannot hold the character %.*s", name, (int)size, text);
        }
        sp_buffer_add_code_point(&out, (uint32_t)code);
        text += size;
    }
    *decoded = sp_arena_take(arena, &out);
    return sp_arena_check(arena, error);
}

const char *sp_decode_replacement(sp_arena *arena, const char *text)
{
    sp_buffer out = {0};
    for (; *text; text++) {
        text += *text == '\\' && text[1];
        sp_buffer_add_char(&out, *text);
    }
    return sp_arena_take(arena, &out);
}

const char *sp_encode_percents(sp_arena *arena, const char *text, const char *special)
{
    sp_buffer out = {0};
    for (; *text; text++) {
        if ((unsigned char)*text < ' ' || *text == '%' || strchr(special, *text))
            sp_buffer_printf(&out, "%%%02X", (unsigned char)*text);
        else
            sp_buffer_add_char(&out, *text);
    }
    return sp_arena_take(arena, &out);
}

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

/*
 * MySQL's option files, such as ~/.my.cnf. libmariadb would read them, but it ignores ssl-mode,
 * takes a bare ssl-verify-server-cert for false, and lets the files override the URL.
 */
#include "db/urls/mysql.h"

#include "base/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define GROUPS "client|client-server|client-mariadb|splitplan"
#define BLANKS " \t"

enum {
    DEEPEST_INCLUDE = 10
};

typedef struct reader {
    sp_arena *arena;
    sp_settings *options;
    splitplan_error *error;
} reader;

static splitplan_status read_file(const reader *self, const char *path, int depth);

/* A # starts a comment only after a space, as passwords often hold one. */
static size_t value_size(const char *text)
{
    size_t size = 0;
    for (size_t i = 0; text[i]; i++) {
        if (!strchr(BLANKS, text[i]))
            size = i + 1;
        else if (text[i + 1] == '#' && size > 0)
            break;
    }
    return size;
}

/* The quote that ends a value has only a comment after it. An unquoted value gives NULL. */
static const char *closing_quote(const char *text)
{
    if (*text != '"' && *text != '\'')
        return NULL;
    for (const char *at = text + 1; *at; at++) {
        if (*at == '\\' && at[1] && at[2])
            at++;
        else if (*at == *text && strchr("#", at[1 + strspn(at + 1, BLANKS)]))
            return at;
    }
    return NULL;
}

static const char *read_value(sp_arena *arena, const char *text)
{
    static const char letters[] = "ntrbs\"'\\";
    static const char meanings[] = "\n\t\r\b \"'\\";
    text += strspn(text, BLANKS);
    const char *last_quote = closing_quote(text);
    const char *end = last_quote ? last_quote : text + value_size(text);
    sp_buffer value = {0};
    for (const char *at = text + (last_quote != NULL); at < end; at++) {
        const char *letter = *at == '\\' && at + 1 < end ? strchr(letters, at[1]) : NULL;
        sp_buffer_add_char(&value, (char)(letter ? meanings[letter - letters] : *at));
        at += letter != NULL;
    }
    return sp_arena_take(arena, &value);
}

static const char *without(const char *name, const char *prefix)
{
    return sp_starts_with(name, prefix) ? name + strlen(prefix) : name;
}

static void read_option(const reader *self, char *line)
{
    const size_t size = strcspn(line, "=#" BLANKS);
    const char *equals = line + size + strspn(line + size, BLANKS);
    const char *value = *equals == '=' ? read_value(self->arena, equals + 1) : "";
    line[size] = '\0';
    for (char *at = line; (at = strchr(at, '_')) != NULL;)
        *at = '-';
    const char *name = without(without(line, "loose-"), "enable-");
    const bool is_off = sp_is_one_of(name, "skip-ssl|disable-ssl|skip-ssl-verify-server-cert|"
                                           "disable-ssl-verify-server-cert");
    sp_settings_set(self->options, is_off ? strchr(name, '-') + 1 : name, is_off ? "0" : value);
}

/* As in MySQL's own clients, a file that cannot be opened is passed over. */
static splitplan_status read_if_there(const reader *self, const char *path, int depth)
{
    return depth < DEEPEST_INCLUDE && access(path, R_OK) == 0 ? read_file(self, path, depth + 1)
                                                              : SPLITPLAN_OK;
}

/* Follows "!include FILE", or "!includedir DIRECTORY" to each of its .cnf files. */
static splitplan_status include(const reader *self, const char *line, int depth)
{
    const char *argument = line + strcspn(line, BLANKS);
    const char *path = sp_trimmed(self->arena, argument, strlen(argument));
    if (!sp_starts_with(line, "!includedir"))
        return read_if_there(self, path, depth);
    sp_listing files = {0};
    if (!sp_file_list(AT_FDCWD, path, self->arena, &files))
        return errno == ENOMEM ? sp_out_of_memory(self->error) : SPLITPLAN_OK;
    for (size_t i = 0; i < files.count; i++) {
        const char *name = files.entries[i].name;
        const char *dot = strrchr(name, '.');
        if (dot && strcmp(dot, ".cnf") == 0)
            SP_TRY(read_if_there(self, sp_arena_printf(self->arena, "%s/%s", path, name), depth));
    }
    return SPLITPLAN_OK;
}

static splitplan_status read_file(const reader *self, const char *path, int depth)
{
    char *text = NULL;
    SP_TRY(sp_read_text_file(self->arena, "option file", path, &text, self->error));
    bool is_ours = false;
    char *rest = NULL;
    for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        line += strspn(line, BLANKS);
        if (sp_starts_with(line, "!include"))
            SP_TRY(include(self, line, depth));
        else if (*line == '[')
            is_ours =
                sp_is_one_of(sp_trimmed(self->arena, line + 1, strcspn(line + 1, "]")), GROUPS);
        else if (is_ours && *line && !strchr("#;", *line))
            read_option(self, line);
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_read_option_files(sp_arena *arena, const char *path, sp_settings *options,
                                      splitplan_error *error)
{
    const reader self = {arena, options, error};
    const char *installation = getenv("MARIADB_HOME");
    const char *const places[][2] = {
        {"/etc", "my.cnf"},
        {"/etc/mysql", "my.cnf"},
        {installation ? installation : getenv("MYSQL_HOME"), "my.cnf"},
        {getenv("HOME"), ".my.cnf"},
    };
    if (path)
        SP_TRY(read_file(&self, path, 0));
    for (size_t i = 0; !path && i < SP_COUNT(places); i++) {
        if (places[i][0])
            SP_TRY(read_if_there(&self, sp_arena_printf(arena, "%s/%s", places[i][0], places[i][1]),
                                 0));
    }
    SP_TRY(sp_arena_check(arena, error));
    if (options->overflowed)
        return sp_refuse(error, "MySQL's option files have more than the limit of %d options",
                         SP_MAX_SETTINGS);
    return SPLITPLAN_OK;
}

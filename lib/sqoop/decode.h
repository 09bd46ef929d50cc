/*
 * The small languages of Sqoop's arguments and of the files they name. Results live in the arena.
 */
#ifndef SP_SQOOP_DECODE_H
#define SP_SQOOP_DECODE_H

#include "base/hooks.h"
#include "base/text.h"

/* A copy without the quotes around it, unless they belong to it, as in "a" = "b". */
const char *sp_unquote(sp_arena *arena, const char *text, char quote);

typedef struct sp_mappings {
    sp_texts columns;
    sp_texts types;
} sp_mappings;

/* Reads a list of COLUMN=TYPE, which may be NULL. `name` is the option's, for messages. */
splitplan_status sp_read_mappings(sp_arena *arena, const char *name, const char *list,
                                  sp_mappings *mappings, splitplan_error *error);

/* Reads a delimiter as one character, or as empty text for NUL. */
splitplan_status sp_decode_delimiter(const sp_hooks *hooks, sp_arena *arena, const char *name,
                                     const char *text, const char **character,
                                     splitplan_error *error);

/* Text with Java's escapes. One that Java does not know, such as \N, stands for itself. */
splitplan_status sp_decode_java(sp_arena *arena, const char *name, const char *text,
                                const char **decoded, splitplan_error *error);

/* A regular expression's replacement, in which a backslash quotes the next character. */
const char *sp_decode_replacement(sp_arena *arena, const char *text);

/* A copy with each control character, each % and each of `special` as %XX. */
const char *sp_encode_percents(sp_arena *arena, const char *text, const char *special);

/* Adds the arguments in an --options-file: one a line. */
splitplan_status sp_read_options_file(sp_arena *arena, const char *path, sp_texts *words,
                                      splitplan_error *error);

/* Adds a key and then its value for each entry of a file of Java properties. */
splitplan_status sp_read_properties_file(sp_arena *arena, const char *path, sp_texts *words,
                                         splitplan_error *error);

#endif

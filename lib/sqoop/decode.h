/* The small languages inside Sqoop's arguments. Results live in the arena. */
#ifndef SP_SQOOP_DECODE_H
#define SP_SQOOP_DECODE_H

#include "sqoop/arguments.h"

/* A copy without the quotes around it, unless they belong to it, as in "a" = "b". */
const char *sp_unquote(sp_arena *arena, const char *text, char quote);

/* The trimmed items between commas that are outside brackets. Empty ones are left out. */
void sp_split_list(sp_arena *arena, const char *list, sp_text_list *items);

/* The list, which may be NULL, with one more item. */
const char *sp_list_with(sp_arena *arena, const char *list, const char *item);

/* Adds a column and then its type for each COLUMN=TYPE in the option `name`, if it was given. */
splitplan_status sp_read_mappings(sp_arena *arena, const sp_arguments *arguments, const char *name,
                                  sp_text_list *mappings, splitplan_error *error);

/* One character, or empty text for NUL. `name` is the option's, and warnings go to the log. */
splitplan_status sp_decode_delimiter(const splitplan_options *options, sp_arena *arena,
                                     const char *name, const char *text, const char **character,
                                     splitplan_error *error);

/* Text with Java's escapes. One that Java does not know, such as \N, stands for itself. */
splitplan_status sp_decode_java(sp_arena *arena, const char *name, const char *text,
                                const char **decoded, splitplan_error *error);

/* A regular expression's replacement, in which a backslash quotes the next character. */
const char *sp_decode_replacement(sp_arena *arena, const char *text);

/* With each control character, each % and each of `special` as %XX. */
const char *sp_encode_percents(sp_arena *arena, const char *text, const char *special);

#endif

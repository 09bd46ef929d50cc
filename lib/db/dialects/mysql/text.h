/*
 * Text in a character set that does not always convert. The server puts a question mark, without a
 * warning, for bytes that have no Unicode form, and gives one form to some pairs of characters.
 */
#ifndef SP_DB_DIALECTS_MYSQL_TEXT_H
#define SP_DB_DIALECTS_MYSQL_TEXT_H

#include "db/dialects/dialect.h"

/* Adds the character set to the native type of each such column of the SELECT `sql`. */
splitplan_status sp_mysql_note_character_sets(sp_connection *connection, sp_arena *arena,
                                              const char *sql, splitplan_column *columns,
                                              size_t count, splitplan_error *error);

/* Takes the character set out of the native type again, and returns it. NULL if there is none. */
const char *sp_mysql_take_character_set(sp_arena *arena, splitplan_column *column);

/* A reading that refuses each value that does not convert. */
sp_column_read sp_mysql_read_text(sp_arena *arena, const char *expression,
                                  const char *character_set);

#endif

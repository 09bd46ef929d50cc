/* Small files that a user names, which may be pipes; paths; and temporary files. */
#ifndef SP_BASE_TEXT_FILE_H
#define SP_BASE_TEXT_FILE_H

#include "base/arena.h"
#include "base/hooks.h"

/* True only if the path is known not to exist. */
bool sp_is_missing(const char *path);

/* Appends a file, up to one byte past the limit. Returns errno or 0; check the buffer too. */
int sp_read_file(const char *path, size_t limit, sp_buffer *contents);

/* Reads text, less any byte-order mark. `kind`, such as "password file", is for messages. */
splitplan_status sp_read_text_file(sp_arena *arena, const char *kind, const char *path, char **text,
                                   splitplan_error *error);

/* Cuts a password file's text, in place, down to the one line that it must hold. */
splitplan_status sp_parse_password(const sp_hooks *hooks, const char *path, char **text,
                                   splitplan_error *error);

/* Joins a path to the working directory if it is relative. */
splitplan_status sp_absolute_path(sp_arena *arena, const char *path, const char **absolute,
                                  splitplan_error *error);

/* Where temporary files go. */
const char *sp_temporary_directory(void);

/* Writes a new file that only this user can read. Fails if the arena has run out of memory. */
splitplan_status sp_write_temporary_file(sp_arena *arena, const char *text, const char **path,
                                         splitplan_error *error);

#endif

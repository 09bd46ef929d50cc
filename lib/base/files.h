/*
 * Whole files and directories. A name is relative to an open directory, or to AT_FDCWD. The
 * functions that return bool leave the cause in errno.
 */
#ifndef SP_BASE_FILES_H
#define SP_BASE_FILES_H

#include "base/arena.h"

#include <splitplan/cancel.h>

#include <fcntl.h>
#include <stdint.h>

/* "cannot DO WHAT: the cause in errno". Running out of memory and cancelling keep their statuses.
 */
#define sp_file_fail(error, ...) (sp_file_error_format((error), __VA_ARGS__), sp_file_status(error))

void sp_file_error_format(splitplan_error *error, const char *format, ...) SP_PRINTF(2, 3);

/* Spelled out, so that analysers see that it is a failure. */
static inline splitplan_status sp_file_status(const splitplan_error *error)
{
    return error->status == SPLITPLAN_OK ? SPLITPLAN_ERROR_OUTPUT : error->status;
}

bool sp_file_exists(int directory, const char *name);

/* A descriptor, or -1. */
int sp_file_open_directory(int directory, const char *name);

/* Opens `heir` to the same people as `old`, which may be -1, as far as this user may. */
void sp_file_inherit_access(int heir, int old);

/* Likewise, but `directory` keeps its owner, and gains no permission that its mode lacks. */
void sp_file_limit_access(int directory, int model);

bool sp_file_write_at(int file, const char *bytes, size_t size, uint64_t offset);

/* Closes it whatever happens. False if `is_good` was, or if this fails; errno has the first cause.
 */
bool sp_file_close(int file, bool is_good);

/* Creates or empties it, writes it and syncs it. */
bool sp_file_save(int directory, const char *name, const char *bytes, size_t size);

/* A file or a directory. */
bool sp_file_sync(int directory, const char *name);

/* Appends its contents. */
bool sp_file_load(int directory, const char *name, sp_buffer *contents);

/* Appends its first `most` bytes, or fewer if it is shorter. */
bool sp_file_load_start(int directory, const char *name, size_t most, sp_buffer *contents);

/* Its size and XXH3-64. ECANCELED if the switch is thrown. */
bool sp_file_checksum(int directory, const char *name, const splitplan_cancel *cancel,
                      uint64_t *size, uint64_t *checksum);

/* Fails if `to` exists. */
bool sp_file_move(int from_directory, const char *from, int to_directory, const char *to);

/* A file, or a directory and all in it. Links are not followed, and a missing name is no failure.
 */
bool sp_file_remove(int directory, const char *name);

typedef struct sp_entry {
    const char *name;
    bool is_directory;
} sp_entry;

typedef struct sp_listing {
    sp_entry *entries; /* sorted by name */
    size_t count;
} sp_listing;

/* A missing directory is empty. */
bool sp_file_list(int directory, const char *name, sp_arena *arena, sp_listing *listing);

#endif

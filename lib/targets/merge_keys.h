/* Finding the older records whose keys are among the newer, in bounded memory. */
#ifndef SP_TARGETS_MERGE_KEYS_H
#define SP_TARGETS_MERGE_KEYS_H

#include "base/arena.h"

#include <splitplan/cancel.h>

#include <stdint.h>
#include <stdio.h>

/* A key is known by a hash of 128 bits, so that its length does not matter. */
typedef struct sp_merge_key {
    uint64_t low;
    uint64_t high;
    uint64_t record; /* counted from 1 */
} sp_merge_key;

/* Temporary files of keys, each in the order of its records. They are NULL until they are made. */
typedef struct sp_key_files {
    FILE *newer;
    FILE *older;
    FILE *replaced; /* the older keys that are among the newer */
} sp_key_files;

typedef struct sp_key_search {
    const char *directory; /* for temporary files, which have no names there */
    const splitplan_cancel *cancel;
    uint64_t repeated; /* a newer record whose key another has too, or 0; it ends the search */
} sp_key_search;

/* Makes the files, empty. Close them even if this fails. */
splitplan_status sp_key_files_open(const sp_key_search *search, sp_key_files *files,
                                   splitplan_error *error);
void sp_key_files_close(sp_key_files *files);

splitplan_status sp_key_write(const sp_key_search *search, FILE *file, sp_merge_key key,
                              splitplan_error *error);

/* Past the last key, `record` is 0. */
splitplan_status sp_key_read(const sp_key_search *search, FILE *file, sp_merge_key *key,
                             splitplan_error *error);

/* Fills `replaced` from the other two files, and leaves it ready to be read. */
splitplan_status sp_keys_find_replaced(sp_key_search *search, const sp_key_files *files,
                                       splitplan_error *error);

#endif

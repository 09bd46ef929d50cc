/*
 * Merging directories of parts by a key, record by record. Keys are compared as they are written.
 */
#ifndef SP_TARGETS_MERGE_H
#define SP_TARGETS_MERGE_H

#include "targets/manifest.h"

typedef struct sp_merge {
    const sp_part_spec *parts; /* the format and columns of both sides */
    const splitplan_cancel *cancel;
    const char *key;   /* a list of column names */
    uint64_t rows;     /* of the newer */
    const char *older; /* a local directory */
    const char *newer; /* likewise; it also takes temporary files, of some 50 bytes a record */
} sp_merge;

/* Refuses "merge-key" with a format whose records cannot be read back. */
splitplan_status sp_merge_check_format(const splitplan_options *options, splitplan_error *error);

/*
 * Refuses a key that does not name columns of the parts, or that is not written as it was under
 * the target's manifest, which may be NULL.
 */
splitplan_status sp_merge_check_key(const sp_part_spec *parts, const char *key,
                                    const json_t *manifest, splitplan_error *error);

/* For a first load, which has no `older`: refuses two newer records with one key. */
splitplan_status sp_merge_check_unique(const sp_merge *merge, splitplan_error *error);

/*
 * Writes and syncs one part: the older records whose key is not among the newer, and then the
 * newer, whose keys must be unique and not NULL. It sets the part's counts and hashes.
 */
splitplan_status sp_merge_parts(const sp_merge *merge, const char *path, sp_part *part,
                                splitplan_error *error);

#endif

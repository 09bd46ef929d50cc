/* Merging directories of delimited text, record by record. Values are never decoded. */
#ifndef SP_TARGETS_MERGE_H
#define SP_TARGETS_MERGE_H

#include "formats/format.h"

typedef struct sp_merge {
    const sp_part_spec *parts; /* the format and columns of both */
    const splitplan_cancel *cancel;
    uint64_t rows; /* of the newer */
    const char *key;
    const char *older; /* these three are local directories */
    const char *newer;
    const char *merged; /* empty */
} sp_merge;

/*
 * Writes and syncs one part: the older records whose key is not among the newer, and the newer.
 * Where the newer keys would take much memory, it needs room for a copy of both in `newer`.
 */
splitplan_status sp_merge_parts(const sp_merge *merge, sp_arena *arena, splitplan_error *error);

#endif

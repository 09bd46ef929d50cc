/* Merging directories of Sqoop's text, record by record. Values are never decoded. */
#ifndef SP_TARGETS_RECORDS_H
#define SP_TARGETS_RECORDS_H

#include "targets/append.h"

typedef struct sp_merge {
    const sp_addition *addition; /* the format and columns of both */
    uint64_t rows;               /* of the newer */
    const char *key;
    const char *older;
    const char *newer;
    const char *merged; /* empty */
} sp_merge;

/*
 * Writes and syncs one part: the older records whose key is not among the newer, and the newer.
 * Where the newer keys would take much memory, it needs room for a copy of both in `newer`.
 */
splitplan_status sp_records_merge(const sp_merge *merge, sp_arena *arena, splitplan_error *error);

#endif

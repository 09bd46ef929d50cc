/* Reading just enough of a Parquet file to compare its columns with those of a new part. */
#ifndef SP_TARGETS_PARQUET_SCHEMA_H
#define SP_TARGETS_PARQUET_SCHEMA_H

#include "base/arena.h"

/*
 * `footer` is that of the new part. `*difference` completes a sentence about the file, or is left
 * alone if there is none.
 */
splitplan_status sp_parquet_compare_schema(const char *path, const sp_buffer *footer,
                                           sp_arena *arena, const char **difference,
                                           splitplan_error *error);

#endif

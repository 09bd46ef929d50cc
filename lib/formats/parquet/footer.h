/* The end of a Parquet file: its schema, and where each column chunk lies. */
#ifndef SP_FORMATS_PARQUET_FOOTER_H
#define SP_FORMATS_PARQUET_FOOTER_H

#include "formats/format.h"
#include "formats/typed/field.h"

#define SP_PARQUET_MAGIC "PAR1"

/* `codec` is Parquet's number for it. */
splitplan_status sp_parquet_add_footer(const sp_schema *schema, unsigned codec,
                                       const sp_placed_block *blocks, size_t block_count,
                                       sp_buffer *out, splitplan_error *error);

/* Reads a file's footer, and compares its columns with the schema, as sp_format describes. */
splitplan_status sp_parquet_compare_file(const sp_schema *schema, const char *path, sp_arena *arena,
                                         const char **difference, splitplan_error *error);

#endif

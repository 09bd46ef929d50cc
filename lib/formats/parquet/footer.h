/* The end of a Parquet file: its schema, and where each column chunk lies. */
#ifndef SP_FORMATS_PARQUET_FOOTER_H
#define SP_FORMATS_PARQUET_FOOTER_H

#include "formats/format.h"
#include "formats/typed/field.h"

#define SP_PARQUET_MAGIC "PAR1"

typedef struct sp_parquet_schema {
    sp_schema fields;
    const sp_codec *codec;
    unsigned codec_number; /* as the footer names it */
} sp_parquet_schema;

/* These are the members of sp_format of the same names. */
splitplan_status sp_parquet_write_footer(const void *schema, const sp_placed_block *blocks,
                                         size_t block_count, sp_buffer *out,
                                         splitplan_error *error);
splitplan_status sp_parquet_compare_file(const void *schema, const char *path, sp_arena *arena,
                                         const char **difference, splitplan_error *error);

#endif

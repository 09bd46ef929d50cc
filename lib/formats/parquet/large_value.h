/* A chunk of one large value, which is encoded and compressed slice by slice and never copied. */
#ifndef SP_FORMATS_PARQUET_LARGE_VALUE_H
#define SP_FORMATS_PARQUET_LARGE_VALUE_H

#include "formats/parquet/chunk.h"

/*
 * Sends the block's bytes and then the chunk, adds the chunk's summary to the block, and folds the
 * value into the hash of the scratch's first row. The field's width varies.
 */
splitplan_status sp_large_value_send(const sp_field *field, const splitplan_value *value,
                                     sp_page_scratch *scratch, const sp_block_stream *stream,
                                     sp_block *block, splitplan_error *error);

#endif

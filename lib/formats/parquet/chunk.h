/* One column of a row group, which grows page by page. */
#ifndef SP_FORMATS_PARQUET_CHUNK_H
#define SP_FORMATS_PARQUET_CHUNK_H

#include "formats/codec.h"
#include "formats/format.h"
#include "formats/parquet/bounds.h"
#include "formats/parquet/dictionary.h"

typedef enum sp_page_type {
    SP_PARQUET_DATA_PAGE = 0,
    SP_PARQUET_DICTIONARY_PAGE = 2
} sp_page_type;

typedef enum sp_page_encoding {
    SP_PARQUET_PLAIN = 0,
    SP_PARQUET_RLE = 3,
    SP_PARQUET_RLE_DICTIONARY = 8
} sp_page_encoding;

/*
 * What the footer needs of a chunk. It holds no position, as a row group's place is not known yet.
 * In a block's metadata each is followed by the bytes of its two bounds.
 */
typedef struct sp_chunk_summary {
    uint64_t stored_size;
    uint64_t raw_size;        /* had nothing been compressed */
    uint32_t dictionary_size; /* as stored, at the chunk's start; 0 if there is none */
    uint32_t null_count;
    uint32_t indexed_pages;
    uint32_t plain_pages;
    uint16_t least_size;
    uint16_t greatest_size;
    uint32_t has_bounds;
} sp_chunk_summary;

/* Zero-initialise it. */
typedef struct sp_column_chunk {
    sp_buffer pages; /* the data pages so far, compressed */
    sp_dictionary dictionary;
    sp_bounds bounds;
    sp_chunk_summary summary;
    unsigned pages_to_skip; /* the next so many are not worth compressing */
} sp_column_chunk;

/* What one thread's chunks share. Set the codec, if any, and zero the rest. */
typedef struct sp_page_scratch {
    sp_compressor compressor;
    bool is_snappy;
    sp_buffer row_hashes; /* a uint64_t for each row of the pages being added */
    sp_buffer hashes;
    sp_buffer numbers;
    sp_buffer gathered;
    sp_buffer body;
    sp_buffer compressed;
} sp_page_scratch;

typedef struct sp_page_header {
    sp_page_type type;
    sp_page_encoding encoding;
    size_t count; /* of values, NULLs among them */
    size_t size;  /* of the page before it is compressed */
} sp_page_header;

void sp_add_page_header(sp_buffer *out, sp_page_header in, size_t stored_size);

/* Each step is one-to-one, and the order of the columns matters. */
static inline uint64_t sp_fold_hash(uint64_t row_hash, uint64_t value_hash)
{
    const uint64_t mixed = (row_hash + value_hash + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return mixed ^ mixed >> 32;
}

/* Adds the vector as a page, and folds each of its values into that row's hash. */
splitplan_status sp_column_chunk_add_page(sp_column_chunk *chunk, const sp_field *field,
                                          const sp_vector *vector, sp_page_scratch *scratch,
                                          splitplan_error *error);

/* Appends the chunk and its summary to the block. */
splitplan_status sp_column_chunk_finish(sp_column_chunk *chunk, const sp_field *field,
                                        sp_page_scratch *scratch, sp_block *block,
                                        splitplan_error *error);

size_t sp_column_chunk_memory(const sp_column_chunk *chunk);

/* Leaves it empty and ready for use. */
void sp_column_chunk_free(sp_column_chunk *chunk);

/* Frees an sp_page_scratch and all that it holds. */
void sp_page_scratch_free(void *opaque);

#endif

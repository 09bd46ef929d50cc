/* The numbers of the fields are those in the format's parquet.thrift. */
#include "formats/parquet/footer.h"

#include "formats/parquet/chunk.h"
#include "formats/parquet/thrift.h"

/* A type has two names: the older ConvertedType, and a member of the union LogicalType. */
enum {
    NONE = -1,
    CONVERTED_UTF8 = 0,
    CONVERTED_DECIMAL = 5,
    CONVERTED_DATE = 6,
    CONVERTED_TIME_MICROS = 8,
    CONVERTED_TIMESTAMP_MICROS = 10,
    CONVERTED_UINT_8 = 11, /* the wider ones follow */
    CONVERTED_INT_8 = 15,
    CONVERTED_JSON = 19
};

enum {
    LOGICAL_STRING = 1,
    LOGICAL_DECIMAL = 5,
    LOGICAL_DATE = 6,
    LOGICAL_TIME = 7,
    LOGICAL_TIMESTAMP = 8,
    LOGICAL_INTEGER = 10,
    LOGICAL_JSON = 12,
    LOGICAL_UUID = 14
};

enum {
    REPETITION_OPTIONAL = 1,
    UNIT_MICROS = 2,
    TYPE_DEFINED_ORDER = 1
};

static const struct {
    int converted;
    int logical;
} annotations[] = {
    [SP_FIELD_TEXT] = {CONVERTED_UTF8, LOGICAL_STRING},
    [SP_FIELD_JSON] = {CONVERTED_JSON, LOGICAL_JSON},
    [SP_FIELD_BINARY] = {NONE, NONE},
    [SP_FIELD_BOOLEAN] = {NONE, NONE},
    [SP_FIELD_INTEGER] = {CONVERTED_INT_8, LOGICAL_INTEGER},
    [SP_FIELD_FLOAT] = {NONE, NONE},
    [SP_FIELD_DECIMAL] = {CONVERTED_DECIMAL, LOGICAL_DECIMAL},
    [SP_FIELD_DATE] = {CONVERTED_DATE, LOGICAL_DATE},
    [SP_FIELD_TIME] = {CONVERTED_TIME_MICROS, LOGICAL_TIME},
    [SP_FIELD_TIMESTAMP] = {CONVERTED_TIMESTAMP_MICROS, LOGICAL_TIMESTAMP},
    [SP_FIELD_INSTANT] = {CONVERTED_TIMESTAMP_MICROS, LOGICAL_TIMESTAMP},
    [SP_FIELD_UUID] = {NONE, LOGICAL_UUID},
};

static int converted_type(const sp_field *field)
{
    if (field->kind != SP_FIELD_INTEGER)
        return annotations[field->kind].converted;
    return (field->is_unsigned ? CONVERTED_UINT_8 : CONVERTED_INT_8) + __builtin_ctz(field->width);
}

static void add_logical_type(sp_thrift *element, const sp_field *field, unsigned logical)
{
    sp_thrift choice = sp_thrift_struct(element, 10);
    sp_thrift type = sp_thrift_struct(&choice, logical);
    if (logical == LOGICAL_DECIMAL) {
        sp_thrift_i32(&type, 1, field->scale);
        sp_thrift_i32(&type, 2, field->precision);
    } else if (logical == LOGICAL_INTEGER) {
        sp_thrift_i8(&type, 1, field->width * 8);
        sp_thrift_bool(&type, 2, !field->is_unsigned);
    } else if (logical == LOGICAL_TIME || logical == LOGICAL_TIMESTAMP) {
        sp_thrift_bool(&type, 1, field->kind == SP_FIELD_INSTANT); /* isAdjustedToUTC */
        sp_thrift_tag(&type, 2, UNIT_MICROS);
    }
    sp_thrift_end(&type);
    sp_thrift_end(&choice);
}

static void add_schema_element(sp_thrift *file, const sp_field *field)
{
    const sp_physical physical = sp_physical_of(field);
    sp_thrift element = sp_thrift_struct(file, SP_THRIFT_ITEM);
    sp_thrift_i32(&element, 1, physical.type);
    if (physical.type == SP_PARQUET_FIXED_LEN_BYTE_ARRAY)
        sp_thrift_i32(&element, 2, physical.width);
    sp_thrift_i32(&element, 3, REPETITION_OPTIONAL);
    sp_thrift_text(&element, 4, field->column->name);
    const bool is_annotated = physical.type != SP_PARQUET_INT96;
    if (is_annotated && converted_type(field) != NONE)
        sp_thrift_i32(&element, 6, (unsigned)converted_type(field));
    if (field->kind == SP_FIELD_DECIMAL) {
        sp_thrift_i32(&element, 7, field->scale);
        sp_thrift_i32(&element, 8, field->precision);
    }
    if (is_annotated && annotations[field->kind].logical != NONE)
        add_logical_type(&element, field, (unsigned)annotations[field->kind].logical);
    sp_thrift_end(&element);
}

static void add_schema(sp_thrift *file, const sp_schema *schema)
{
    sp_thrift_list(file, 2, SP_THRIFT_STRUCT, schema->count + 1);
    sp_thrift root = sp_thrift_struct(file, SP_THRIFT_ITEM);
    sp_thrift_text(&root, 4, "schema");
    sp_thrift_i32(&root, 5, schema->count);
    sp_thrift_end(&root);
    for (size_t c = 0; c < schema->count; c++)
        add_schema_element(file, &schema->fields[c]);
}

typedef struct placed_chunk {
    sp_chunk_summary summary;
    const char *bounds; /* the least, then the greatest */
    uint64_t offset;
    uint64_t rows;
    unsigned codec;
} placed_chunk;

static void add_statistics(sp_thrift *metadata, const placed_chunk *chunk)
{
    const sp_chunk_summary *summary = &chunk->summary;
    sp_thrift statistics = sp_thrift_struct(metadata, 12);
    sp_thrift_i64(&statistics, 3, summary->null_count);
    if (summary->has_bounds) {
        sp_thrift_binary(&statistics, 5, chunk->bounds + summary->least_size,
                         summary->greatest_size);
        sp_thrift_binary(&statistics, 6, chunk->bounds, summary->least_size);
    }
    sp_thrift_end(&statistics);
}

static void add_page_count(sp_thrift *metadata, sp_page_type type, sp_page_encoding encoding,
                           uint32_t count)
{
    sp_thrift item = sp_thrift_struct(metadata, SP_THRIFT_ITEM);
    sp_thrift_i32(&item, 1, type);
    sp_thrift_i32(&item, 2, encoding);
    sp_thrift_i32(&item, 3, count);
    sp_thrift_end(&item);
}

/* They tell a reader whether the dictionary has every value, so that it can skip the chunk. */
static void add_page_counts(sp_thrift *metadata, const sp_chunk_summary *summary)
{
    sp_thrift_list(metadata, 13, SP_THRIFT_STRUCT, summary->plain_pages > 0 ? 3 : 2);
    add_page_count(metadata, SP_PARQUET_DICTIONARY_PAGE, SP_PARQUET_PLAIN, 1);
    add_page_count(metadata, SP_PARQUET_DATA_PAGE, SP_PARQUET_RLE_DICTIONARY,
                   summary->indexed_pages);
    if (summary->plain_pages > 0)
        add_page_count(metadata, SP_PARQUET_DATA_PAGE, SP_PARQUET_PLAIN, summary->plain_pages);
}

static void add_chunk(sp_thrift *group, const sp_field *field, const placed_chunk *chunk)
{
    const sp_chunk_summary *summary = &chunk->summary;
    const bool has_dictionary = summary->indexed_pages > 0;
    sp_thrift column = sp_thrift_struct(group, SP_THRIFT_ITEM);
    sp_thrift_i64(&column, 2, 0); /* file_offset, which is required but no longer used */

    sp_thrift metadata = sp_thrift_struct(&column, 3);
    sp_thrift_i32(&metadata, 1, sp_physical_of(field).type);
    sp_thrift_list(&metadata, 2, SP_THRIFT_I32, has_dictionary ? 3 : 2);
    sp_thrift_i32(&metadata, SP_THRIFT_ITEM, SP_PARQUET_PLAIN);
    sp_thrift_i32(&metadata, SP_THRIFT_ITEM, SP_PARQUET_RLE);
    if (has_dictionary)
        sp_thrift_i32(&metadata, SP_THRIFT_ITEM, SP_PARQUET_RLE_DICTIONARY);
    sp_thrift_list(&metadata, 3, SP_THRIFT_BINARY, 1);
    sp_thrift_text(&metadata, SP_THRIFT_ITEM, field->column->name);
    sp_thrift_i32(&metadata, 4, chunk->codec);
    sp_thrift_i64(&metadata, 5, chunk->rows);
    sp_thrift_i64(&metadata, 6, summary->raw_size);
    sp_thrift_i64(&metadata, 7, summary->stored_size);
    sp_thrift_i64(&metadata, 9, chunk->offset + summary->dictionary_size);
    if (has_dictionary)
        sp_thrift_i64(&metadata, 11, chunk->offset);
    add_statistics(&metadata, chunk);
    if (has_dictionary)
        add_page_counts(&metadata, summary);
    sp_thrift_end(&metadata);
    sp_thrift_end(&column);
}

static void add_row_group(sp_thrift *file, const sp_schema *schema, unsigned codec,
                          const sp_placed_block *block)
{
    sp_thrift group = sp_thrift_struct(file, SP_THRIFT_ITEM);
    sp_thrift_list(&group, 1, SP_THRIFT_STRUCT, schema->count);
    placed_chunk chunk = {.offset = block->offset, .rows = block->rows, .codec = codec};
    const char *next = block->metadata;
    uint64_t raw_size = 0;
    for (size_t c = 0; c < schema->count; c++) {
        memcpy(&chunk.summary, next, sizeof chunk.summary);
        chunk.bounds = next + sizeof chunk.summary;
        add_chunk(&group, &schema->fields[c], &chunk);
        next = chunk.bounds + chunk.summary.least_size + chunk.summary.greatest_size;
        chunk.offset += chunk.summary.stored_size;
        raw_size += chunk.summary.raw_size;
    }
    sp_thrift_i64(&group, 2, raw_size);
    sp_thrift_i64(&group, 3, block->rows);
    sp_thrift_i64(&group, 5, block->offset);
    sp_thrift_i64(&group, 6, block->size);
    sp_thrift_end(&group);
}

splitplan_status sp_parquet_write_footer(const void *schema, const sp_placed_block *blocks,
                                         size_t block_count, sp_buffer *out, splitplan_error *error)
{
    const sp_parquet_schema *self = schema;
    uint64_t rows = 0;
    for (size_t b = 0; b < block_count; b++)
        rows += blocks[b].rows;

    const size_t start = out->size;
    sp_thrift file = {.out = out};
    sp_thrift_i32(&file, 1, 1); /* version */
    add_schema(&file, &self->fields);
    sp_thrift_i64(&file, 3, rows);
    sp_thrift_list(&file, 4, SP_THRIFT_STRUCT, block_count);
    for (size_t b = 0; b < block_count; b++)
        add_row_group(&file, &self->fields, self->codec_number, &blocks[b]);
    sp_thrift_text(&file, 6, "splitplan version " SPLITPLAN_VERSION);
    sp_thrift_list(&file, 7, SP_THRIFT_STRUCT, self->fields.count);
    for (size_t c = 0; c < self->fields.count; c++)
        sp_thrift_tag(&file, SP_THRIFT_ITEM, TYPE_DEFINED_ORDER);
    sp_thrift_end(&file);

    const size_t size = out->size - start;
    if (size > INT32_MAX) {
        sp_error_format(error, SPLITPLAN_ERROR_OUTPUT,
                        "%zu row groups are too many for one Parquet file", block_count);
        return sp_hint(error, "ask for more splits with -m");
    }
    sp_buffer_append(out, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
    sp_buffer_add(out, SP_PARQUET_MAGIC);
    return sp_buffer_check(out, error);
}

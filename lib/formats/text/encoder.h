/* The functions that all text formats share. */
#ifndef SP_FORMATS_TEXT_ENCODER_H
#define SP_FORMATS_TEXT_ENCODER_H

#include "formats/text/schema.h"

typedef struct sp_text_encoder {
    const sp_text_schema *schema;
    sp_text_thread *thread;
    sp_buffer bytes;
    uint64_t rows;
    uint64_t digest;
} sp_text_encoder;

static inline const sp_text_field *sp_text_field_of(const sp_text_schema *schema, size_t column,
                                                    const splitplan_value *value)
{
    const sp_text_field *field = &schema->fields[column];
    const bool has_own = value->data && field->by_type && value->type <= SPLITPLAN_TYPE_JSON;
    return has_own ? &field->by_type[value->type] : field;
}

/* Appends one field. The schema's slack is free in the encoder's bytes, before and after. */
splitplan_status sp_text_put_field(sp_text_encoder *encoder, size_t column,
                                   const splitplan_value *value, splitplan_error *error);

/* Refuses a value whose characters have effects that the field cannot carry out. */
splitplan_status sp_text_check_effects(const sp_text_encoder *encoder, size_t column,
                                       const sp_text_field *field, unsigned effects,
                                       sp_slice bad_char, splitplan_error *error);

/* Appends any padded text as that field, unconverted, and leaves the slack free after it. */
splitplan_status sp_text_put_slowly(sp_text_encoder *encoder, size_t column,
                                    const sp_text_field *field, sp_slice value,
                                    splitplan_error *error);

/* The rest are the members of sp_format of the same names. */
splitplan_status sp_text_new_schema(const sp_part_spec *parts, sp_arena *arena, const void **made,
                                    splitplan_error *error);
void *sp_text_new_thread_state(const void *schema);
void sp_text_free_thread_state(void *thread);
void *sp_text_new_encoder(const void *schema, void *thread);
void sp_text_free_encoder(void *encoder);
splitplan_status sp_text_encode(void *encoder, const splitplan_batch *batch, size_t *pending,
                                splitplan_error *error);
splitplan_status sp_text_finish_block(void *encoder, sp_block *block, splitplan_error *error);
splitplan_status sp_text_encode_large_row(void *encoder, const splitplan_value *values,
                                          const sp_block_stream *stream, sp_block *block,
                                          splitplan_error *error);
splitplan_status sp_text_write_header(const void *schema, sp_buffer *bytes, splitplan_error *error);
splitplan_status sp_text_compare_file(const void *schema, const char *path, sp_arena *arena,
                                      const char **difference, splitplan_error *error);

/* The members that all text formats share. A block stays in the cache until it is written. */
#define SP_TEXT_FORMAT_MEMBERS                                                                    \
    .block_size = 256 * 1024, .writer_memory = 3 * 1024 * 1024, .new_schema = sp_text_new_schema, \
    .new_thread_state = sp_text_new_thread_state, .free_thread_state = sp_text_free_thread_state, \
    .new_encoder = sp_text_new_encoder, .free_encoder = sp_text_free_encoder,                     \
    .encode = sp_text_encode, .finish_block = sp_text_finish_block,                               \
    .encode_large_row = sp_text_encode_large_row, .write_header = sp_text_write_header,           \
    .compare_file = sp_text_compare_file

#endif

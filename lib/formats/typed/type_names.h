/* Columns and types as users write them in "as-text" and "column-types". */
#ifndef SP_FORMATS_TYPED_TYPE_NAMES_H
#define SP_FORMATS_TYPED_TYPE_NAMES_H

#include "base/slice.h"
#include "formats/typed/field.h"

static inline sp_field sp_decimal_field(unsigned precision, unsigned scale)
{
    return (sp_field){.kind = SP_FIELD_DECIMAL,
                      .width = precision > SP_DECIMAL128_DIGITS ? 32 : 16,
                      .precision = precision,
                      .scale = scale};
}

/* A type as SQL spells it: a word, which may be followed by (SIZE) or (SIZE,SCALE). */
typedef struct sp_type_name {
    sp_slice word;
    bool has_brackets;
    bool is_well_formed;
    unsigned size;
    unsigned scale;
} sp_type_name;

sp_type_name sp_type_name_parse(sp_slice text);

/* Gives the fields the types that the two options ask for. */
splitplan_status sp_schema_apply_requests(const sp_schema_request *request, sp_arena *arena,
                                          sp_schema *schema, splitplan_error *error);

/* Appends the field's type, as "column-types" spells it. */
void sp_add_type_name(sp_buffer *out, const sp_field *field);

#endif

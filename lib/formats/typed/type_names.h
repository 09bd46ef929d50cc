/* Columns and types as users write them in "as-text" and "column-types". */
#ifndef SP_FORMATS_TYPED_TYPE_NAMES_H
#define SP_FORMATS_TYPED_TYPE_NAMES_H

#include "formats/typed/field.h"

static inline sp_field sp_decimal_field(unsigned precision, unsigned scale)
{
    return (sp_field){.kind = SP_FIELD_DECIMAL,
                      .width = precision > SP_DECIMAL128_DIGITS ? 32 : 16,
                      .precision = precision,
                      .scale = scale};
}

/* Gives the fields the types that the two options ask for. */
splitplan_status sp_schema_apply_requests(const sp_config *config, sp_schema *schema,
                                          splitplan_error *error);

void sp_add_type_name(sp_buffer *out, const sp_field *field);

/* A column's name as it is typed in a shell, in either option. */
void sp_add_column_argument(sp_buffer *out, const char *name);

#endif

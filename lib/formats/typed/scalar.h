/* One value, from the text of splitplan/batch.h to a field's fixed-width form. */
#ifndef SP_FORMATS_TYPED_SCALAR_H
#define SP_FORMATS_TYPED_SCALAR_H

#include "formats/typed/field.h"

/*
 * Writes the field's width at `out`, and perhaps up to 7 bytes more. False if the field cannot hold
 * exactly this value, which is not NULL.
 */
typedef bool (*sp_scalar_fn)(const sp_field *field, const splitplan_value *value, char *out);

/* By sp_field_kind, for the kinds whose width is fixed. */
extern const sp_scalar_fn sp_scalar_converters[];

#endif

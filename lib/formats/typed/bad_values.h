/* Values that their column's type cannot hold, and the options that will store them. */
#ifndef SP_FORMATS_TYPED_BAD_VALUES_H
#define SP_FORMATS_TYPED_BAD_VALUES_H

#include "formats/typed/field.h"

#include <stdatomic.h>

/* Fails with an account of a value that the field cannot hold, and of how to store it. */
splitplan_status sp_field_refuse(const sp_field *field, const splitplan_value *value,
                                 splitplan_error *error);

/*
 * The next two are members of sp_format, for a format whose schema starts with an sp_schema. This
 * one marks the columns that hold such a value, and returns whether the batch has any. There is a
 * mark for each column, and they start as zeros.
 */
bool sp_schema_mark_bad_values(const void *opaque, const splitplan_batch *batch,
                               atomic_uchar *marks);

/* Makes the error about one value name all the marked columns, and the remedy for them all. */
void sp_schema_explain_bad_values(const void *opaque, const atomic_uchar *marks,
                                  splitplan_error *error);

#endif

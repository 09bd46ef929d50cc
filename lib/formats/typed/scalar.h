/* One value, from the text of splitplan/batch.h to a field's fixed-width form. */
#ifndef SP_FORMATS_TYPED_SCALAR_H
#define SP_FORMATS_TYPED_SCALAR_H

#include "formats/typed/field.h"
#include "values/cursor.h"

/*
 * Writes the field's width at `out`, and perhaps up to 7 bytes more. False if the field cannot hold
 * exactly this value, which is not NULL.
 */
typedef bool (*sp_scalar_fn)(const sp_field *field, const splitplan_value *value, char *out);

bool sp_convert_boolean(const sp_field *field, const splitplan_value *value, char *out);
bool sp_convert_integer(const sp_field *field, const splitplan_value *value, char *out);
bool sp_convert_float(const sp_field *field, const splitplan_value *value, char *out);
bool sp_convert_decimal(const sp_field *field, const splitplan_value *value, char *out);
bool sp_convert_uuid(const sp_field *field, const splitplan_value *value, char *out);

bool sp_convert_date(const sp_field *field, const splitplan_value *value, char *out);
bool sp_convert_time(const sp_field *field, const splitplan_value *value, char *out);
bool sp_convert_timestamp(const sp_field *field, const splitplan_value *value, char *out);

#endif

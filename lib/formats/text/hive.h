/* Hive's column types, and Sqoop's text for a table that has them. */
#ifndef SP_FORMATS_TEXT_HIVE_H
#define SP_FORMATS_TEXT_HIVE_H

#include "formats/text/encoder.h"

typedef struct sp_hive_type {
    splitplan_type kind; /* OTHER for such as an array, whose text only the user can judge */
    unsigned size; /* bits of an integer or float, digits of a decimal, characters of a string */
    unsigned scale;
} sp_hive_type;

/* Parses a type such as DECIMAL(9,2). A STRING has the size 0. */
sp_hive_type sp_hive_type_parse(sp_slice name);

typedef struct sp_hive_column sp_hive_column;

/* Reads the text of "hive-types" into an array in the schema's arena. */
splitplan_status sp_hive_columns_read(const sp_text_schema *schema, const char *types,
                                      const sp_hive_column **columns, splitplan_error *error);

/* Changes a column's style so that its values are written as its Hive type needs, and checked. */
void sp_hive_column_adapt(const sp_hive_column *columns, size_t column, splitplan_type type,
                          sp_field_style *style);

#endif

/* Sqoop's text for a Hive table, whose column types are in the option "hive-types". */
#ifndef SP_FORMATS_TEXT_HIVE_COLUMNS_H
#define SP_FORMATS_TEXT_HIVE_COLUMNS_H

#include "formats/text/schema.h"

typedef struct sp_hive_column sp_hive_column;

/* Reads the option, which must be set, into an array in the arena. */
splitplan_status sp_hive_columns_read(const sp_part_spec *parts, sp_arena *arena,
                                      const sp_hive_column **columns, splitplan_error *error);

/* Changes a column's style so that its values are written as its Hive type needs, and checked. */
void sp_hive_column_adapt(const sp_hive_column *columns, size_t column, splitplan_type type,
                          sp_field_style *style);

#endif

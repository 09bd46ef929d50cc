/* Which Java type Sqoop would read each column as, and so how it writes its values. */
#ifndef SP_FORMATS_TEXT_JAVA_TYPES_H
#define SP_FORMATS_TEXT_JAVA_TYPES_H

#include "formats/text/schema.h"
#include "formats/text/sqoop.h"

typedef struct sp_java_type {
    const char *names; /* "a|b" */
    sp_convert_fn convert;
    bool is_string;
} sp_java_type;

/* Reads "map-column-java" into `mapped`, which has a NULL for each column. */
splitplan_status sp_java_map_columns(const sp_part_spec *parts, sp_arena *arena,
                                     const sp_java_type **mapped, splitplan_error *error);

/* For the column's values of one type. `mapped` may be NULL. */
sp_java_type sp_java_type_of(const sp_sqoop_settings *settings, const splitplan_column *column,
                             splitplan_type type, const sp_java_type *mapped);

#endif

/* Hive's column types, and which texts its reader turns into the value that they stand for. */
#ifndef SP_FORMATS_TEXT_HIVE_TYPES_H
#define SP_FORMATS_TEXT_HIVE_TYPES_H

#include "base/slice.h"

typedef enum sp_hive_kind {
    SP_HIVE_STRING,
    SP_HIVE_BINARY,
    SP_HIVE_BOOLEAN,
    SP_HIVE_INTEGER,
    SP_HIVE_FLOAT,
    SP_HIVE_DECIMAL,
    SP_HIVE_DATE,
    SP_HIVE_TIMESTAMP,
    SP_HIVE_OTHER /* such as an array, whose text only the user can judge */
} sp_hive_kind;

typedef struct sp_hive_type {
    sp_hive_kind kind;
    unsigned size; /* bits of an integer or float, digits of a decimal, characters of a string */
    unsigned scale;
} sp_hive_type;

/* Parses a type such as DECIMAL(9,2). A STRING has the size 0. */
sp_hive_type sp_hive_type_parse(sp_slice name);

/* Whether Hive reads a field's text unchanged. `escape` is the table's escape character, or NUL. */
bool sp_hive_type_holds(sp_hive_type type, sp_slice text, char escape);

#endif

/* Helpers for the public column and value types. */
#ifndef SP_VALUES_TYPES_H
#define SP_VALUES_TYPES_H

#include "base/json.h"

#include <splitplan/batch.h>

/* The reverse of splitplan_type_name. */
bool sp_type_parse(const char *name, splitplan_type *type);

static inline splitplan_type sp_value_type(const splitplan_column *column,
                                           const splitplan_value *value)
{
    return column->is_dynamic ? (splitplan_type)value->type : column->type;
}

static inline bool sp_type_is_number(splitplan_type type)
{
    return type == SPLITPLAN_TYPE_INTEGER || type == SPLITPLAN_TYPE_DECIMAL ||
           type == SPLITPLAN_TYPE_FLOAT;
}

/* Whether its values start with a date. */
static inline bool sp_type_has_date(splitplan_type type)
{
    return type == SPLITPLAN_TYPE_DATE || type == SPLITPLAN_TYPE_TIMESTAMP ||
           type == SPLITPLAN_TYPE_TIMESTAMP_TZ;
}

/* The bytes of a value that is not NULL. */
static inline sp_slice sp_value_text(const splitplan_value *value)
{
    return (sp_slice){value->data, value->size};
}

/* A terminated copy. */
splitplan_value sp_value_copy(sp_arena *arena, splitplan_value value);

/* Whether they are the same bytes. The server may find different bytes equal too. */
bool sp_value_same(const splitplan_value *a, const splitplan_value *b);

/* A deep copy, or NULL. */
splitplan_column *sp_columns_copy(sp_arena *arena, const splitplan_column *columns, size_t count);

static inline size_t sp_row_size(const splitplan_value *row, size_t column_count)
{
    size_t size = 0;
    for (size_t c = 0; c < column_count; c++)
        size += row[c].data ? row[c].size : 0;
    return size;
}

/* A column as JSON, the same in plans and in manifests. */
json_t *sp_column_to_json(const splitplan_column *column);

/* The reverse. The text goes into the arena. */
splitplan_status sp_column_from_json(const json_t *object, sp_arena *arena,
                                     splitplan_column *column, splitplan_error *error);

#endif

/* Helpers for the public column and value types. */
#ifndef SP_VALUES_TYPES_H
#define SP_VALUES_TYPES_H

#include "base/arena.h"

#include <splitplan/batch.h>

/* The reverse of splitplan_type_name. */
bool sp_type_parse(const char *name, splitplan_type *type);

static inline splitplan_type sp_value_type(const splitplan_column *column,
                                           const splitplan_value *value)
{
    return column->is_dynamic ? (splitplan_type)value->type : column->type;
}

/* A terminated copy. */
splitplan_value sp_value_copy(sp_arena *arena, splitplan_value value);

/* Whether they are the same bytes. The server may find different bytes equal too. */
bool sp_value_same(const splitplan_value *a, const splitplan_value *b);

/* A deep copy, or NULL. */
splitplan_column *sp_columns_copy(sp_arena *arena, const splitplan_column *columns, size_t count);

#endif

/* A column as JSON, the same in plans and in manifests. */
#ifndef SP_VALUES_COLUMN_JSON_H
#define SP_VALUES_COLUMN_JSON_H

#include "base/json.h"

#include <splitplan/batch.h>

json_t *sp_column_to_json(const splitplan_column *column);

/* Its text goes into the arena. */
splitplan_status sp_column_from_json(const json_t *object, sp_arena *arena,
                                     splitplan_column *column, splitplan_error *error);

#endif

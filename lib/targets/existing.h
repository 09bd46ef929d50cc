/* What a target directory holds already, as it was last listed, and what may be done about it. */
#ifndef SP_TARGETS_EXISTING_H
#define SP_TARGETS_EXISTING_H

#include "targets/append.h"
#include "targets/storage/storage.h"

/* Refuses a target that is not empty, unless it `may_replace` it and only extracts wrote there. */
splitplan_status sp_existing_check(sp_storage *target, bool may_replace, splitplan_error *error);

/*
 * Refuses parts that cannot be read together with the target's. It fills in the directories of the
 * addition. If the target is not local and its staging is not locked, it locks that for a while.
 */
splitplan_status sp_existing_check_append(sp_storage *target, sp_addition addition,
                                          splitplan_error *error);

/* The number after the highest that a part has, or 0. */
int64_t sp_existing_next_number(const sp_storage *target);

/* Adds a record of each of the target's parts to `records`, the parts of a new manifest. */
splitplan_status sp_existing_add_records(sp_storage *target, json_t *records,
                                         splitplan_error *error);

#endif

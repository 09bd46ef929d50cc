/* What a target directory holds already, as it was last listed, and what may be done about it. */
#ifndef SP_TARGETS_EXISTING_H
#define SP_TARGETS_EXISTING_H

#include "targets/storage/storage.h"

/* Gives a local directory that holds one of the target's files, or a copy of it if it is listed. */
splitplan_status sp_existing_reach(sp_storage *target, const char *name, const char **directory,
                                   splitplan_error *error);

/* Gives the JSON of the target's manifest, or NULL if it has none. */
splitplan_status sp_existing_load_manifest(sp_storage *target, json_t **manifest,
                                           splitplan_error *error);

/* Refuses a target that is not empty, unless it `may_replace` it and only extracts wrote there. */
splitplan_status sp_existing_check(sp_storage *target, bool may_replace, splitplan_error *error);

/* The number after the highest that a part has, or 0. */
int64_t sp_existing_next_number(const sp_storage *target);

/* Adds a record of each of the target's parts to `records`, the parts of a new manifest. */
splitplan_status sp_existing_add_records(sp_storage *target, json_t *records,
                                         splitplan_error *error);

#endif

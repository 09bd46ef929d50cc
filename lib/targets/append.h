/* Whether new parts can be read together with those that a target holds already. */
#ifndef SP_TARGETS_APPEND_H
#define SP_TARGETS_APPEND_H

#include "targets/storage/storage.h"

/*
 * Refuses parts whose columns, format, delimiters, compression or header differ from those that
 * were last listed. A file that the manifest does not list is judged by its name and its contents.
 * For a target that is not local, it locks the staging for a while if the caller has not.
 */
splitplan_status sp_append_check(sp_storage *target, const sp_part_spec *parts,
                                 splitplan_error *error);

#endif

/* Where a local target really is, whether it can be renamed, and where its staging goes. */
#ifndef SP_TARGETS_STORAGE_POSIX_PATH_H
#define SP_TARGETS_STORAGE_POSIX_PATH_H

#include "targets/storage/storage.h"

/* The staging's name inside a target that it cannot lie beside. */
#define SP_INNER_STAGING_NAME ".splitplan"

/* Makes `local_path` absolute, with no links in it. `own` becomes the path of its parent. */
splitplan_status sp_posix_resolve(sp_storage *target, splitplan_error *error);

#endif

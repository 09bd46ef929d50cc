/* The list of storage back ends. */
#ifndef SP_TARGETS_STORAGE_BACKENDS_H
#define SP_TARGETS_STORAGE_BACKENDS_H

#include "targets/storage/storage.h"

/* Chooses the back end for the path. */
splitplan_status sp_storage_locate(sp_storage *storage, splitplan_error *error);

#endif

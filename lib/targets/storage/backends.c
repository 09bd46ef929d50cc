#include "targets/storage/storage.h"

extern const sp_storage_backend sp_hadoop_storage, sp_posix_storage;

/* Each is asked in turn whether a path is its own. The last takes any. */
static const sp_storage_backend *const backends[] = {
    &sp_hadoop_storage,
    &sp_posix_storage,
};

splitplan_status sp_storage_locate(sp_storage *storage, splitplan_error *error)
{
    bool is_found = false;
    for (size_t i = 0; i < SP_COUNT(backends) && !is_found; i++) {
        storage->backend = backends[i];
        SP_TRY(storage->backend->locate(storage, &is_found, error));
    }
    return SPLITPLAN_OK;
}

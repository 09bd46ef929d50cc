#include "targets/storage/storage.h"

/* Each is asked in turn whether a path is its own. The last takes any. */
#define BACKENDS(X)      \
    X(sp_hadoop_storage) \
    X(sp_posix_storage)

#define DECLARE(name) extern const sp_storage_backend name;
#define ADDRESS(name) &(name),

BACKENDS(DECLARE)

splitplan_status sp_storage_locate(sp_storage *storage, splitplan_error *error)
{
    static const sp_storage_backend *const backends[] = {BACKENDS(ADDRESS)};
    bool is_found = false;
    for (size_t i = 0; i < SP_COUNT(backends) && !is_found; i++) {
        storage->backend = backends[i];
        SP_TRY(storage->backend->locate(storage, &is_found, error));
    }
    return SPLITPLAN_OK;
}

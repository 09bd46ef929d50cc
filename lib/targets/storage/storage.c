#include "targets/storage/storage.h"

#include "base/hash.h"
#include "base/text_file.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* Each is asked in turn whether a path is its own. The last takes any. */
static const sp_storage_backend *const backends[] = {
    &sp_hadoop_storage,
    &sp_posix_storage,
};

splitplan_status sp_storage_locate(sp_storage *storage, splitplan_error *error)
{
    for (size_t i = 0; i < SP_COUNT(backends) && !storage->backend; i++)
        SP_TRY(backends[i]->locate(storage, error));
    return SPLITPLAN_OK;
}

splitplan_status sp_storage_resolve(sp_storage *storage, splitplan_error *error)
{
    SP_TRY(storage->backend->resolve(storage, error));
    if (storage->local_path)
        return SPLITPLAN_OK;
    size_t size = strlen(storage->path);
    while (size > 0 && storage->path[size - 1] == '/')
        size--;
    const char *path =
        sp_arena_printf(storage->arena, "%s/splitplan-%u-%016" PRIx64, sp_temporary_directory(),
                        (unsigned)geteuid(), XXH3_64bits(storage->path, size));
    return sp_absolute_path(storage->arena, path, &storage->staging.path, error);
}

splitplan_status sp_storage_reach(sp_storage *storage, const char *name, const char **directory,
                                  splitplan_error *error)
{
    *directory = storage->local_path;
    if (*directory)
        return SPLITPLAN_OK;

    /* Copies serve for as long as no file has come or gone. */
    if (!storage->copies || storage->copied_from != storage->listing.count)
        SP_TRY(sp_staging_renew(&storage->staging, SP_STAGED_WORK "/copies", storage->arena,
                                &storage->copies, error));
    storage->copied_from = storage->listing.count;
    *directory = storage->copies;
    const char *copy = sp_arena_printf(storage->arena, "%s/%s", storage->copies, name);
    SP_TRY(sp_arena_check(storage->arena, error));
    if (!sp_listing_find(&storage->listing, name) || sp_file_exists(AT_FDCWD, copy))
        return SPLITPLAN_OK;
    return storage->backend->fetch(storage, name, copy, error);
}

#include "sqoop/leftovers.h"

#include "targets/existing.h"
#include "targets/names.h"
#include "targets/storage/backends.h"

#include <string.h>

static void note(sp_leftovers *leftovers, const char *name, bool is_directory)
{
    if (strcmp(name, SP_LOADED_NAME) == 0)
        leftovers->is_in_doubt = true;
    else if (!sp_name_is_hidden(name))
        leftovers->has_parts = true;
    else if (sp_name_is_output(name, is_directory, NULL))
        leftovers->has_markers = true;
    else
        leftovers->has_strangers = true;
}

static splitplan_status locate(const sp_hadoop *hadoop, const sp_config *config, sp_arena *arena,
                               sp_place directory, sp_storage *storage, splitplan_error *error)
{
    *storage = (sp_storage){.path = directory.path,
                            .hadoop = directory.on_hadoop ? hadoop : NULL,
                            .config = config,
                            .arena = arena};
    return sp_storage_locate(storage, error);
}

splitplan_status sp_leftovers_find(const sp_hadoop *hadoop, const splitplan_options *options,
                                   sp_arena *arena, sp_place directory, sp_stopping stopping,
                                   sp_leftovers *leftovers, splitplan_error *error)
{
    *leftovers = (sp_leftovers){0};
    sp_storage storage;
    SP_TRY(locate(hadoop, options, arena, directory, &storage, error));
    storage.is_cleaning_up = stopping == SP_STOP_IF_HUNG;
    SP_TRY(storage.backend->list(&storage, error));
    for (size_t i = 0; i < storage.listing.count; i++)
        note(leftovers, storage.listing.entries[i].name, storage.listing.entries[i].is_directory);
    return SPLITPLAN_OK;
}

splitplan_status sp_leftovers_check(const sp_hadoop *hadoop, const splitplan_options *options,
                                    sp_arena *arena, sp_place directory,
                                    const splitplan_column *columns, size_t column_count,
                                    splitplan_error *error)
{
    sp_storage storage;
    SP_TRY(locate(hadoop, options, arena, directory, &storage, error));
    SP_TRY(storage.backend->list(&storage, error));
    const sp_addition addition = {
        .config = options, .columns = columns, .column_count = column_count};
    return sp_existing_check_append(&storage, addition, error);
}

splitplan_status sp_leftovers_mark_in_doubt(const sp_hadoop *hadoop,
                                            const splitplan_options *options, sp_arena *arena,
                                            sp_place directory, splitplan_error *error)
{
    sp_storage storage;
    SP_TRY(locate(hadoop, options, arena, directory, &storage, error));
    return storage.backend->touch(&storage, SP_LOADED_NAME, error);
}

splitplan_status sp_leftovers_remove(const sp_hadoop *hadoop, const splitplan_options *options,
                                     sp_arena *arena, sp_place directory, splitplan_error *error)
{
    sp_storage storage;
    SP_TRY(locate(hadoop, options, arena, directory, &storage, error));
    return storage.backend->remove(&storage, error);
}

#include "sqoop/leftovers.h"

#include "targets/hadoop/earlier.h"
#include "targets/hadoop/spool.h"
#include "targets/names.h"

#include <string.h>
#include <unistd.h>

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

splitplan_status sp_leftovers_find(const sp_hadoop *hadoop, const splitplan_options *options,
                                   sp_arena *arena, sp_place directory, sp_stopping stopping,
                                   sp_leftovers *leftovers, splitplan_error *error)
{
    *leftovers = (sp_leftovers){0};
    if (directory.on_hadoop) {
        sp_hadoop_entry *entries = NULL;
        size_t count = 0;
        SP_TRY(sp_hadoop_list(hadoop, options, arena,
                              sp_arena_printf(arena, "%s/*", directory.path), stopping, &entries,
                              &count, error));
        for (size_t i = 0; i < count; i++)
            note(leftovers, entries[i].name, entries[i].is_directory);
        return SPLITPLAN_OK;
    }
    sp_listing listing;
    if (!sp_file_list(AT_FDCWD, directory.path, arena, &listing))
        return sp_file_fail(error, "list \"%s\"", directory.path);
    for (size_t i = 0; i < listing.count; i++)
        note(leftovers, listing.entries[i].name, listing.entries[i].is_directory);
    return SPLITPLAN_OK;
}

static splitplan_status check_on_hadoop(sp_earlier *earlier, const splitplan_column *columns,
                                        size_t column_count, splitplan_error *error)
{
    sp_arena *arena = earlier->arena;
    sp_hadoop_entry *entries = NULL;
    SP_TRY(sp_hadoop_list(earlier->hadoop, earlier->config, arena,
                          sp_arena_printf(arena, "%s/*", earlier->directory), SP_STOP_AT_ONCE,
                          &entries, &earlier->count, error));
    earlier->entries = entries;
    const char *scratch = NULL;
    int lock = -1;
    SP_TRY(sp_spool_claim(arena, earlier->directory, &scratch, &lock, error));
    splitplan_status status = sp_earlier_fetch(earlier, scratch, error);
    if (status == SPLITPLAN_OK)
        status = sp_earlier_check(earlier, columns, column_count, error);
    (void)sp_file_remove(AT_FDCWD, earlier->copies);
    (void)rmdir(scratch);
    close(lock);
    return status;
}

splitplan_status sp_leftovers_check(const sp_hadoop *hadoop, const splitplan_options *options,
                                    sp_arena *arena, sp_place directory,
                                    const splitplan_column *columns, size_t column_count,
                                    splitplan_error *error)
{
    sp_earlier earlier = {
        .hadoop = hadoop, .config = options, .arena = arena, .directory = directory.path};
    if (directory.on_hadoop)
        return check_on_hadoop(&earlier, columns, column_count, error);
    sp_listing listing;
    if (!sp_file_list(AT_FDCWD, directory.path, arena, &listing))
        return sp_file_fail(error, "list \"%s\"", directory.path);
    const sp_addition addition = {options, columns, column_count, directory.path, directory.path};
    return sp_earlier_check_listing(&addition, &listing, error);
}

splitplan_status sp_leftovers_mark_in_doubt(const sp_hadoop *hadoop,
                                            const splitplan_options *options, sp_arena *arena,
                                            sp_place directory, splitplan_error *error)
{
    const char *path = sp_arena_printf(arena, "%s/%s", directory.path, SP_LOADED_NAME);
    if (directory.on_hadoop)
        return sp_hadoop_fs(hadoop, options, arena, SP_ARGUMENTS("-touchz", "--", path),
                            SP_STOP_IF_HUNG, NULL, error);
    return sp_file_save(AT_FDCWD, path, "", 0) ? SPLITPLAN_OK
                                               : sp_file_fail(error, "write \"%s\"", path);
}

splitplan_status sp_leftovers_remove(const sp_hadoop *hadoop, const splitplan_options *options,
                                     sp_arena *arena, sp_place directory, splitplan_error *error)
{
    if (directory.on_hadoop)
        return sp_hadoop_fs(hadoop, options, arena,
                            SP_ARGUMENTS("-rm", "-r", "-skipTrash", "--", directory.path),
                            SP_STOP_IF_HUNG, NULL, error);
    return sp_file_remove(AT_FDCWD, directory.path)
               ? SPLITPLAN_OK
               : sp_file_fail(error, "remove \"%s\"", directory.path);
}

/*
 * Tasks that nobody coordinates. Each renames its finished parts into the target, over any earlier
 * attempt's. The first leaves a hidden description there, which keeps other jobs' parts out.
 */
#include "targets/document.h"
#include "targets/names.h"
#include "targets/state.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static const char *path_in_target(sp_store *store, const char *name)
{
    return sp_arena_printf(&store->arena, "%s/%s", store->publisher.task_directory, name);
}

/* Sets `*exists`, and refuses a description that is not this job's. */
static splitplan_status check_description(sp_store *store, bool *exists, splitplan_error *error)
{
    const char *path = path_in_target(store, SP_LONE_TASKS_NAME);
    SP_TRY(sp_arena_check(&store->arena, error));
    json_t *saved = NULL;
    *exists = sp_document_load_file(AT_FDCWD, path, &saved);
    if (!*exists)
        return errno == ENOENT ? SPLITPLAN_OK : sp_file_fail(error, "read \"%s\"", path);

    const char *key = sp_document_difference(store->description, saved);
    if (key) {
        sp_error_format(error, SPLITPLAN_ERROR_USAGE, "\"%s\" holds the parts of tasks with %s %s",
                        store->publisher.storage.path,
                        strcmp(key, "columns") == 0 ? "other" : "another", key);
        (void)sp_hint(error, "remove it, or choose another --target-dir");
    }
    json_decref(saved);
    return key ? SPLITPLAN_ERROR_USAGE : SPLITPLAN_OK;
}

splitplan_status sp_lone_tasks_begin(sp_store *store, splitplan_error *error)
{
    if (store->config.target.append)
        return sp_fail(
            error, SPLITPLAN_ERROR_USAGE,
            "--append and --split exclude each other, unless a coordinator publishes the parts");
    /* Each task may reach the database by another address. */
    (void)json_object_del(store->description, "job");

    sp_listing listing;
    bool is_ours = false;
    SP_TRY(sp_publisher_list_tasks(&store->publisher, &listing, error));
    SP_TRY(check_description(store, &is_ours, error));
    for (size_t i = 0; i < listing.count; i++) {
        const char *name = listing.entries[i].name;
        if (is_ours &&
            (name[0] == '.' || sp_name_part_number(name, store->config.target.part_prefix) >= 0))
            continue;
        sp_error_format(
            error, SPLITPLAN_ERROR_USAGE,
            "cannot add splits to \"%s\": it holds \"%s\", which no task of this plan wrote",
            store->publisher.storage.path, name);
        return sp_hint(error,
                       "--split replaces only its own parts, so give it a directory of its own");
    }
    return SPLITPLAN_OK;
}

static splitplan_status claim_target(sp_store *store, const char *stored, splitplan_error *error)
{
    bool exists = false;
    SP_TRY(check_description(store, &exists, error));
    if (exists)
        return SPLITPLAN_OK;
    const char *path = path_in_target(store, SP_LONE_TASKS_NAME);
    const char *draft = sp_arena_printf(&store->arena, "%s.json", stored);
    SP_TRY(sp_arena_check(&store->arena, error));

    const int staging = store->publisher.storage.staging.directory;
    const bool is_claimed =
        (mkdirat(AT_FDCWD, store->publisher.task_directory, 0777) == 0 || errno == EEXIST) &&
        sp_document_save(store->description, staging, draft) &&
        sp_file_move(staging, draft, AT_FDCWD, path);
    splitplan_status status = SPLITPLAN_OK;
    if (!is_claimed)
        status = errno == EEXIST ? check_description(store, &exists, error)
                                 : sp_file_fail(error, "write \"%s\"", path);
    (void)sp_file_remove(staging, draft);
    return status;
}

splitplan_status sp_lone_tasks_hand_in(sp_store *store, size_t split, splitplan_error *error)
{
    const sp_split_state *state = &store->splits[split];
    const char *path = path_in_target(store, state->part.file);
    SP_TRY(claim_target(store, state->output.stored, error));
    if (renameat(store->publisher.storage.staging.directory, state->output.stored, AT_FDCWD,
                 path) != 0 ||
        !sp_file_sync(AT_FDCWD, store->publisher.task_directory))
        return sp_file_fail(error, "move \"%s\" into place", state->output.shown);
    return SPLITPLAN_OK;
}

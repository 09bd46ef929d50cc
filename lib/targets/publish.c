/*
 * Moving finished parts into place.
 *
 * The whole directory is put together in the staging and synced, and one rename publishes it. An
 * append links the old files into it first. Two cases cannot work that way, and leave a trace in
 * the staging by which the next run puts things right after a crash:
 *
 * - A file system that cannot exchange two directories gets two renames.
 * - A directory that must stay, or whose contents cannot be linked, has the files moved into it.
 *   They count from the moment at which the manifest follows them.
 */
#include "base/cancel.h"
#include "targets/names.h"
#include "targets/state.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct publication {
    sp_store *store;
    const sp_directory *target;
    int staging;
    int fresh;           /* the directory that is being put together */
    int old;             /* the target, or -1 if it does not exist */
    sp_listing existing; /* in the target */
} publication;

static void close_directory(int directory)
{
    if (directory >= 0)
        (void)sp_file_close(directory, false);
}

/* A link leaves the part where a resumed run or another publisher would look for it. */
static splitplan_status gather_parts(const publication *p, splitplan_error *error)
{
    for (size_t i = 0; i < p->store->split_count; i++) {
        sp_split_state *state = &p->store->splits[i];
        const char *stored = state->output.stored;
        if (sp_cancel_requested(p->store->config.hooks.cancel))
            return sp_cancelled(error);
        SP_TRY(sp_output_sync(&p->store->encoding, &state->output, error));
        if (linkat(p->staging, stored, p->fresh, state->part.file, 0) != 0 &&
            !sp_file_move(p->staging, stored, p->fresh, state->part.file))
            return sp_file_fail(error, "stage \"%s\"", state->output.shown);
    }
    return SPLITPLAN_OK;
}

static splitplan_status add_markers(const publication *p, const sp_outcome *outcome,
                                    splitplan_error *error)
{
    sp_buffer text = {0};
    const sp_listing kept = p->store->config.target.append ? p->existing : (sp_listing){0};
    splitplan_status status = sp_summary_write(p->store, outcome, &kept, &text, error);
    if (status == SPLITPLAN_OK &&
        !(sp_file_save(p->fresh, SP_MANIFEST_NAME, text.data, text.size) &&
          sp_file_save(p->fresh, SP_SUCCESS_NAME, "", 0)))
        status = sp_file_fail(error, "write the manifest of \"%s\"", p->target->shown);
    sp_buffer_free(&text);
    return status;
}

static bool link_existing(const publication *p)
{
    for (size_t i = 0; i < p->existing.count; i++) {
        const char *name = p->existing.entries[i].name;
        if (strcmp(name, SP_MANIFEST_NAME) != 0 && strcmp(name, SP_SUCCESS_NAME) != 0 &&
            linkat(p->old, name, p->fresh, name, 0) != 0)
            return false;
    }
    return true;
}

/* Where this moves the new directory away and no more, recovery brings the previous one back. */
static void swap_back(const publication *p)
{
    if (sp_file_exists(p->staging, SP_STAGED_NEW))
        (void)renameat2(p->staging, SP_STAGED_NEW, AT_FDCWD, p->target->path, RENAME_EXCHANGE);
    else
        (void)renameat(AT_FDCWD, p->target->path, p->staging, SP_STAGED_NEW);
}

/* Another program may have added files since the old ones were linked. */
static void rescue_latecomers(const publication *p)
{
    sp_listing listing;
    if (!sp_file_list(p->old, ".", &p->store->arena, &listing))
        return;
    for (size_t i = 0; i < listing.count; i++)
        (void)sp_file_move(p->old, listing.entries[i].name, p->fresh, listing.entries[i].name);
}

static splitplan_status replace_directory(const publication *p, splitplan_error *error)
{
    sp_file_inherit_access(p->fresh, p->old);
    if (!sp_file_sync(p->fresh, ".") ||
        !sp_staging_swap_in(p->staging, p->target, p->existing.count > 0))
        return sp_file_fail(error, "move the parts to \"%s\"", p->target->shown);
    /* A directory that may be written but not read cannot be opened to be synced. */
    if (!sp_file_sync(AT_FDCWD, p->target->parent) && errno != EACCES) {
        const splitplan_status status = sp_file_fail(error, "sync \"%s\"", p->target->parent);
        swap_back(p);
        return status;
    }
    if (p->store->config.target.append && p->existing.count > 0)
        rescue_latecomers(p);
    return SPLITPLAN_OK;
}

static bool announce_moves(const publication *p)
{
    sp_buffer names = {0};
    for (size_t i = 0; i < p->store->split_count; i++) {
        const char *name = p->store->splits[i].part.file;
        sp_buffer_append(&names, name, strlen(name) + 1);
    }
    errno = ENOMEM;
    const bool is_saved = !names.failed && sp_file_sync(p->fresh, ".") &&
                          sp_file_save(p->staging, SP_STAGED_MOVING, names.data, names.size) &&
                          sp_file_sync(p->staging, ".");
    sp_buffer_free(&names);
    return is_saved;
}

static splitplan_status move_files_in(const publication *p, splitplan_error *error)
{
    bool is_moved = announce_moves(p);
    for (size_t i = 0; is_moved && i < p->store->split_count; i++) {
        const char *name = p->store->splits[i].part.file;
        is_moved = sp_file_move(p->fresh, name, p->old, name);
    }
    if (!is_moved || !sp_file_sync(p->old, ".") ||
        renameat(p->fresh, SP_MANIFEST_NAME, p->old, SP_MANIFEST_NAME) != 0)
        return sp_file_fail(error, "move the parts to \"%s\"", p->target->shown);
    if (renameat(p->fresh, SP_SUCCESS_NAME, p->old, SP_SUCCESS_NAME) != 0 ||
        !sp_file_sync(p->old, "."))
        return sp_file_fail(error, "complete \"%s\", though its parts and manifest are in place",
                            p->target->shown);
    return SPLITPLAN_OK;
}

static splitplan_status publish(publication *p, const sp_outcome *outcome, splitplan_error *error)
{
    sp_store *store = p->store;
    if (sp_file_remove(p->staging, SP_STAGED_NEW) && mkdirat(p->staging, SP_STAGED_NEW, 0777) == 0)
        p->fresh = sp_file_open_directory(p->staging, SP_STAGED_NEW);
    if (p->fresh < 0)
        return sp_file_fail(error, "make a directory in \"%s\"", p->target->staging);
    SP_TRY(gather_parts(p, error));

    /* Something else may have written to the target since the run began. */
    SP_TRY(sp_directory_check(p->target, &store->config, &store->arena, &p->existing, error));
    p->old = sp_file_open_directory(AT_FDCWD, p->target->path);
    if (p->old < 0 && (errno != ENOENT || p->target->fixed_role))
        return sp_file_fail(error, "open \"%s\"", p->target->shown);
    SP_TRY(add_markers(p, outcome, error));

    if (p->target->fixed_role || (store->config.target.append && !link_existing(p)))
        return move_files_in(p, error);
    return replace_directory(p, error);
}

splitplan_status sp_publish(sp_store *store, const sp_outcome *outcome, splitplan_error *error)
{
    publication p = {store, &store->target, store->staging.directory, -1, -1, {0}};
    const splitplan_status status = publish(&p, outcome, error);
    /* At once, or a later run might resume from parts that are already published. */
    if (status == SPLITPLAN_OK)
        (void)sp_file_remove(p.staging, SP_STAGED_JOURNAL);
    close_directory(p.fresh);
    close_directory(p.old);
    return status;
}

static bool settle_moves(int fresh, int target, const sp_buffer *names)
{
    if (!sp_file_exists(fresh, SP_MANIFEST_NAME))
        return renameat(fresh, SP_SUCCESS_NAME, target, SP_SUCCESS_NAME) == 0 || errno == ENOENT;
    for (size_t at = 0; at < names->size && memchr(names->data + at, 0, names->size - at);) {
        const char *name = names->data + at;
        if (!strchr(name, '/') && !sp_file_exists(fresh, name) &&
            renameat(target, name, fresh, name) != 0 && errno != ENOENT)
            return false;
        at += strlen(name) + 1;
    }
    return true;
}

static bool recover_moves(const sp_staging *staging)
{
    if (!sp_file_exists(staging->directory, SP_STAGED_MOVING))
        return true;
    sp_buffer names = {0};
    const int fresh = sp_file_open_directory(staging->directory, SP_STAGED_NEW);
    const int target = fresh >= 0 ? sp_file_open_directory(AT_FDCWD, staging->target->path) : -1;
    const bool is_settled = target < 0
                                ? errno == ENOENT
                                : sp_file_load(staging->directory, SP_STAGED_MOVING, &names) &&
                                      settle_moves(fresh, target, &names);
    sp_buffer_free(&names);
    close_directory(fresh);
    close_directory(target);
    return is_settled && sp_file_remove(staging->directory, SP_STAGED_MOVING);
}

static bool recover_previous(const sp_staging *staging)
{
    if (!sp_file_exists(staging->directory, SP_STAGED_PREVIOUS))
        return true;
    /* With the new directory still staged, the second rename has not happened. */
    if (sp_file_exists(staging->directory, SP_STAGED_NEW))
        return renameat(staging->directory, SP_STAGED_PREVIOUS, AT_FDCWD, staging->target->path) ==
               0;
    return sp_file_remove(staging->directory, SP_STAGED_PREVIOUS);
}

splitplan_status sp_publish_recover(const sp_staging *staging, splitplan_error *error)
{
    if (recover_previous(staging) && recover_moves(staging))
        return SPLITPLAN_OK;
    return sp_file_fail(error, "restore \"%s\" from \"%s\", where a run was cut short",
                        staging->target->shown, staging->target->staging);
}

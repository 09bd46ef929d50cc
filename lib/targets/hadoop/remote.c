/*
 * Every `hadoop fs` starts a JVM, so each step is one command, with only Hadoop 2.7's options.
 * `-mv` puts a directory inside a
 * destination that exists, so a directory is always moved to its parent under the name that it
 * already has: that fails, as it should, if something else got there first.
 */
#include "targets/hadoop/remote.h"

#include "base/cancel.h"
#include "targets/hadoop/remote_access.h"
#include "targets/hadoop/spool.h"
#include "targets/names.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *staging_name(const sp_remote *remote)
{
    return sp_arena_printf(remote->arena, "_%s.splitplan-%s", remote->name, remote->owner);
}

static const char *in_parent(const sp_remote *remote, const char *path)
{
    return sp_arena_printf(remote->arena, "%s%s", remote->parent, path);
}

/* This run's directory, and then `rest`. */
static const char *in_staging(const sp_remote *remote, const char *rest)
{
    return sp_arena_printf(remote->arena, "%s%s/%s%s", remote->parent, staging_name(remote),
                           remote->label, rest);
}

static const char *staged(const sp_remote *remote, const char *suffix)
{
    return in_staging(remote, sp_arena_printf(remote->arena, "/%s%s", remote->name, suffix));
}

static splitplan_status fs(const sp_remote *remote, const char *const *arguments,
                           splitplan_error *error)
{
    return sp_hadoop_fs(remote->hadoop, remote->config, remote->arena, arguments, SP_STOP_IF_HUNG,
                        NULL, error);
}

static splitplan_status sort_entries(sp_remote *remote, const sp_hadoop_entry *entries,
                                     size_t count, size_t label_depth, splitplan_error *error)
{
    sp_hadoop_entry *held = sp_arena_array(remote->arena, count, sizeof *held);
    size_t held_count = 0;
    remote->staged = (sp_texts){0};
    remote->exists = false;
    remote->displaced = NULL;
    SP_TRY(sp_arena_check(remote->arena, error));
    for (const sp_hadoop_entry *entry = entries; entry < entries + count; entry++) {
        if (entry->depth < label_depth && !entry->is_directory)
            return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                           "cannot write to \"%s\": it is not a directory", remote->target);
        if (entry->depth < label_depth) {
            remote->exists = true;
            remote->access = entry->access;
        } else if (entry->depth == label_depth + 1) {
            remote->displaced = entry->path;
        } else if (entry->depth > label_depth) {
            sp_texts_add(remote->arena, &remote->staged, entry->name);
        } else if (strcmp(entry->parent, remote->name) == 0) {
            held[held_count++] = *entry;
        }
    }
    /* Copies serve for as long as no file has come or gone. */
    const char *copies = held_count == remote->held.count ? remote->held.copies : NULL;
    remote->held =
        (sp_earlier){remote->hadoop, remote->config, remote->arena, in_parent(remote, remote->name),
                     held,           held_count,     copies};
    return sp_arena_check(remote->arena, error);
}

/* Lists the target and the staging. Finding this run's own directory proves the listing sound. */
static splitplan_status survey(sp_remote *remote, sp_stopping stopping, splitplan_error *error)
{
    const char *name = remote->name;
    const char *own =
        sp_arena_printf(remote->arena, "%s/%s/%s", staging_name(remote), remote->label, name);
    const char *pattern =
        sp_arena_printf(remote->arena, "%s{%s,%s/*,%s/*,%s/*,_%s.splitplan-*/*/%s.old}",
                        remote->parent, name, name, staging_name(remote), own, name, name);
    sp_hadoop_entry *entries = NULL;
    size_t count = 0;
    SP_TRY(sp_hadoop_list(remote->hadoop, remote->config, remote->arena, pattern, stopping,
                          &entries, &count, error));
    for (size_t i = 0; i < count; i++) {
        if (strcmp(entries[i].name, remote->label) != 0)
            continue;
        remote->usual_access = entries[i].access;
        return sort_entries(remote, entries, count, entries[i].depth, error);
    }
    return sp_fail(error, SPLITPLAN_ERROR_OUTPUT, "hadoop fs does not list \"%s\"",
                   in_staging(remote, ""));
}

/* The first entry that no extract left, or NULL. */
static const char *find_stranger(const sp_remote *remote)
{
    for (size_t i = 0; i < remote->held.count; i++) {
        const sp_hadoop_entry *entry = &remote->held.entries[i];
        if (!sp_name_is_output(entry->name, entry->is_directory,
                               remote->config->target.part_prefix))
            return entry->name;
    }
    return NULL;
}

static splitplan_status check_target(const sp_remote *remote, splitplan_error *error)
{
    const sp_config *config = remote->config;
    const char *stranger = find_stranger(remote);
    if (remote->held.count == 0 || config->target.append || (config->target.overwrite && !stranger))
        return SPLITPLAN_OK;
    if (config->target.overwrite)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                       "will not replace \"%s\" on Hadoop: no extract left its \"%s\"",
                       remote->target, stranger);
    sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                    "the target \"%s\" already exists on Hadoop, and is not empty", remote->target);
    return sp_hint(error, "%s, or --append to add to it",
                   stranger ? "use another --target-dir" : "use --overwrite to replace it");
}

/* A run that died between its two renames left the only copy of the target in its staging. */
static splitplan_status restore_displaced(sp_remote *remote, splitplan_error *error)
{
    if (remote->exists || !remote->displaced)
        return SPLITPLAN_OK;
    if (!strstr(remote->displaced, staging_name(remote))) {
        sp_error_format(error, SPLITPLAN_ERROR_OUTPUT, "another run has moved \"%s\" to \"%s\"",
                        remote->target, remote->displaced);
        return sp_hint(error, "if that run is dead, move it back");
    }
    remote->keep_staging = true;
    SP_TRY(fs(remote, SP_ARGUMENTS("-mv", "--", remote->displaced, in_parent(remote, remote->name)),
              error));
    remote->keep_staging = false;
    return survey(remote, SP_STOP_AT_ONCE, error);
}

static splitplan_status claim(sp_remote *remote, splitplan_error *error)
{
    SP_TRY(sp_hadoop_split(remote->arena, remote->target, &remote->parent, &remote->name, error));
    SP_TRY(sp_spool_claim(remote->arena, in_parent(remote, remote->name), &remote->scratch,
                          &remote->lock, error));
    return SPLITPLAN_OK;
}

/* A path in the scratch directory at which nothing is left from before. */
static splitplan_status clear_scratch(const sp_remote *remote, const char *name, const char **path,
                                      splitplan_error *error)
{
    *path = sp_arena_printf(remote->arena, "%s/%s", remote->scratch, name);
    SP_TRY(sp_arena_check(remote->arena, error));
    return sp_file_remove(remote->lock, name) ? SPLITPLAN_OK
                                              : sp_file_fail(error, "remove \"%s\"", *path);
}

splitplan_status sp_remote_open(sp_remote *remote, splitplan_error *error)
{
    if (remote->config->target.append && remote->config->target.overwrite)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "--append and --overwrite exclude each other");
    SP_TRY(claim(remote, error));
    SP_TRY(clear_scratch(remote, "parts", &remote->spool, error));
    if (sp_hadoop_fs(remote->hadoop, remote->config, remote->arena,
                     SP_ARGUMENTS("-mkdir", "-p", "--", in_staging(remote, "")), SP_STOP_AT_ONCE,
                     NULL, error))
        return sp_error_prefix(error, "cannot stage beside \"%s\"", remote->target);
    SP_TRY(survey(remote, SP_STOP_AT_ONCE, error));
    remote->staging_made = true;
    SP_TRY(restore_displaced(remote, error));
    return check_target(remote, error);
}

splitplan_status sp_remote_download(const sp_remote *remote, const char *directory,
                                    splitplan_error *error)
{
    return sp_hadoop_get(remote->hadoop, remote->config, remote->arena,
                         in_parent(remote, remote->name), directory, error);
}

bool sp_remote_adds(const sp_remote *remote)
{
    return remote->exists && remote->config->target.append;
}

splitplan_status sp_remote_check_addition(sp_remote *remote, const splitplan_column *columns,
                                          size_t column_count, splitplan_error *error)
{
    if (!remote->held.copies)
        SP_TRY(sp_earlier_fetch(&remote->held, remote->scratch, error));
    return sp_earlier_check(&remote->held, columns, column_count, error);
}

/* `-put` fills a directory that exists only if the local one has its name. */
static splitplan_status name_spool(sp_remote *remote, splitplan_error *error)
{
    const char *parent = NULL;
    SP_TRY(clear_scratch(remote, "upload", &parent, error));
    const char *named = sp_arena_printf(remote->arena, "%s/%s", parent, remote->name);
    SP_TRY(sp_arena_check(remote->arena, error));
    if (mkdir(parent, S_IRWXU) != 0 || rename(remote->spool, named) != 0)
        return sp_file_fail(error, "move \"%s\"", remote->spool);
    remote->spool = named;
    return SPLITPLAN_OK;
}

splitplan_status sp_remote_upload(sp_remote *remote, const splitplan_column *columns,
                                  size_t column_count, splitplan_error *error)
{
    /* Something else may have written to the target while the source was read. */
    SP_TRY(survey(remote, SP_STOP_AT_ONCE, error));
    SP_TRY(check_target(remote, error));
    if (sp_remote_adds(remote)) {
        SP_TRY(sp_remote_check_addition(remote, columns, column_count, error));
        SP_TRY(sp_earlier_continue(&remote->held, remote->spool, error));
    }
    SP_TRY(name_spool(remote, error));
    if (remote->exists && sp_remote_make_like_target(remote, staged(remote, ""), error))
        return sp_error_prefix(error, "cannot give the parts the permissions of \"%s\"",
                               remote->target);
    if (sp_hadoop_fs(remote->hadoop, remote->config, remote->arena,
                     SP_ARGUMENTS("-put", "--", sp_hadoop_local_uri(remote->arena, remote->spool),
                                  in_staging(remote, "")),
                     SP_STOP_AT_ONCE, NULL, error))
        return sp_error_prefix(error, "cannot upload the parts for \"%s\"", remote->target);
    return sp_cancel_requested(remote->config->hooks.cancel) ? sp_cancelled(error) : SPLITPLAN_OK;
}

static splitplan_status move_directory(const sp_remote *remote, splitplan_error *error)
{
    return fs(remote,
              SP_ARGUMENTS("-mv", "--", staged(remote, ""), *remote->parent ? remote->parent : "."),
              error);
}

static splitplan_status move_parts(const sp_remote *remote, splitplan_error *error)
{
    return fs(remote,
              SP_ARGUMENTS("-mv", "--", staged(remote, "/[^_]*"), in_parent(remote, remote->name)),
              error);
}

/* The parts are in place, and to fail now would have a scheduler add them again. */
static void update_markers(const sp_remote *remote)
{
    splitplan_error error;
    if (fs(remote,
           SP_ARGUMENTS("-cp", "-f", "--", staged(remote, "/" SP_MANIFEST_NAME),
                        staged(remote, "/" SP_SUCCESS_NAME), in_parent(remote, remote->name)),
           &error) != SPLITPLAN_OK)
        sp_log_warning(&remote->config->hooks,
                       "the manifest of \"%s\" may not list the new parts: %s", remote->target,
                       error.message);
}

static bool is_still_staged(const sp_remote *remote, const char *name)
{
    for (size_t i = 0; i < remote->staged.count; i++) {
        if (strcmp(remote->staged.items[i], name) == 0)
            return true;
    }
    return false;
}

/* Removes the parts that did arrive: those of the spool that have left the staging. */
static splitplan_status take_parts_back(sp_remote *remote, splitplan_error *error)
{
    SP_TRY(survey(remote, SP_STOP_IF_HUNG, error));
    sp_listing spooled;
    if (!sp_file_list(AT_FDCWD, remote->spool, remote->arena, &spooled))
        return sp_file_fail(error, "list \"%s\"", remote->spool);
    sp_texts command = {0};
    sp_texts_add(remote->arena, &command, "-rm");
    sp_texts_add(remote->arena, &command, "-skipTrash");
    sp_texts_add(remote->arena, &command, "--");
    const size_t none = command.count;
    for (size_t i = 0; i < spooled.count; i++) {
        if (!is_still_staged(remote, spooled.entries[i].name))
            sp_texts_add(remote->arena, &command,
                         sp_arena_printf(remote->arena, "%s%s/%s", remote->parent, remote->name,
                                         spooled.entries[i].name));
    }
    SP_TRY(sp_arena_check(remote->arena, error));
    return command.count > none ? fs(remote, command.items, error) : SPLITPLAN_OK;
}

static splitplan_status append_parts(sp_remote *remote, splitplan_error *error)
{
    splitplan_error undoing;
    if (move_parts(remote, error) == SPLITPLAN_OK) {
        update_markers(remote);
        return SPLITPLAN_OK;
    }
    if (remote->keep_staging)
        return sp_hint(error, "the next run with this --state moves the rest");
    if (take_parts_back(remote, &undoing) == SPLITPLAN_OK)
        return error->status;
    remote->keep_staging = true;
    return sp_hint(error, "some parts may have arrived; the others are in \"%s\"",
                   staged(remote, ""));
}

static splitplan_status replace_directory(sp_remote *remote, splitplan_error *error)
{
    const char *target = in_parent(remote, remote->name);
    const char *old = staged(remote, ".old");
    if (fs(remote, SP_ARGUMENTS("-mv", "--", target, old), error) == SPLITPLAN_OK &&
        move_directory(remote, error) == SPLITPLAN_OK)
        return SPLITPLAN_OK;
    /* A command that failed may have done its work all the same. */
    splitplan_error undoing;
    if (survey(remote, SP_STOP_IF_HUNG, &undoing) == SPLITPLAN_OK &&
        (remote->exists
             ? !remote->displaced
             : fs(remote, SP_ARGUMENTS("-mv", "--", old, target), &undoing) == SPLITPLAN_OK))
        return error->status;
    remote->keep_staging = true;
    return sp_hint(error, "look for what it held in \"%s\"", old);
}

splitplan_status sp_remote_publish(sp_remote *remote, splitplan_error *error)
{
    splitplan_status status = SPLITPLAN_OK;
    if (sp_remote_adds(remote))
        status = append_parts(remote, error);
    else
        status = remote->exists ? replace_directory(remote, error) : move_directory(remote, error);
    remote->published = status == SPLITPLAN_OK;
    return remote->published
               ? status
               : sp_error_prefix(error, "cannot move the parts to \"%s\"", remote->target);
}

splitplan_status sp_remote_finish(sp_remote *remote, splitplan_error *error)
{
    SP_TRY(claim(remote, error));
    SP_TRY(survey(remote, SP_STOP_AT_ONCE, error));
    remote->staging_made = true;
    bool has_parts = false;
    for (size_t i = 0; i < remote->staged.count; i++)
        has_parts = has_parts || !sp_name_is_hidden(remote->staged.items[i]);
    if (has_parts)
        SP_TRY(remote->exists ? move_parts(remote, error) : move_directory(remote, error));
    if (remote->exists && is_still_staged(remote, SP_MANIFEST_NAME))
        update_markers(remote);
    remote->published = true;
    return SPLITPLAN_OK;
}

void sp_remote_close(sp_remote *remote)
{
    if (remote->staging_made && !remote->keep_staging) {
        const char *path = in_parent(remote, staging_name(remote));
        splitplan_error error;
        if (fs(remote, SP_ARGUMENTS("-rm", "-r", "-skipTrash", "--", path), &error) != SPLITPLAN_OK)
            sp_log_warning(&remote->config->hooks, "cannot remove \"%s\": %s", path, error.message);
    }
    if (!remote->scratch)
        return;
    if (remote->published || !remote->config->read.resume)
        (void)sp_file_remove(AT_FDCWD, remote->scratch);
    close(remote->lock);
}

#include "targets/existing.h"

#include "targets/json.h"
#include "targets/names.h"

splitplan_status sp_existing_reach(sp_storage *target, const char *name, const char **directory,
                                   splitplan_error *error)
{
    *directory = target->local_path;
    if (*directory)
        return SPLITPLAN_OK;

    /* Copies serve for as long as no file has come or gone. */
    if (!target->copies || target->copied_from != target->listing.count)
        SP_TRY(sp_staging_renew(&target->staging, SP_STAGED_WORK "/copies", target->arena,
                                &target->copies, error));
    target->copied_from = target->listing.count;
    *directory = target->copies;
    const char *copy = sp_arena_printf(target->arena, "%s/%s", target->copies, name);
    SP_TRY(sp_arena_check(target->arena, error));
    if (!sp_listing_find(&target->listing, name) || sp_file_exists(AT_FDCWD, copy))
        return SPLITPLAN_OK;
    return target->backend->fetch(target, name, copy, error);
}

splitplan_status sp_existing_load_manifest(sp_storage *target, json_t **manifest,
                                           splitplan_error *error)
{
    const char *directory = NULL;
    SP_TRY(sp_existing_reach(target, SP_MANIFEST_NAME, &directory, error));
    return sp_manifest_load(directory, manifest, error);
}

/* Gives the parts that the target's manifest lists, keyed by their files. */
static splitplan_status load_records(sp_storage *target, json_t **records, splitplan_error *error)
{
    json_t *manifest = NULL;
    SP_TRY(sp_existing_load_manifest(target, &manifest, error));
    *records = sp_manifest_parts_by_file(manifest);
    json_decref(manifest);
    return *records ? SPLITPLAN_OK : sp_out_of_memory(error);
}

/* The first entry that no extract left, or NULL. Only the manifest knows parts of other prefixes.
 */
static const sp_entry *find_foreign_entry(sp_storage *target)
{
    splitplan_error ignored;
    json_t *records = NULL;
    const sp_entry *foreign = NULL;
    for (size_t i = 0; i < target->listing.count && !foreign; i++) {
        const sp_entry *entry = &target->listing.entries[i];
        if (sp_name_is_output(entry->name, entry->is_directory, target->config->target.part_prefix))
            continue;
        if (!records)
            (void)load_records(target, &records, &ignored);
        if (entry->is_directory || !json_object_get(records, entry->name))
            foreign = entry;
    }
    json_decref(records);
    return foreign;
}

static splitplan_status check_replacement(sp_storage *target, splitplan_error *error)
{
    if (target->fixed_role) {
        (void)sp_refuse(error, "will not replace \"%s\": it is %s", target->path,
                        target->fixed_role);
        return sp_hint(error, "name a directory inside it");
    }
    const sp_entry *foreign = find_foreign_entry(target);
    if (!foreign)
        return SPLITPLAN_OK;
    (void)sp_refuse(
        error,
        "will not replace \"%s\": it holds \"%s\", which does not look like an extract's output",
        target->path, foreign->name);
    return sp_hint(error, "check the path; if it is right, move that away first");
}

splitplan_status sp_existing_check(sp_storage *target, bool may_replace, splitplan_error *error)
{
    if (target->listing.count == 0)
        return SPLITPLAN_OK;
    if (may_replace)
        return check_replacement(target, error);
    (void)sp_refuse(error, "the target \"%s\" already exists, and is not empty", target->path);
    if (target->fixed_role || find_foreign_entry(target)) {
        error->reason = SPLITPLAN_REASON_TARGET_HOLDS_OTHERS;
        return sp_hint(error, "--overwrite replaces only an extract's own directory; choose "
                              "another --target-dir, or use --append to add to this one");
    }
    error->reason = SPLITPLAN_REASON_TARGET_HOLDS_EXTRACT;
    return sp_hint(error, "use --overwrite to replace it, or --append to add to it");
}

int64_t sp_existing_next_number(const sp_storage *target)
{
    int64_t highest = -1;
    for (size_t i = 0; i < target->listing.count; i++) {
        const int64_t number = sp_name_part_number(target->listing.entries[i].name,
                                                   target->config->target.part_prefix);
        highest = number > highest ? number : highest;
    }
    return highest + 1;
}

/* A file that another program left. One that is not local is known by its size alone. */
static splitplan_status record_foreign(sp_storage *target, const sp_entry *entry, json_t **record,
                                       splitplan_error *error)
{
    sp_part part = {.file = entry->name,
                    .bytes = entry->size,
                    .is_foreign = true,
                    .lacks_checksum = !target->local_path};
    if (target->local_path) {
        const char *path = sp_arena_printf(target->arena, "%s/%s", target->local_path, part.file);
        SP_TRY(sp_arena_check(target->arena, error));
        if (!sp_file_checksum(AT_FDCWD, path, target->config->hooks.cancel, &part.bytes,
                              &part.checksum))
            return sp_file_fail(error, "read \"%s\"", path);
    }
    *record = sp_part_to_json(&part);
    return SPLITPLAN_OK;
}

/* A part keeps the record that it had, so that a change to it is still found afterwards. */
static splitplan_status move_records(sp_storage *target, json_t *old, json_t *records,
                                     splitplan_error *error)
{
    for (size_t i = 0; i < target->listing.count; i++) {
        const sp_entry *entry = &target->listing.entries[i];
        if (entry->is_directory || sp_name_is_hidden(entry->name))
            continue;
        json_t *record = json_incref(json_object_get(old, entry->name));
        if (!record)
            SP_TRY(record_foreign(target, entry, &record, error));
        (void)json_object_del(old, entry->name);
        (void)json_object_del(record, "split");
        if (json_array_append_new(records, record) != 0)
            return sp_out_of_memory(error);
    }
    if (json_object_size(old) > 0)
        sp_log_info(&target->config->hooks,
                    "%zu earlier parts are no longer in \"%s\", and leave its manifest",
                    json_object_size(old), target->path);
    return SPLITPLAN_OK;
}

splitplan_status sp_existing_add_records(sp_storage *target, json_t *records,
                                         splitplan_error *error)
{
    json_t *old = NULL;
    SP_TRY(load_records(target, &old, error));
    const splitplan_status status = move_records(target, old, records, error);
    json_decref(old);
    return status;
}

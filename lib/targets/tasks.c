/*
 * Parts that separate processes write. Each attempt at a split has a file of its own, and hands it
 * in by renaming a receipt into place. Any attempt will do, so the last receipt wins. Receipts are
 * named after the plan and the origin, which keeps other jobs' parts out of sight.
 */
#include "base/text.h"
#include "formats/record.h"
#include "plan/plan.h"
#include "targets/document.h"
#include "targets/state.h"

#include <stdio.h>
#include <string.h>

enum {
    SHOWN_MISSING_SPLITS = 10
};

static const char *receipt_name(sp_store *store, size_t split)
{
    const char *job = json_string_value(json_object_get(store->description, "job"));
    return sp_arena_printf(&store->arena, SP_STAGED_PARTS "/" SP_RECEIPT_PREFIX "%s-%zu", job,
                           split);
}

/* A duplicate that starts after the job was published has nothing left to do. */
static bool adopt_published(sp_store *store)
{
    splitplan_error ignored;
    sp_manifest *manifest = NULL;
    if (sp_manifest_read(store->publisher.task_directory, &manifest, &ignored) != SPLITPLAN_OK)
        return false;
    bool is_same = manifest->part_count == store->split_count;
    static const char *const keys[] = {"job", "format", "columns"};
    for (size_t i = 0; i < SP_COUNT(keys); i++)
        is_same &= json_equal(json_object_get(manifest->document, keys[i]),
                              json_object_get(store->description, keys[i])) != 0;

    for (size_t i = 0; is_same && i < store->split_count; i++) {
        sp_split_state *state = &store->splits[i];
        const char *file = state->part.file;
        state->part = manifest->parts[i];
        state->part.file = file;
        state->has_ended = true;
        state->was_there = true;
    }
    sp_manifest_free(manifest);
    return is_same;
}

splitplan_status sp_tasks_begin(sp_store *store, splitplan_error *error)
{
    const splitplan_status status = sp_publisher_check(&store->publisher, error);
    if (status != SPLITPLAN_ERROR_USAGE || !adopt_published(store))
        return status;
    sp_log_warning(&store->config.hooks,
                   "\"%s\" already holds this plan's parts, so nothing is read",
                   store->publisher.storage.path);
    return SPLITPLAN_OK;
}

splitplan_status sp_tasks_hand_in(sp_store *store, size_t split, splitplan_error *error)
{
    sp_split_state *state = &store->splits[split];
    const char *name = receipt_name(store, split);
    const char *draft = sp_arena_printf(&store->arena, "%s.json", state->output.stored);
    SP_TRY(sp_arena_check(&store->arena, error));

    json_t *receipt = sp_document_part(&state->part);
    int failures = json_object_set_new(receipt, "stored", json_string(state->output.stored));
    failures |= json_object_set(receipt, "description", store->description);
    failures |= json_object_set_new(receipt, "time_zone", sp_document_text(store->time_zone));

    const int directory = store->publisher.storage.staging.directory;
    splitplan_status status = SPLITPLAN_OK;
    if (!sp_document_save(failures == 0 ? receipt : NULL, directory, draft) ||
        renameat(directory, draft, directory, name) != 0) {
        status = sp_file_fail(error, "hand in split %zu in \"%s\"", split,
                              store->publisher.storage.staging.path);
        (void)sp_file_remove(directory, draft);
    }
    json_decref(receipt);
    return status;
}

static splitplan_status check_all_handed_in(sp_store *store, splitplan_error *error)
{
    const size_t count = store->plan->info.split_count;
    sp_buffer list = {0};
    size_t missing = 0;
    for (size_t i = 0; i < count; i++) {
        if (!sp_file_exists(store->publisher.storage.staging.directory, receipt_name(store, i)) &&
            missing++ < SHOWN_MISSING_SPLITS)
            sp_buffer_printf(&list, missing == 1 ? "%zu" : ",%zu", i);
    }
    const char *shown = sp_arena_take(&store->arena, &list);
    SP_TRY(sp_arena_check(&store->arena, error));
    if (missing == 0)
        return SPLITPLAN_OK;
    sp_error_format(
        error, SPLITPLAN_ERROR_MISMATCH,
        "cannot publish \"%s\": no task has finished %zu of the plan's %zu splits: %s%s",
        store->publisher.storage.path, missing, count, shown,
        missing > SHOWN_MISSING_SPLITS ? ",..." : "");
    return sp_hint(error, "the command must run each with --split, and the coordinator's plan, "
                          "snapshot and --target-dir");
}

static splitplan_status load_receipt(sp_store *store, size_t split, json_t **receipt,
                                     splitplan_error *error)
{
    const char *name = receipt_name(store, split);
    SP_TRY(sp_arena_check(&store->arena, error));
    if (!sp_document_load_file(store->publisher.storage.staging.directory, name, receipt))
        return sp_file_fail(error, "read the receipt of split %zu", split);
    if (!*receipt)
        return sp_fail(error, SPLITPLAN_ERROR_MISMATCH, "the receipt of split %zu is damaged",
                       split);
    return SPLITPLAN_OK;
}

static const char *zone_of(const json_t *receipt)
{
    return json_string_value(json_object_get(receipt, "time_zone"));
}

/* The coordinator checks the parts in the zone that they were written in, whatever its own is. */
static splitplan_status take_format(sp_store *store, const json_t *receipt, splitplan_error *error)
{
    store->time_zone = sp_arena_text(&store->arena, zone_of(receipt));
    SP_TRY(sp_arena_check(&store->arena, error));
    const sp_format_record record = {json_object_get(store->description, "format"),
                                     store->time_zone};
    sp_format_spec format;
    SP_TRY(sp_format_from_record(record, &store->arena, &format, error));
    sp_store_set_format(store, &format);
    return store->config.read.verify ? sp_format_check_zone(record, error) : SPLITPLAN_OK;
}

static splitplan_status check_zone(sp_store *store, size_t split, const json_t *receipt,
                                   splitplan_error *error)
{
    const json_t *first = json_object_get(store->description, "format");
    const json_t *own = json_object_get(json_object_get(receipt, "description"), "format");
    const char *difference = NULL;
    SP_TRY(sp_format_compare_zones((sp_format_record){own, zone_of(receipt)},
                                   (sp_format_record){first, store->time_zone}, &store->arena,
                                   &difference, error));
    if (!difference)
        return SPLITPLAN_OK;
    sp_error_format(error, SPLITPLAN_ERROR_MISMATCH,
                    "the task of split %zu wrote local times in %s as that of split 0 did", split,
                    difference);
    return sp_hint(error, "run every task with the same TZ");
}

/* The tasks chose the format and found the columns. */
static splitplan_status take_description(sp_store *store, const json_t *receipt,
                                         splitplan_error *error)
{
    json_t *description = json_object_get(receipt, "description");
    json_decref(store->description);
    store->description = json_incref(description);
    if (json_is_string(json_object_get(description, "job")) &&
        json_is_object(json_object_get(description, "format")) &&
        sp_document_read_columns(json_object_get(description, "columns"), &store->arena,
                                 &store->columns, &store->column_count)) {
        SP_TRY(take_format(store, receipt, error));

        return sp_splits_make(store, error);
    }
    SP_TRY(sp_arena_check(&store->arena, error));
    return sp_fail(error, SPLITPLAN_ERROR_MISMATCH, "the receipt of split 0 is damaged");
}

static splitplan_status take_part(sp_store *store, size_t split, const json_t *receipt,
                                  splitplan_error *error)
{
    SP_TRY(check_zone(store, split, receipt, error));
    const char *key =
        sp_document_difference(store->description, json_object_get(receipt, "description"));
    if (key) {
        sp_error_format(error, SPLITPLAN_ERROR_MISMATCH,
                        "the tasks of splits 0 and %zu differ in their %s", split, key);
        return sp_hint(error, "run every task with the same options, on the same source");
    }
    const char *stored =
        sp_arena_text(&store->arena, json_string_value(json_object_get(receipt, "stored")));
    SP_TRY(sp_arena_check(&store->arena, error));
    if (!stored || !sp_starts_with(stored, SP_STAGED_PARTS "/") || strstr(stored, ".."))
        return sp_fail(error, SPLITPLAN_ERROR_MISMATCH, "the receipt of split %zu is damaged",
                       split);
    return sp_splits_adopt(store, split, receipt, stored, error);
}

static splitplan_status check_source(const sp_store *store, size_t split, const json_t *receipt,
                                     splitplan_error *error)
{
    const json_t *description = json_object_get(receipt, "description");
    if (json_equal(json_object_get(description, "source"),
                   json_object_get(store->description, "source")))
        return SPLITPLAN_OK;
    sp_error_format(
        error, SPLITPLAN_ERROR_MISMATCH,
        "the task of split %zu read other tables than the coordinator, or another server, "
        "or with other settings",
        split);
    return sp_hint(error,
                   "give both the same --connect, and run again when no table is being replaced");
}

splitplan_status sp_tasks_gather(sp_store *store, splitplan_error *error)
{
    SP_TRY(sp_splits_describe(store, error));
    SP_TRY(check_all_handed_in(store, error));
    for (size_t i = 0; i < store->plan->info.split_count; i++) {
        json_t *receipt = NULL;
        splitplan_status status = load_receipt(store, i, &receipt, error);
        if (status == SPLITPLAN_OK)
            status = check_source(store, i, receipt, error);
        if (status == SPLITPLAN_OK && i == 0)
            status = take_description(store, receipt, error);
        if (status == SPLITPLAN_OK)
            status = take_part(store, i, receipt, error);
        json_decref(receipt);
        SP_TRY(status);
    }
    return SPLITPLAN_OK;
}

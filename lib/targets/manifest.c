#include "targets/manifest.h"

#include "base/files.h"
#include "formats/record.h"
#include "plan/plan.h"
#include "targets/document.h"
#include "targets/names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool read_consistency(const json_t *name, splitplan_consistency *consistency)
{
    for (int i = 0; json_is_string(name) && i <= SPLITPLAN_CONSISTENCY_STATEMENT; i++) {
        *consistency = (splitplan_consistency)i;
        if (strcmp(json_string_value(name), splitplan_consistency_name(*consistency)) == 0)
            return true;
    }
    return false;
}

/* The earlier parts come first, and then one for each split. Returns what is wrong, or NULL. */
static const char *read_parts(sp_manifest *manifest)
{
    const json_t *list = json_object_get(manifest->document, "parts");
    const size_t count = json_array_size(list);
    manifest->part_count = manifest->plan->info.split_count;
    sp_part *parts = sp_arena_array(&manifest->arena, count + 1, sizeof *parts);
    if (!parts || count < manifest->part_count)
        return "it has fewer parts than its plan has splits";
    manifest->earlier_count = count - manifest->part_count;
    manifest->earlier_parts = parts;
    manifest->parts = parts + manifest->earlier_count;

    uint64_t rows = 0;
    for (size_t i = 0; i < count; i++) {
        const json_t *record = json_array_get(list, i);
        const json_t *split = json_object_get(record, "split");
        if (!sp_document_read_part(record, &parts[i]))
            return "one of its parts has a field that is missing or wrong";
        if (i < manifest->earlier_count
                ? split != NULL
                : !json_is_integer(split) ||
                      (size_t)json_integer_value(split) != i - manifest->earlier_count)
            return "its parts do not match its plan's splits";
        rows += parts[i].rows;
    }
    if (rows != (uint64_t)json_integer_value(json_object_get(manifest->document, "rows")))
        return "the rows of its parts do not add up to its total";
    return NULL;
}

static splitplan_status read_manifest(const char *directory, sp_manifest *manifest,
                                      splitplan_error *error)
{
    struct stat status;
    SP_TRY(sp_document_load(directory, &manifest->document, error));
    const json_t *document = manifest->document;
    if (!document && (stat(directory, &status) != 0 || !S_ISDIR(status.st_mode)))
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "there is no directory \"%s\"", directory);
    if (!document) {
        sp_error_format(error, SPLITPLAN_ERROR_MISMATCH, "\"%s\" has no " SP_MANIFEST_NAME,
                        directory);
        return sp_hint(error, "splitplan did not write this directory, or the file was removed");
    }
    if (sp_plan_from_document(json_object_get(document, "plan"), &manifest->plan, error) !=
        SPLITPLAN_OK) {
        if (error->status == SPLITPLAN_ERROR_USAGE)
            error->status = SPLITPLAN_ERROR_MISMATCH;
        return sp_error_prefix(error, "the manifest of \"%s\" is damaged", directory);
    }

    const char *fault = read_parts(manifest);
    if (!sp_document_read_columns(json_object_get(document, "columns"), &manifest->arena,
                                  &manifest->columns, &manifest->column_count))
        fault = "its columns cannot be read";
    if (!read_consistency(json_object_get(document, "consistency"), &manifest->consistency))
        fault = "its consistency is not one that splitplan knows";
    SP_TRY(sp_arena_check(&manifest->arena, error));
    if (fault)
        return sp_fail(error, SPLITPLAN_ERROR_MISMATCH, "the manifest of \"%s\" is damaged: %s",
                       directory, fault);
    return SPLITPLAN_OK;
}

splitplan_status sp_manifest_read(const char *directory, sp_manifest **manifest,
                                  splitplan_error *error)
{
    *manifest = calloc(1, sizeof **manifest);
    if (!*manifest)
        return sp_out_of_memory(error);
    const splitplan_status status = read_manifest(directory, *manifest, error);
    if (status != SPLITPLAN_OK) {
        sp_manifest_free(*manifest);
        *manifest = NULL;
    }
    return status;
}

void sp_manifest_free(sp_manifest *manifest)
{
    if (!manifest)
        return;
    splitplan_plan_free(manifest->plan);
    json_decref(manifest->document);
    sp_arena_free(&manifest->arena);
    free(manifest);
}

splitplan_status sp_manifest_read_format(sp_manifest *manifest, sp_format_spec *spec,
                                         splitplan_error *error)
{
    const sp_format_record record = sp_format_record_of(manifest->document);
    SP_TRY(sp_format_from_record(record, &manifest->arena, spec, error));
    return sp_format_check_zone(record, error);
}

splitplan_status sp_manifest_has_label(const char *directory, const char *label, bool *found,
                                       splitplan_error *error)
{
    json_t *manifest = NULL;
    SP_TRY(sp_document_load(directory, &manifest, error));
    const json_t *parts = json_object_get(manifest, "parts");
    *found = false;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const char *other = json_string_value(json_object_get(json_array_get(parts, i), "label"));
        *found |= other && strcmp(other, label) == 0;
    }
    json_decref(manifest);
    return SPLITPLAN_OK;
}

typedef struct inspection {
    const char *directory;
    const splitplan_cancel *cancel;
    sp_problem_fn report;
    void *context;
    sp_listing listing;
    bool *is_listed; /* for each entry */
    sp_arena arena;
} inspection;

static int compare_name(const void *name, const void *entry)
{
    return strcmp(name, ((const sp_entry *)entry)->name);
}

static const sp_entry *find_entry(const inspection *in, const char *name)
{
    if (in->listing.count == 0)
        return NULL;
    return bsearch(name, in->listing.entries, in->listing.count, sizeof(sp_entry), compare_name);
}

static splitplan_status check_part(inspection *in, const sp_part *part, splitplan_error *error)
{
    const sp_entry *entry = find_entry(in, part->file);
    if (!entry || entry->is_directory) {
        in->report(in->context, part->file, "is missing");
        return SPLITPLAN_OK;
    }
    in->is_listed[entry - in->listing.entries] = true;
    const char *path = sp_arena_printf(&in->arena, "%s/%s", in->directory, part->file);
    SP_TRY(sp_arena_check(&in->arena, error));

    uint64_t size = 0;
    uint64_t checksum = 0;
    char problem[128] = "";
    if (!sp_file_checksum(AT_FDCWD, path, in->cancel, &size, &checksum))
        return sp_file_fail(error, "read \"%s\"", path);
    if (size != part->bytes)
        (void)snprintf(problem, sizeof problem, "%s: it has %" PRIu64 " bytes, not %" PRIu64,
                       size < part->bytes ? "is cut short" : "has grown", size, part->bytes);
    else if (!part->lacks_checksum && checksum != part->checksum)
        (void)snprintf(problem, sizeof problem,
                       "has changed: its checksum is %016" PRIx64 ", not %016" PRIx64, checksum,
                       part->checksum);
    if (problem[0])
        in->report(in->context, part->file, problem);
    return SPLITPLAN_OK;
}

static splitplan_status inspect(inspection *in, const sp_manifest *manifest, splitplan_error *error)
{
    if (!sp_file_list(AT_FDCWD, in->directory, &in->arena, &in->listing))
        return sp_file_fail(error, "list \"%s\"", in->directory);
    in->is_listed = sp_arena_array(&in->arena, in->listing.count + 1, sizeof *in->is_listed);
    if (!in->is_listed)
        return sp_out_of_memory(error);

    for (size_t i = 0; i < manifest->earlier_count; i++)
        SP_TRY(check_part(in, &manifest->earlier_parts[i], error));
    for (size_t i = 0; i < manifest->part_count; i++)
        SP_TRY(check_part(in, &manifest->parts[i], error));
    for (size_t i = 0; i < in->listing.count; i++) {
        const char *name = in->listing.entries[i].name;
        if (!in->is_listed[i] && !sp_name_is_hidden(name) && strcmp(name, "lost+found") != 0)
            in->report(in->context, name, "is extra: the manifest does not list it");
    }
    if (!find_entry(in, SP_SUCCESS_NAME))
        in->report(in->context, SP_SUCCESS_NAME, "is missing");
    return SPLITPLAN_OK;
}

splitplan_status sp_manifest_check(const sp_manifest *manifest, const char *directory,
                                   const sp_config *config, sp_problem_fn report, void *context,
                                   splitplan_error *error)
{
    inspection in = {.directory = directory,
                     .cancel = config->hooks.cancel,
                     .report = report,
                     .context = context};
    const splitplan_status status = inspect(&in, manifest, error);
    sp_arena_free(&in.arena);
    return status;
}

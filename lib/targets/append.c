#include "targets/append.h"

#include "formats/record.h"
#include "formats/registry.h"
#include "targets/document.h"
#include "targets/names.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

typedef struct comparison {
    const sp_addition *addition;
    const sp_format *format;
    sp_part_spec parts; /* with no hooks, as the format warns when the parts are written */
    const void *schema;
    sp_arena arena;
} comparison;

static splitplan_status refuse(const comparison *c, const char *difference, splitplan_error *error)
{
    SP_TRY(sp_arena_check(&c->arena, error));
    sp_error_format(error, SPLITPLAN_ERROR_USAGE, "cannot append to \"%s\": %s", c->addition->shown,
                    difference);
    return sp_hint(error, "write the same columns with the same options as before, or choose "
                          "another --target-dir");
}

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* A longer VARCHAR or a wider integer is written as before. Stored types are compared in a file. */
static const char *find_other_column(comparison *c, const json_t *then)
{
    if (json_array_size(then) != c->parts.column_count)
        return sp_arena_printf(&c->arena, "its parts have %zu columns, and the new ones %zu",
                               json_array_size(then), c->parts.column_count);
    json_t *now = sp_document_columns(c->parts.columns, c->parts.column_count);
    const char *difference = NULL;
    c->arena.failed |= !now;
    for (size_t i = 0; !difference && i < json_array_size(now); i++) {
        const json_t *old = json_array_get(then, i);
        const json_t *column = json_array_get(now, i);
        if (strcmp(text_at(old, "name"), text_at(column, "name")) != 0 ||
            (!c->format->stores_types &&
             strcmp(text_at(old, "type"), text_at(column, "type")) != 0))
            difference = sp_arena_printf(
                &c->arena,
                "column %zu is \"%s\" (%s) in its parts, and \"%s\" (%s) in the new ones", i + 1,
                text_at(old, "name"), text_at(old, "type"), text_at(column, "name"),
                text_at(column, "type"));
    }
    json_decref(now);
    return difference;
}

static splitplan_status check_manifest(comparison *c, const json_t *manifest,
                                       splitplan_error *error)
{
    const char *difference = NULL;
    const char *zone = NULL;
    SP_TRY(sp_format_compare_record(&c->parts, sp_format_record_of(manifest), &c->arena,
                                    &difference, &zone, error));
    if (!difference)
        difference = find_other_column(c, json_object_get(manifest, "columns"));
    if (difference)
        return refuse(c, difference, error);
    if (!zone)
        return SPLITPLAN_OK;
    (void)refuse(c, sp_arena_printf(&c->arena, "its parts hold local times in %s", zone), error);
    return sp_hint(error, "set TZ as it was before, or choose another --target-dir");
}

static splitplan_status compare_contents(comparison *c, const char *name, const char **difference,
                                         splitplan_error *error)
{
    const sp_addition *addition = c->addition;
    if (!addition->directory)
        return SPLITPLAN_OK;
    const char *path = sp_arena_printf(&c->arena, "%s/%s", addition->directory, name);
    SP_TRY(sp_arena_check(&c->arena, error));
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT ? SPLITPLAN_OK : sp_file_fail(error, "read \"%s\"", path);
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        return SPLITPLAN_OK;
    return c->format->compare_file(c->schema, path, &c->arena, difference, error);
}

static splitplan_status check_file(comparison *c, const char *name, splitplan_error *error)
{
    const char *difference = sp_format_compare_name(c->parts.spec, name, &c->arena);
    if (!difference)
        SP_TRY(compare_contents(c, name, &difference, error));
    if (!difference)
        return SPLITPLAN_OK;
    return refuse(c, sp_arena_printf(&c->arena, "\"%s\" %s", name, difference), error);
}

/* The files that the manifest lists were compared with each other when they were added. */
static splitplan_status check_files(comparison *c, const json_t *manifest, const json_t *listed,
                                    const sp_listing *listing, splitplan_error *error)
{
    const sp_entry *sample = NULL;
    for (size_t i = 0; i < listing->count; i++) {
        if (json_object_get(listed, listing->entries[i].name))
            sample = &listing->entries[i];
    }
    if (sample)
        SP_TRY(check_manifest(c, manifest, error));
    if (sample && c->format->stores_types)
        SP_TRY(check_file(c, sample->name, error));

    for (size_t i = 0; i < listing->count; i++) {
        const sp_entry *entry = &listing->entries[i];
        if (!entry->is_directory && !json_object_get(listed, entry->name) &&
            sp_name_holds_rows(entry->name, c->addition->config->target.part_prefix))
            SP_TRY(check_file(c, entry->name, error));
    }
    return sp_arena_check(&c->arena, error);
}

static splitplan_status prepare(comparison *c, sp_format_spec *chosen, splitplan_error *error)
{
    const sp_addition *addition = c->addition;
    if (!addition->format)
        SP_TRY(sp_format_choose(addition->config->options, &c->arena, chosen, error));
    c->parts = (sp_part_spec){addition->format ? addition->format : chosen, addition->columns,
                              addition->column_count, NULL};
    c->format = c->parts.spec->format;
    return c->format->new_schema(&c->parts, &c->arena, &c->schema, error);
}

splitplan_status sp_append_check(const sp_addition *addition, const json_t *manifest,
                                 const sp_listing *listing, splitplan_error *error)
{
    if (listing->count == 0)
        return SPLITPLAN_OK;
    comparison c = {.addition = addition};
    sp_format_spec chosen;
    json_t *listed = sp_document_parts_by_file(manifest);
    splitplan_status status = listed ? prepare(&c, &chosen, error) : sp_out_of_memory(error);
    if (status == SPLITPLAN_OK)
        status = check_files(&c, manifest, listed, listing, error);
    json_decref(listed);

    sp_arena_free(&c.arena);
    return status;
}

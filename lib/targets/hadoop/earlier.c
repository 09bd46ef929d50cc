#include "targets/hadoop/earlier.h"

#include "db/urls/settings.h"
#include "targets/document.h"
#include "targets/names.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

static bool is_part(const sp_hadoop_entry *entry)
{
    return !entry->is_directory && !sp_name_is_hidden(entry->name);
}

static splitplan_status fetch(const sp_earlier *earlier, const char *name, splitplan_error *error)
{
    const char *path = sp_arena_printf(earlier->arena, "%s/%s", earlier->directory, name);
    return sp_hadoop_get(earlier->hadoop, earlier->config, earlier->arena, path, earlier->copies,
                         error);
}

/*
 * The smallest part with rows that the manifest does not know. Failing that, Parquet's types must
 * be compared with those in the last part. NULL if none is needed.
 */
static const sp_hadoop_entry *choose_sample(const sp_earlier *earlier, const json_t *recorded)
{
    const sp_hadoop_entry *unknown = NULL;
    const sp_hadoop_entry *last = NULL;
    for (size_t i = 0; i < earlier->count; i++) {
        const sp_hadoop_entry *entry = &earlier->entries[i];
        if (json_object_get(recorded, entry->name))
            last = entry;
        else if (is_part(entry) && entry->size > 0 &&
                 sp_name_holds_rows(entry->name, earlier->config->target.part_prefix) &&
                 (!unknown || entry->size < unknown->size))
            unknown = entry;
    }
    return unknown || !sp_is_one_of(earlier->config->format.name, "parquet") ? unknown : last;
}

splitplan_status sp_earlier_fetch(sp_earlier *earlier, const char *scratch, splitplan_error *error)
{
    const char *copies = sp_arena_printf(earlier->arena, "%s/copies", scratch);
    earlier->copies = copies;
    SP_TRY(sp_arena_check(earlier->arena, error));
    if (!sp_file_remove(AT_FDCWD, copies) || mkdir(copies, S_IRWXU) != 0)
        return sp_file_fail(error, "create \"%s\"", copies);
    for (size_t i = 0; i < earlier->count; i++) {
        if (strcmp(earlier->entries[i].name, SP_MANIFEST_NAME) == 0)
            SP_TRY(fetch(earlier, SP_MANIFEST_NAME, error));
    }
    json_t *recorded = NULL;
    SP_TRY(sp_document_load_parts(copies, &recorded, error));
    const sp_hadoop_entry *sample = choose_sample(earlier, recorded);
    json_decref(recorded);
    return sample ? fetch(earlier, sample->name, error) : SPLITPLAN_OK;
}

splitplan_status sp_earlier_check(const sp_earlier *earlier, const splitplan_column *columns,
                                  size_t column_count, splitplan_error *error)
{
    const sp_listing listing = {
        sp_arena_array(earlier->arena, earlier->count + 1, sizeof(sp_entry)), earlier->count};
    if (!listing.entries)
        return sp_out_of_memory(error);
    for (size_t i = 0; i < listing.count; i++)
        listing.entries[i] =
            (sp_entry){earlier->entries[i].name, earlier->entries[i].is_directory, 0};

    const sp_addition addition = {.config = earlier->config,
                                  .columns = columns,
                                  .column_count = column_count,
                                  .shown = earlier->directory,
                                  .directory = earlier->copies};
    return sp_earlier_check_listing(&addition, &listing, error);
}

splitplan_status sp_earlier_check_listing(const sp_addition *addition, const sp_listing *listing,
                                          splitplan_error *error)
{
    json_t *manifest = NULL;
    SP_TRY(sp_document_load(addition->directory, &manifest, error));
    const splitplan_status status = sp_append_check(addition, manifest, listing, error);
    json_decref(manifest);
    return status;
}

static uint64_t next_number(const sp_earlier *earlier)
{
    int64_t highest = -1;
    for (size_t i = 0; i < earlier->count; i++) {
        const int64_t number =
            sp_name_part_number(earlier->entries[i].name, earlier->config->target.part_prefix);
        highest = number > highest ? number : highest;
    }
    return (uint64_t)(highest + 1);
}

/* From the last, so that no part takes the name of one that has yet to move. */
static splitplan_status renumber(const sp_earlier *earlier, const char *spool, const json_t *parts,
                                 splitplan_error *error)
{
    sp_arena *arena = earlier->arena;
    const char *prefix = earlier->config->target.part_prefix;
    const uint64_t first = next_number(earlier);
    for (size_t i = json_array_size(parts); first > 0 && i-- > 0;) {
        json_t *record = json_array_get(parts, i);
        const char *old = json_string_value(json_object_get(record, "file"));
        const char *digits = old + strlen(prefix);
        const char *name = sp_arena_printf(arena, "%s%05" PRIu64 "%s", prefix, first + i,
                                           digits + strspn(digits, "0123456789"));
        const char *from = sp_arena_printf(arena, "%s/%s", spool, old);
        const char *to = sp_arena_printf(arena, "%s/%s", spool, name);
        if (arena->failed || json_object_set_new(record, "file", sp_document_text(name)) != 0)
            return sp_out_of_memory(error);
        if (!sp_file_move(AT_FDCWD, from, AT_FDCWD, to))
            return sp_file_fail(error, "renumber \"%s\"", from);
    }
    return SPLITPLAN_OK;
}

/* Another program's part is known by its size alone, as a checksum would mean fetching it. */
static json_t *record_of(const sp_hadoop_entry *entry, const json_t *recorded)
{
    json_t *record = json_incref(json_object_get(recorded, entry->name));
    if (!record)
        return sp_document_part(&(sp_part){
            .file = entry->name, .bytes = entry->size, .is_foreign = true, .lacks_checksum = true});
    (void)json_object_del(record, "split");
    return record;
}

static bool add_to_total(json_t *manifest, const json_t *record, const char *key)
{
    json_t *total = json_object_get(manifest, key);
    const uint64_t sum = (uint64_t)json_integer_value(total) +
                         (uint64_t)json_integer_value(json_object_get(record, key));
    return json_integer_set(total, (json_int_t)sum) == 0;
}

static splitplan_status list_earlier(const sp_earlier *earlier, json_t *manifest,
                                     splitplan_error *error)
{
    json_t *recorded = NULL;
    SP_TRY(sp_document_load_parts(earlier->copies, &recorded, error));
    bool is_whole = true;
    for (size_t i = 0, listed = 0; is_whole && i < earlier->count; i++) {
        if (!is_part(&earlier->entries[i]))
            continue;
        json_t *record = record_of(&earlier->entries[i], recorded);
        is_whole =
            json_array_insert_new(json_object_get(manifest, "parts"), listed++, record) == 0 &&
            add_to_total(manifest, record, "rows") && add_to_total(manifest, record, "bytes");
    }
    json_decref(recorded);
    return is_whole ? SPLITPLAN_OK : sp_out_of_memory(error);
}

static splitplan_status save(const sp_earlier *earlier, const char *spool, const json_t *manifest,
                             splitplan_error *error)
{
    const char *path = sp_arena_printf(earlier->arena, "%s/" SP_MANIFEST_NAME, spool);
    sp_buffer dumped = {0};
    sp_document_dump(manifest, JSON_INDENT(2), &dumped);
    const char *text = sp_arena_take(earlier->arena, &dumped);
    SP_TRY(sp_arena_check(earlier->arena, error));
    return sp_file_save(AT_FDCWD, path, text, strlen(text))
               ? SPLITPLAN_OK
               : sp_file_fail(error, "write \"%s\"", path);
}

splitplan_status sp_earlier_continue(const sp_earlier *earlier, const char *spool,
                                     splitplan_error *error)
{
    json_t *manifest = NULL;
    SP_TRY(sp_document_load(spool, &manifest, error));
    if (!manifest)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                       "only a run of all splits can be appended to \"%s\"", earlier->directory);
    splitplan_status status = renumber(earlier, spool, json_object_get(manifest, "parts"), error);
    if (status == SPLITPLAN_OK)
        status = list_earlier(earlier, manifest, error);
    if (status == SPLITPLAN_OK)
        status = save(earlier, spool, manifest, error);
    json_decref(manifest);
    return status;
}

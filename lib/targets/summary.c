/* Writing the manifest. */
#include "plan/plan.h"
#include "targets/document.h"
#include "targets/names.h"
#include "targets/state.h"

#include <math.h>

/* The record of a file that another program left. */
static splitplan_status record_foreign(sp_store *store, const char *name, json_t **record,
                                       splitplan_error *error)
{
    sp_part part = {.file = name, .is_foreign = true};
    const char *path = sp_arena_printf(&store->arena, "%s/%s", store->target.path, name);
    SP_TRY(sp_arena_check(&store->arena, error));
    if (!sp_file_checksum(AT_FDCWD, path, store->config.hooks.cancel, &part.bytes, &part.checksum))
        return sp_file_fail(error, "read \"%s\"", path);
    *record = sp_document_part(&part);
    return SPLITPLAN_OK;
}

/* A part keeps the record that it had, so that a change to it is still found afterwards. */
static splitplan_status add_earlier_parts(sp_store *store, const sp_listing *existing,
                                          json_t *recorded, json_t *parts, splitplan_error *error)
{
    for (size_t i = 0; i < existing->count; i++) {
        const sp_entry *entry = &existing->entries[i];
        if (entry->is_directory || sp_name_is_hidden(entry->name))
            continue;
        json_t *record = json_incref(json_object_get(recorded, entry->name));
        if (!record)
            SP_TRY(record_foreign(store, entry->name, &record, error));
        (void)json_object_del(recorded, entry->name);
        (void)json_object_del(record, "split");
        if (json_array_append_new(parts, record) != 0)
            return sp_out_of_memory(error);
    }
    if (json_object_size(recorded) > 0)
        sp_log_info(&store->config.hooks,
                    "%zu earlier parts are no longer in \"%s\", and leave its manifest",
                    json_object_size(recorded), store->target.shown);
    return SPLITPLAN_OK;
}

static bool add_new_parts(const sp_store *store, json_t *parts)
{
    int failures = 0;
    for (size_t i = 0; i < store->split_count; i++) {
        json_t *record = sp_document_part(&store->splits[i].part);
        failures |= json_object_set_new(record, "split", json_integer((json_int_t)i));
        if (store->splits[i].was_there && store->mode == SP_STORE_RUN)
            failures |= json_object_set_new(record, "resumed", json_true());
        if (store->config.target.label)
            failures |=
                json_object_set_new(record, "label", sp_document_text(store->config.target.label));
        failures |= json_array_append_new(parts, record);
    }
    return failures == 0;
}

static json_t *total(const json_t *parts, const char *key)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < json_array_size(parts); i++)
        sum += (uint64_t)json_integer_value(json_object_get(json_array_get(parts, i), key));
    return json_integer((json_int_t)sum);
}

static bool fill(const sp_store *store, const sp_outcome *outcome, json_t *parts, json_t *m)
{
    const char *note = outcome->consistency_note ? outcome->consistency_note : "";
    int failures = json_object_set_new(m, "version", json_integer(SP_MANIFEST_VERSION));
    failures |= json_object_set_new(m, "rows", total(parts, "rows"));
    failures |= json_object_set_new(m, "bytes", total(parts, "bytes"));
    failures |= json_object_set_new(m, "seconds", json_real(round(outcome->seconds * 1000) / 1000));
    failures |= json_object_set_new(m, "consistency",
                                    json_string(splitplan_consistency_name(outcome->consistency)));
    failures |= json_object_set_new(m, "consistency_note", sp_document_text(note));
    failures |=
        json_object_set_new(m, "connections", json_integer((json_int_t)outcome->connections));
    failures |= json_object_set_new(m, "retries", json_integer((json_int_t)outcome->retries));
    failures |= json_object_set_new(m, "verified", json_boolean(outcome->verified));
    failures |= json_object_set(m, "job", json_object_get(store->description, "job"));
    failures |= json_object_set(m, "format", json_object_get(store->description, "format"));
    if (store->time_zone)
        failures |= json_object_set_new(m, "time_zone", sp_document_text(store->time_zone));
    failures |= json_object_set(m, "columns", json_object_get(store->description, "columns"));
    failures |= json_object_set(m, "parts", parts);
    failures |= json_object_set_new(m, "plan", sp_plan_to_document(store->plan));
    return failures == 0;
}

splitplan_status sp_summary_write(sp_store *store, const sp_outcome *outcome,
                                  const sp_listing *existing, sp_buffer *text,
                                  splitplan_error *error)
{
    json_t *manifest = json_object();
    json_t *parts = json_array();
    json_t *recorded = NULL;
    splitplan_status status = SPLITPLAN_OK;
    if (existing->count > 0)
        status = sp_document_load_parts(store->target.path, &recorded, error);
    if (status == SPLITPLAN_OK)
        status = add_earlier_parts(store, existing, recorded, parts, error);
    if (status == SPLITPLAN_OK) {
        const bool is_whole = add_new_parts(store, parts) && fill(store, outcome, parts, manifest);
        sp_document_dump(is_whole ? manifest : NULL, JSON_INDENT(2), text);
        status = sp_buffer_check(text, error);
    }
    json_decref(recorded);
    json_decref(parts);
    json_decref(manifest);
    return status;
}

/*
 * The journal: a line that describes the run, and then a line for each finished part.
 *
 * It is never synced. A part is kept only if its checksum is right, so whatever a crash loses is
 * simply read again.
 */
#include "plan/plan.h"
#include "targets/document.h"
#include "targets/state.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void start_over(sp_store *store, const char *reason, const char *detail)
{
    sp_log_warning(&store->config.hooks, "cannot resume, so starting over: %s%s", reason, detail);
    json_decref(store->saved_journal);
    store->saved_journal = NULL;
}

/* Up to the first line that is not whole. */
static splitplan_status read_lines(const sp_staging *staging, json_t **lines,
                                   splitplan_error *error)
{
    sp_buffer text = {0};
    splitplan_status status = SPLITPLAN_OK;
    *lines = json_array();
    if (!*lines)
        status = sp_out_of_memory(error);
    else if (!sp_file_load(staging->directory, SP_STAGED_JOURNAL, &text) && errno != ENOENT)
        status = sp_file_fail(error, "read the journal in \"%s\"", staging->path);

    for (size_t at = 0; at < text.size && status == SPLITPLAN_OK;) {
        const char *end = memchr(text.data + at, '\n', text.size - at);
        const size_t size = end ? (size_t)(end - text.data) - at : 0;
        if (json_array_append_new(*lines, json_loadb(text.data + at, size, JSON_ALLOW_NUL, NULL)) !=
            0)
            break;
        at += size + 1;
    }
    sp_buffer_free(&text);
    return status;
}

static json_t *saved(const sp_store *store, const char *key)
{
    return json_object_get(json_array_get(store->saved_journal, 0), key);
}

splitplan_status sp_journal_load(sp_store *store, splitplan_error *error)
{
    SP_TRY(read_lines(&store->publisher.storage.staging, &store->saved_journal, error));
    if (json_array_size(store->saved_journal) < 2) {
        sp_log_info(&store->config.hooks,
                    "no earlier run left finished parts, so there is nothing to resume");
        json_decref(store->saved_journal);
        store->saved_journal = NULL;
        return SPLITPLAN_OK;
    }
    json_t *request = sp_document_request(&store->config);
    if (!request)
        return sp_out_of_memory(error);
    const char *changed = sp_document_difference(request, saved(store, "request"));
    splitplan_status status = SPLITPLAN_OK;
    if (changed)
        start_over(store, "the earlier run had another --", changed);
    else if (json_is_true(saved(store, "verify")) && !store->config.read.verify)
        start_over(store, "the earlier run's parts still wait for --verify", "");
    else
        status = sp_plan_from_document(saved(store, "plan"), &store->saved_plan, error);
    json_decref(request);

    if (status != SPLITPLAN_ERROR_USAGE)
        return status;
    start_over(store, "the earlier run's plan cannot be read: ", error->message);
    return SPLITPLAN_OK;
}

static void compare_descriptions(sp_store *store)
{
    json_t *now = store->description;
    json_t *then = saved(store, "description");
    const char *key = sp_document_difference(now, then);
    const char *option =
        sp_document_difference(json_object_get(now, "format"), json_object_get(then, "format"));
    if (!store->job.is_resumable)
        start_over(store, "this plan's splits may hold other rows by now", "");
    else if (!key)
        return;
    else if (option)
        start_over(store, "the earlier run wrote its parts with another ", option);
    else if (strcmp(key, "columns") == 0)
        start_over(store, "the source's columns have changed", "");
    else if (strcmp(key, "job") == 0)
        start_over(store, "the earlier run read another database", "");
    else if (strcmp(key, "source") == 0)
        start_over(store, "the source has been replaced since, or is on another server", "");
    else
        start_over(store, "the earlier run had another plan", "");
}

static splitplan_status adopt_parts(sp_store *store, splitplan_error *error)
{
    for (size_t line = 1; line < json_array_size(store->saved_journal); line++) {
        const json_t *record = json_array_get(store->saved_journal, line);
        const size_t split = (size_t)json_integer_value(json_object_get(record, "split"));
        if (split >= store->split_count || store->splits[split].was_there)
            continue;
        const splitplan_status status =
            sp_splits_adopt(store, split, record, store->splits[split].output.stored, error);
        if (status == SPLITPLAN_ERROR_MISMATCH)
            sp_log_warning(&store->config.hooks, "%s, so it is read again", error->message);
        else
            SP_TRY(status);
    }
    return SPLITPLAN_OK;
}

static void add_part_line(const sp_store *store, size_t split, sp_buffer *text)
{
    json_t *record = sp_document_part(&store->splits[split].part);
    text->failed |= json_object_set_new(record, "split", json_integer((json_int_t)split)) != 0;
    sp_document_dump(record, JSON_COMPACT, text);
    json_decref(record);
}

/* Frees the text. */
static splitplan_status extend(sp_store *store, sp_buffer *text, splitplan_error *error)
{
    splitplan_status status = sp_buffer_check(text, error);
    if (status == SPLITPLAN_OK) {
        const int creation = store->journal_size == 0 ? O_CREAT | O_TRUNC : 0;
        const int file = openat(store->publisher.storage.staging.directory, SP_STAGED_JOURNAL,
                                O_WRONLY | O_CLOEXEC | creation, 0666);
        if (file >= 0 && sp_file_close(file, sp_file_write_at(file, text->data, text->size,
                                                              store->journal_size)))
            store->journal_size += text->size;
        else
            status = sp_file_fail(error, "write the journal in \"%s\"",
                                  store->publisher.storage.staging.path);
    }
    sp_buffer_free(text);
    return status;
}

static splitplan_status start_journal(sp_store *store, splitplan_error *error)
{
    sp_buffer text = {0};
    json_t *head = json_object();
    int failures = json_object_set_new(head, "request", sp_document_request(&store->config));
    failures |= json_object_set_new(head, "verify", json_boolean(store->config.read.verify));
    failures |= json_object_set(head, "description", store->description);
    failures |= json_object_set_new(head, "plan", sp_plan_to_document(store->plan));
    sp_document_dump(failures == 0 ? head : NULL, JSON_COMPACT, &text);
    json_decref(head);
    for (size_t i = 0; i < store->split_count; i++) {
        if (store->splits[i].was_there)
            add_part_line(store, i, &text);
    }
    return extend(store, &text, error);
}

splitplan_status sp_journal_begin(sp_store *store, splitplan_error *error)
{
    if (store->saved_journal)
        compare_descriptions(store);
    if (store->saved_journal) {
        SP_TRY(adopt_parts(store, error));
        if (!sp_splits_remove_unfinished(store))
            return sp_file_fail(error, "clear \"%s\"", store->publisher.storage.staging.path);
    } else {
        SP_TRY(sp_staging_clear(&store->publisher.storage.staging, error));
    }
    json_decref(store->saved_journal);
    store->saved_journal = NULL;
    store->has_begun = true;
    return store->job.is_resumable ? start_journal(store, error) : SPLITPLAN_OK;
}

splitplan_status sp_journal_add(sp_store *store, size_t split, splitplan_error *error)
{
    if (store->journal_size == 0)
        return SPLITPLAN_OK;
    sp_buffer text = {0};
    add_part_line(store, split, &text);
    return extend(store, &text, error);
}

bool sp_journal_suspend(sp_store *store)
{
    size_t finished = 0;
    for (size_t i = 0; i < store->split_count; i++)
        finished += store->splits[i].has_ended;
    if (store->journal_size == 0 || finished == 0)
        return false;
    (void)sp_splits_remove_unfinished(store);
    sp_log_warning(
        &store->config.hooks,
        "%zu of %zu parts are finished and wait in \"%s\"; run again with --resume to keep them",
        finished, store->split_count, store->publisher.storage.staging.path);
    return true;
}

#include "base/clock.h"
#include "base/utf8.h"
#include "formats/registry.h"
#include "targets/append.h"
#include "targets/document.h"
#include "targets/names.h"
#include "targets/state.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_PREFIX = 200
};

static sp_addition addition_of(const sp_store *store)
{
    return (sp_addition){.config = &store->config,
                         .columns = store->columns,
                         .column_count = store->column_count,
                         .format = &store->format};
}

static splitplan_status publish(sp_store *store, const sp_outcome *outcome, splitplan_error *error)
{
    const sp_encoding *encoding = &store->encoding;
    const size_t count = store->split_count;
    sp_part *parts = sp_arena_array(&store->arena, count, sizeof *parts);
    bool *resumed = sp_arena_array(&store->arena, count, sizeof *resumed);
    const char **stored = sp_arena_array(&store->arena, count, sizeof *stored);
    const char *suffix = sp_arena_printf(&store->arena, "%s%s", encoding->format->extension,
                                         encoding->codec ? encoding->codec->extension : "");
    SP_TRY(sp_arena_check(&store->arena, error));
    for (size_t i = 0; i < count; i++) {
        SP_TRY(sp_output_sync(&store->encoding, &store->splits[i].output, error));
        parts[i] = store->splits[i].part;
        resumed[i] = store->splits[i].was_there && store->mode == SP_STORE_RUN;
        stored[i] = store->splits[i].output.stored;
    }
    const sp_publication publication = {
        addition_of(store),
        {store->plan, outcome, store->description, store->time_zone, parts, resumed},
        stored,
        suffix};
    return sp_publisher_publish(&store->publisher, &publication, error);
}

static splitplan_status begin(void *context, const splitplan_plan *plan,
                              const splitplan_column *columns, size_t column_count,
                              splitplan_error *error)
{
    sp_store *store = context;
    store->plan = plan;
    store->columns = columns;
    store->column_count = column_count;
    const sp_part_spec parts = {&store->format, columns, column_count, &store->config.hooks};
    SP_TRY(sp_encoding_prepare(&store->encoding, &parts, error));
    SP_TRY(sp_splits_make(store, error));
    if (store->destination != SP_TO_FILES)
        return SPLITPLAN_OK;
    SP_TRY(sp_splits_describe(store, error));
    const sp_addition addition = addition_of(store);
    SP_TRY(sp_publisher_check_append(&store->publisher, &addition, error));
    if (store->mode != SP_STORE_TASK)
        return sp_journal_begin(store, error);
    return store->config.read.snapshot ? sp_tasks_begin(store, error)
                                       : sp_lone_tasks_begin(store, error);
}

static splitplan_status end_split(void *context, size_t split, splitplan_error *error)
{
    sp_store *store = context;
    sp_split_state *state = &store->splits[split];
    if (state->has_ended)
        return SPLITPLAN_OK;
    SP_TRY(sp_writer_end_split(store, split, error));
    if (sp_misfits_are_found(store))
        return sp_misfits_end_split(store, error);
    state->part.seconds = state->started > 0 ? sp_now() - state->started : 0;
    if (store->destination == SP_TO_FILES) {
        SP_TRY(sp_output_end(&store->encoding, &state->output, &state->part.checksum, error));
        state->part.bytes = state->output.size;
        SP_TRY(sp_journal_add(store, split, error));
    }
    state->has_ended = true;
    return SPLITPLAN_OK;
}

static splitplan_status check_options(const sp_store *store, splitplan_error *error)
{
    const sp_config *config = &store->config;
    const char *prefix = config->target.part_prefix;
    const size_t size = strlen(prefix);

    if (!config->target.directory || !config->target.directory[0]) {
        sp_error_format(error, SPLITPLAN_ERROR_USAGE, "--target-dir is missing");
        return sp_hint(error, "name a directory for the parts, or - for standard output");
    }
    if (config->target.overwrite && config->target.append)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "--overwrite and --append exclude each other");
    if (store->destination == SP_TO_PIPE &&
        (config->target.append || config->read.resume || store->mode == SP_STORE_GATHER))
        return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                       "appending, resuming and publishing need a directory, not standard output");
    if (size > LONGEST_PREFIX || sp_name_is_hidden(prefix) || strchr(prefix, '/') ||
        !sp_utf8_is_valid(prefix, size)) {
        sp_error_format(error, SPLITPLAN_ERROR_USAGE, "\"%s\" cannot start the name of a part",
                        prefix);
        return sp_hint(error,
                       "use up to %d bytes of UTF-8 with no \"/\", and no \".\" or \"_\" first, as "
                       "readers skip such files",
                       LONGEST_PREFIX);
    }
    return SPLITPLAN_OK;
}

static splitplan_status claim_target(sp_store *store, sp_target_request request,
                                     splitplan_error *error)
{
    request.config = &store->config;
    request.role = (sp_role)store->mode;
    request.run_id = store->config.target.label;
    SP_TRY(sp_publisher_open(&store->publisher, &request, error));
    store->encoding.directory = store->publisher.storage.staging.directory;
    return store->mode == SP_STORE_RUN && store->config.read.resume ? sp_journal_load(store, error)
                                                                    : SPLITPLAN_OK;
}

static splitplan_status open_store(sp_store *store, const sp_target_request *request,
                                   splitplan_error *error)
{
    const char *target = store->config.target.directory;
    if (store->mode == SP_STORE_DIGEST) {
        store->destination = SP_TO_NOWHERE;

        store->config.hooks.log =
            NULL; /* the format has warned already, when the parts were written */
    } else if (target && strcmp(target, "-") == 0) {
        store->destination = SP_TO_PIPE;
    }
    store->sink = (splitplan_sink){
        .size = sizeof store->sink,
        .context = store,
        .begin = begin,
        .open_writer = sp_writer_open,
        .write = sp_writer_write,
        .keep_chunk = sp_writer_keep_chunk,
        .drop_chunk = store->destination == SP_TO_PIPE ? NULL : sp_writer_drop_chunk,
        .close_writer = sp_writer_close,
        .end_split = end_split,
    };
    sp_format_spec format;
    SP_TRY(sp_format_choose(store->config.options, &store->arena, &format, error));
    sp_store_set_format(store, &format);
    if (store->destination != SP_TO_NOWHERE)
        SP_TRY(check_options(store, error));
    return store->destination == SP_TO_FILES ? claim_target(store, *request, error) : SPLITPLAN_OK;
}

splitplan_status sp_store_open(const sp_config *config, sp_store_mode mode, sp_store **store,
                               splitplan_error *error)
{
    return sp_store_open_for(&(sp_target_request){.config = config}, mode, store, error);
}

splitplan_status sp_store_open_for(const sp_target_request *request, sp_store_mode mode,
                                   sp_store **store, splitplan_error *error)
{
    *store = calloc(1, sizeof **store);
    if (!*store)
        return sp_out_of_memory(error);
    (*store)->config = *request->config;
    (*store)->mode = mode;
    sp_output_init(&(*store)->pipe, NULL, "standard output");
    const splitplan_status status = open_store(*store, request, error);
    if (status != SPLITPLAN_OK) {
        sp_store_close(*store, status);
        *store = NULL;
    }
    return status;
}

const splitplan_plan *sp_store_saved_plan(const sp_store *store)
{
    return store->saved_plan;
}

void sp_store_set_format(sp_store *store, const sp_format_spec *format)
{
    store->format = *format;
    if (store->mode == SP_STORE_DIGEST) {
        store->format.codec = NULL;
        store->format.compress = SP_NO_CODEC;
    }
    store->encoding.format = format->format;
    store->encoding.codec = store->format.codec;
}

void sp_store_set_job(sp_store *store, const sp_store_job *job)
{
    store->job = *job;
    store->job.origin = sp_arena_text(&store->arena, job->origin);
    store->job.source = sp_arena_text(&store->arena, job->source);
}

bool sp_store_keeps_journal(const sp_store *store)
{
    return store->journal_size > 0;
}

const sp_config *sp_store_config(const sp_store *store)
{
    return &store->config;
}

const splitplan_sink *sp_store_sink(sp_store *store)
{
    return &store->sink;
}

bool sp_store_has_split(const sp_store *store, size_t split)
{
    return store->splits[split].was_there;
}

splitplan_status sp_store_drop_split(sp_store *store, size_t split, splitplan_error *error)
{
    sp_split_state *state = &store->splits[split];
    state->part = (sp_part){.file = state->part.file};
    state->has_ended = false;
    state->was_there = false;
    if (!sp_file_remove(store->publisher.storage.staging.directory, state->output.stored))
        return sp_file_fail(error, "remove the outdated part of split %zu", split);
    return SPLITPLAN_OK;
}

const sp_part *sp_store_part(const sp_store *store, size_t split)
{
    return &store->splits[split].part;
}

splitplan_status sp_store_discard_tasks(sp_store *store, splitplan_error *error)
{
    return sp_staging_clear(&store->publisher.storage.staging, error);
}

splitplan_status sp_store_gather(sp_store *store, const splitplan_plan *plan,
                                 splitplan_error *error)
{
    store->plan = plan;
    return sp_tasks_gather(store, error);
}

const splitplan_column *sp_store_columns(const sp_store *store, size_t *count)
{
    *count = store->column_count;
    return store->columns;
}

/* Others take a task's parts on trust, so none is handed in before the task's checks are made. */
static splitplan_status hand_in_parts(sp_store *store, splitplan_error *error)
{
    for (size_t split = 0; split < store->split_count; split++) {
        sp_split_state *state = &store->splits[split];
        if (!state->has_ended || state->was_there)
            continue;
        SP_TRY(sp_output_sync(&store->encoding, &state->output, error));
        SP_TRY(store->config.read.snapshot ? sp_tasks_hand_in(store, split, error)
                                           : sp_lone_tasks_hand_in(store, split, error));
        state->was_there = true;
    }
    return sp_publisher_end_task(&store->publisher, error);
}

splitplan_status sp_store_publish(sp_store *store, const sp_outcome *outcome,
                                  splitplan_error *error)
{
    uint64_t checksum = 0;
    if (store->destination == SP_TO_PIPE)
        return sp_output_end(&store->encoding, &store->pipe, &checksum, error);
    if (store->destination == SP_TO_NOWHERE)
        return SPLITPLAN_OK;
    if (store->mode == SP_STORE_TASK)
        return hand_in_parts(store, error);

    size_t ended = 0;
    while (ended < store->split_count && store->splits[ended].has_ended)
        ended++;
    if (ended == 0 || ended < store->split_count)
        return sp_fail(error, SPLITPLAN_ERROR_OUTPUT,
                       "cannot publish \"%s\": split %zu has not ended",
                       store->publisher.storage.path, ended);
    SP_TRY(publish(store, outcome, error));
    store->is_published = true;
    return SPLITPLAN_OK;
}

/*
 * A value or an option that was refused would be refused again, and a labelled run is one step of a
 * job whose next step reads other rows.
 */
static bool is_worth_resuming(const sp_store *store, splitplan_status status)
{
    if (status == SPLITPLAN_ERROR_MISMATCH)
        return false;
    return store->config.read.resume ||
           (status != SPLITPLAN_ERROR_CANCELLED && status != SPLITPLAN_ERROR_VALUE &&
            status != SPLITPLAN_ERROR_USAGE && !store->publisher.request.run_id);
}

/* Tidies the staging directory, and returns whether all of it can go. */
static bool wind_up(sp_store *store, splitplan_status status)
{
    if (store->mode == SP_STORE_TASK) {
        for (size_t i = 0; i < store->split_count; i++)
            store->splits[i].has_ended = store->splits[i].was_there;
        (void)sp_splits_remove_unfinished(store);
        return sp_staging_is_idle(&store->publisher.storage.staging);
    }
    if (store->is_published)
        return true;
    if (store->publisher.storage.staging.needs_repair)
        return false;
    if (store->mode == SP_STORE_GATHER)
        return status == SPLITPLAN_ERROR_CANCELLED ||
               sp_staging_is_idle(&store->publisher.storage.staging);
    /* A run that never began leaves an earlier run's parts as they were. */
    if (!store->has_begun)
        return sp_staging_is_idle(&store->publisher.storage.staging);
    return !is_worth_resuming(store, status) || !sp_journal_suspend(store);
}

void sp_store_close(sp_store *store, splitplan_status status)
{
    if (!store)
        return;
    sp_splits_free(store);
    sp_publisher_close(&store->publisher,
                       store->publisher.storage.staging.is_locked && wind_up(store, status));
    sp_output_free(&store->pipe);
    sp_encoding_free(&store->encoding);
    splitplan_plan_free(store->saved_plan);
    json_decref(store->saved_journal);
    json_decref(store->description);
    sp_arena_free(&store->arena);
    free(store);
}

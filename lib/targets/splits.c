/* The store's record of each split, and the description that tells one job's parts from another's.
 */
#include "formats/record.h"
#include "plan/plan.h"
#include "targets/budget.h"
#include "targets/document.h"
#include "targets/names.h"
#include "targets/state.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <xxhash.h>

static uint64_t mix_number(uint64_t hash, uint64_t number)
{
    XXH64_canonical_t bytes; /* the same on every machine */
    XXH64_canonicalFromHash(&bytes, number);
    return XXH3_64bits_withSeed(&bytes, sizeof bytes, hash);
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
    return text ? XXH3_64bits_withSeed(text, strlen(text), hash) : mix_number(~hash, 0);
}

/* Of what decides each split's rows, and not of estimates or of how the plan was spelled. */
static uint64_t hash_plan(const splitplan_plan *plan)
{
    const sp_plan_source *source = &plan->source;
    const char *const texts[] = {source->table, source->columns, source->where, source->query,
                                 source->split_by};
    uint64_t hash = mix_number(mix_number(0, plan->info.strategy), plan->info.null_split);
    for (size_t i = 0; i < SP_COUNT(texts); i++)
        hash = mix_text(hash, texts[i]);
    /* A plan with no limits keeps the hash that manifests of version 1 have for it. */
    if (source->key_min || source->key_max)
        hash = mix_text(mix_text(hash, source->key_min), source->key_max);
    for (size_t i = 0; i < plan->key.count; i++)
        hash = mix_text(hash, plan->key.parts[i].expression);
    for (size_t i = 0; i + 1 < plan->info.split_count; i++) {
        const splitplan_bound *cut = &plan->cuts[i];
        hash = mix_number(hash, cut->count);
        for (const splitplan_value *v = cut->values; v && v < cut->values + cut->count; v++)
            hash = v->data ? XXH3_64bits_withSeed(v->data, v->size, hash) : mix_text(hash, NULL);
    }
    return hash;
}

splitplan_status sp_splits_describe(sp_store *store, splitplan_error *error)
{
    const uint64_t plan = hash_plan(store->plan);
    json_t *d = json_object();
    store->description = d;
    int failures = json_object_set_new(d, "plan", sp_document_hash(plan));
    failures |= json_object_set_new(d, "job", sp_document_hash(mix_text(plan, store->job.origin)));
    failures |= json_object_set_new(
        d, "source", sp_document_hash(mix_text(store->job.server_id, store->job.source)));
    failures |=
        json_object_set_new(d, "columns", sp_document_columns(store->columns, store->column_count));
    failures |=
        json_object_set_new(d, "format",
                            sp_format_to_json(&(sp_part_spec){&store->format, store->columns,
                                                              store->column_count, NULL}));
    store->time_zone = sp_format_local_zone(json_object_get(d, "format"), &store->arena);
    return failures == 0 && !store->arena.failed ? SPLITPLAN_OK : sp_out_of_memory(error);
}

/* With no directory to spool in, the blocks are as large as memory lets them be. */
static void open_spool(sp_store *store, uint64_t attempt)
{
    if (!sp_budget_needs_large_blocks(&store->encoding))
        return;
    if (store->destination == SP_TO_FILES)
        sp_spool_init(&store->spool, store->publisher.storage.staging.directory,
                      sp_arena_printf(&store->arena, SP_STAGED_PARTS "/spool.%" PRIx64, attempt),
                      store->publisher.storage.staging.path);
    else if (!sp_spool_init_temporary(&store->spool))
        return;
    (void)sem_init(&store->turns, 0, sp_budget_turns(&store->encoding));
    store->has_spool = true;
}

splitplan_status sp_splits_make(sp_store *store, splitplan_error *error)
{
    sp_arena *arena = &store->arena;
    const sp_encoding *encoding = &store->encoding;
    const int64_t first = store->publisher.first_number;
    uint64_t attempt = 0; /* keeps apart the files of tasks that write the same split */
    if (store->mode == SP_STORE_TASK && getrandom(&attempt, sizeof attempt, 0) < 0)
        return sp_file_fail(error, "choose a name for the task's files");

    const size_t count = store->plan->info.split_count;
    store->splits = sp_arena_array(arena, count, sizeof *store->splits);
    if (!store->splits)
        return sp_out_of_memory(error);
    store->split_count = count;
    for (size_t i = 0; i < count; i++) {
        sp_split_state *state = &store->splits[i];
        state->part.file = sp_arena_printf(
            arena, "%s%05" PRId64 "%s%s", store->config.target.part_prefix, first + (int64_t)i,
            encoding->format->extension, encoding->codec ? encoding->codec->extension : "");
        sp_output_init(
            &state->output, sp_arena_printf(arena, SP_STAGED_PARTS "/%zu.%" PRIx64, i, attempt),
            sp_arena_printf(arena, "%s/%s",
                            store->publisher.storage.path ? store->publisher.storage.path : "",
                            state->part.file));
    }
    store->misfits.marks = sp_arena_array(arena, store->column_count, sizeof(atomic_uchar));
    open_spool(store, attempt);
    return sp_arena_check(arena, error);
}

void sp_splits_free(sp_store *store)
{
    for (size_t i = 0; i < store->split_count; i++) {
        sp_buffer_free(&store->splits[i].chains);
        sp_output_free(&store->splits[i].output);
    }
    if (store->has_spool) {
        sp_spool_free(&store->spool);
        (void)sem_destroy(&store->turns);
    }
}

splitplan_status sp_splits_adopt(sp_store *store, size_t split, const json_t *record,
                                 const char *stored, splitplan_error *error)
{
    sp_split_state *state = &store->splits[split];
    sp_part part;
    uint64_t size = 0;
    uint64_t checksum = 0;
    if (!sp_document_read_part(record, &part) || part.is_foreign)
        return sp_fail(error, SPLITPLAN_ERROR_MISMATCH, "the record of split %zu is damaged",
                       split);
    if (!sp_file_checksum(store->publisher.storage.staging.directory, stored,
                          store->config.hooks.cancel, &size, &checksum)) {
        if (errno == ENOENT)
            return sp_fail(error, SPLITPLAN_ERROR_MISMATCH, "the part of split %zu is gone", split);
        return sp_file_fail(error, "read the part of split %zu", split);
    }
    if (size != part.bytes || checksum != part.checksum)
        return sp_fail(error, SPLITPLAN_ERROR_MISMATCH,
                       "the part of split %zu has changed since it was written", split);

    part.file = state->part.file;
    state->part = part;
    state->output.stored = stored;
    state->has_ended = true;
    state->was_there = true;
    return SPLITPLAN_OK;
}

bool sp_splits_remove_unfinished(const sp_store *store)
{
    bool is_removed = true;
    for (size_t i = 0; i < store->split_count; i++) {
        if (!store->splits[i].has_ended)
            is_removed &= sp_file_remove(store->publisher.storage.staging.directory,
                                         store->splits[i].output.stored);
    }
    return is_removed;
}

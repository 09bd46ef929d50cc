#include "targets/kinds.h"

#include "plan/plan.h"
#include "targets/digests.h"
#include "targets/sink.h"
#include "targets/state.h"

#include <stdlib.h>

typedef struct store_target {
    sp_target base;
    sp_store *store;
    sp_part *parts;
    bool *was_there;
    splitplan_status status;
} store_target;

static void refresh(store_target *self)
{
    for (size_t i = 0; i < self->store->split_count; i++) {
        self->parts[i] = *sp_store_part(self->store, i);
        self->was_there[i] = sp_store_has_split(self->store, i);
    }
}

static splitplan_status begin(sp_target *target, const sp_origin *origin, splitplan_error *error)
{
    store_target *self = (store_target *)target;
    sp_store *store = self->store;
    const size_t count = target->plan->info.split_count;
    if (origin)
        sp_store_set_job(store, &(sp_store_job){origin->name, origin->source, origin->server_id,
                                                origin->is_resumable});
    target->parts = self->parts = sp_arena_array(&store->arena, count, sizeof(sp_part));
    target->was_there = self->was_there = sp_arena_array(&store->arena, count, sizeof(bool));
    SP_TRY(sp_arena_check(&store->arena, error));
    if (store->mode == SP_STORE_GATHER)
        return sp_store_discard_tasks(store, error);
    SP_TRY(store->sink.begin(store, target->plan, target->columns, target->column_count, error));
    target->keeps_journal = sp_store_keeps_journal(store);
    refresh(self);
    return SPLITPLAN_OK;
}

static splitplan_status open_writer(void *context, void **writer, splitplan_error *error)
{
    return sp_writer_open(((store_target *)context)->store, writer, error);
}

static splitplan_status end_split(void *context, size_t split, splitplan_error *error)
{
    store_target *self = context;
    SP_TRY(self->store->sink.end_split(self->store, split, error));
    self->parts[split] = *sp_store_part(self->store, split);
    return SPLITPLAN_OK;
}

static splitplan_status commit(sp_target *target, const sp_outcome *outcome, splitplan_error *error)
{
    return sp_store_publish(((store_target *)target)->store, outcome, error);
}

static void abort_store(sp_target *target, splitplan_status status)
{
    store_target *self = (store_target *)target;
    splitplan_error ignored;
    self->status = status;
    if (self->store && self->parts && self->store->mode == SP_STORE_GATHER &&
        status == SPLITPLAN_ERROR_MISMATCH)
        (void)sp_store_discard_tasks(self->store, &ignored);
}

static void free_store(sp_target *target)
{
    sp_store_close(((store_target *)target)->store, ((store_target *)target)->status);
    free(target);
}

static splitplan_status drop_split(sp_target *target, size_t split, splitplan_error *error)
{
    ((store_target *)target)->was_there[split] = false;
    return sp_store_drop_split(((store_target *)target)->store, split, error);
}

static splitplan_status gather(sp_target *target, splitplan_error *error)
{
    store_target *self = (store_target *)target;
    SP_TRY(sp_store_gather(self->store, target->plan, error));
    target->columns = sp_store_columns(self->store, &target->column_count);
    refresh(self);
    return SPLITPLAN_OK;
}

static splitplan_status open_store(const sp_target_request *request, sp_store_mode mode,
                                   sp_target **target, splitplan_error *error)
{
    static const sp_target_calls calls = {begin,      commit,     abort_store,
                                          free_store, drop_split, gather};
    store_target *self = calloc(1, sizeof *self);
    if (!self)
        return sp_out_of_memory(error);
    self->base.calls = &calls;
    *target = &self->base;
    SP_TRY(sp_store_open_for(request, mode, &self->store, error));
    self->base.config = sp_store_config(self->store);
    self->base.format = &self->store->format;
    self->base.saved_plan = sp_store_saved_plan(self->store);
    self->base.sink = self->store->sink;
    self->base.sink.context = self;
    self->base.sink.open_writer = open_writer;
    self->base.sink.end_split = end_split;
    self->base.is_staged = self->base.sink.drop_chunk != NULL;
    return SPLITPLAN_OK;
}

splitplan_status sp_digests_open(const sp_config *config, const sp_format_spec *format,
                                 sp_target **target, splitplan_error *error)
{
    *target = NULL;
    SP_TRY(open_store(&(sp_target_request){.config = config}, SP_STORE_DIGEST, target, error));
    sp_store_set_format(((store_target *)*target)->store, format);
    return SPLITPLAN_OK;
}

splitplan_status sp_target_open(const sp_target_request *request, sp_target **target,
                                splitplan_error *error)
{
    *target = NULL;
    if (request->sink)
        return sp_sink_open(request, target, error);
    sp_config config = *request->config;
    config.read.snapshot = request->token;
    if (request->run_id)
        config.target.label = request->run_id;
    if (request->filter)
        config.source.where = request->filter;
    sp_target_request variant = *request;
    variant.config = &config;
    return open_store(&variant, (sp_store_mode)request->role, target, error);
}

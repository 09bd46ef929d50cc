#include "targets/encoding/encoded.h"

#include "base/clock.h"
#include "formats/registry.h"
#include "targets/encoding/budget.h"
#include "targets/encoding/writer.h"

size_t sp_encoded_count_ended(const sp_encoded_target *target)
{
    size_t count = 0;
    for (size_t i = 0; i < target->split_count; i++)
        count += target->splits[i].has_ended;
    return count;
}

/* Once the writers have found bad values, the last split fails with the names of their columns. */
static splitplan_status end_with_bad_values(sp_encoded_target *target, splitplan_error *error)
{
    sp_bad_values *bad = &target->bad_values;
    if (++bad->splits_read + sp_encoded_count_ended(target) < target->split_count)
        return SPLITPLAN_OK;
    *error = bad->first;
    target->encoding.format->explain_bad_values(target->encoding.schema, bad->marks, error);
    return SPLITPLAN_ERROR_VALUE;
}

static splitplan_status end_split(void *context, size_t split, splitplan_error *error)
{
    sp_encoded_target *target = context;
    sp_split_state *state = &target->splits[split];
    if (state->has_ended)
        return SPLITPLAN_OK;
    SP_TRY(sp_writer_end_split(target, split, error));
    if (atomic_load(&target->bad_values.are_found))
        return end_with_bad_values(target, error);
    target->parts[split].seconds = state->started > 0 ? sp_now() - state->started : 0;
    if (target->end_part)
        SP_TRY(target->end_part(target, split, error));
    state->has_ended = true;
    return SPLITPLAN_OK;
}

void sp_encoded_init(sp_encoded_target *target, bool is_staged)
{
    target->encoding.cancel = target->base.request.config->hooks.cancel;
    target->base.format = &target->format;
    target->base.is_staged = is_staged;
    target->base.sink = sp_writer_sink(target);
    target->base.sink.end_split = end_split;
}

splitplan_status sp_encoded_open(sp_encoded_target *target, bool is_staged, splitplan_error *error)
{
    const sp_target_request *request = &target->base.request;
    sp_encoded_init(target, is_staged);
    target->reads_every_split = request->role == SP_ROLE_RUN;
    return sp_format_choose(request->config->options, &target->base.arena, &target->format, error);
}

splitplan_status sp_encoded_make_splits(sp_encoded_target *target, splitplan_error *error)
{
    sp_target *base = &target->base;
    const size_t count = splitplan_plan_get_info(base->plan)->split_count;
    target->splits = sp_arena_array(&base->arena, count, sizeof *target->splits);
    base->parts = target->parts = sp_arena_array(&base->arena, count, sizeof *target->parts);
    base->was_there = target->was_there = sp_arena_array(&base->arena, count, sizeof(bool));
    SP_TRY(sp_arena_check(&base->arena, error));
    target->split_count = count;
    for (size_t i = 0; i < count; i++)
        target->splits[i] = (sp_split_state){.lock = PTHREAD_MUTEX_INITIALIZER};
    return SPLITPLAN_OK;
}

/* With no directory to spool in, the blocks are as large as memory lets them be. */
static void open_spool(sp_encoded_target *target)
{
    if (target->spool_name)
        sp_spool_init(&target->spool, target->encoding.directory, target->spool_name,
                      target->spool_shown);
    else if (!sp_spool_init_temporary(&target->spool))
        return;
    (void)sem_init(&target->turns, 0, sp_budget_turns(&target->encoding));
    target->has_spool = true;
}

splitplan_status sp_encoded_begin(sp_encoded_target *target, const sp_hooks *hooks,
                                  splitplan_error *error)
{
    sp_target *base = &target->base;
    const sp_part_spec parts = {&target->format, base->columns, base->column_count, hooks};
    SP_TRY(sp_encoding_prepare(&target->encoding, &parts, &base->arena, error));
    target->bad_values.marks =
        sp_arena_array(&base->arena, base->column_count, sizeof(atomic_uchar));
    SP_TRY(sp_encoded_make_splits(target, error));
    if (sp_budget_needs_large_blocks(&target->encoding))
        open_spool(target);
    return SPLITPLAN_OK;
}

void sp_encoded_free(sp_target *base)
{
    sp_encoded_target *target = (sp_encoded_target *)base;
    for (size_t i = 0; i < target->split_count; i++) {
        sp_buffer_free(&target->splits[i].chains);
        (void)pthread_mutex_destroy(&target->splits[i].lock);
    }
    if (target->has_spool) {
        sp_spool_free(&target->spool);
        (void)sem_destroy(&target->turns);
    }
    sp_encoding_free(&target->encoding);
}

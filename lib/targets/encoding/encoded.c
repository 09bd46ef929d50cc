#include "targets/encoding/encoded.h"

#include "targets/encoding/budget.h"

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

splitplan_status sp_encoded_begin(sp_target *base, const sp_origin *origin, splitplan_error *error)
{
    (void)origin;
    sp_encoded_target *target = (sp_encoded_target *)base;
    /* For digests the format gets no hooks, as it has warned when the parts were written. */
    const sp_hooks *hooks = base->request.digest_format ? NULL : &base->request.config->hooks;
    const sp_part_spec parts = {&target->format, base->columns, base->column_count, hooks};
    SP_TRY(sp_encoding_prepare(&target->encoding, &parts, &base->arena, error));
    target->bad_values.marks =
        sp_arena_array(&base->arena, base->column_count, sizeof(atomic_uchar));
    SP_TRY(sp_encoded_make_splits(target, error));

    /*
     * Small blocks make a poor file if a footer lists them, or if each is compressed on its own.
     * With no directory to spool in, the blocks are as large as memory lets them be.
     */
    if (target->encoding.format->write_footer || target->encoding.codec)
        target->has_spool = sp_spool_open(&target->spool);
    if (target->has_spool)
        (void)sem_init(&target->turns, 0, sp_budget_turns(&target->encoding));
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

/*
 * One worker's side of an encoded target: an encoder or a backlog for each split that its chunk has
 * touched.
 *
 * The encoders share a budget; past it, the larger ones are finished and freed. Where small blocks
 * make a poor file, rows start in a backlog. They move to an encoder only if the chunk has many for
 * their split and touches few splits. Otherwise they wait until they make a good block, alone or
 * with what other kept chunks have left for that split.
 */
#include "base/thread.h"
#include "formats/registry.h"
#include "targets/encoding/blocks.h"
#include "targets/encoding/budget.h"
#include "values/types.h"

#include <malloc.h>
#include <stdlib.h>

enum {
    ENCODER_OVERHEAD = 256,
    ALL_CHAINS_MEMORY = 16 * 1024 * 1024,
    LARGE_BACKLOG = 6 * 1024 * 1024,
    LARGE_ROW = 4 * 1024 * 1024
};

typedef struct slot {
    void *encoder;
    size_t held; /* the most that the encoder has held */
    bool has_rows;
    bool is_touched;
} slot;

typedef struct row_writer {
    sp_encoded_target *target;
    const sp_format *format;
    void *thread_state;
    sp_blocks blocks;
    sp_budget budget;
    slot *slots;
    sp_backlog *backlogs;
    size_t *touched;
    size_t touched_count;
    size_t encoder_count;
    size_t held;           /* by the encoders */
    size_t backlog_memory; /* an upper bound */
    size_t block_size;
    double started;
} row_writer;

typedef struct writer_split {
    row_writer *writer;
    size_t split;
} writer_split;

static bool has_bad_values(const row_writer *w)
{
    return atomic_load(&w->target->bad_values.are_found);
}

/*
 * Where columns enforce no type, one that holds a bad value is seldom alone. A run that knows its
 * last split therefore writes nothing more after the first, reads on, and names them all at the
 * end.
 */
static bool reads_past_bad_values(const sp_encoded_target *target)
{
    bool has_dynamic_column = false;
    for (size_t c = 0; c < target->base.column_count; c++)
        has_dynamic_column |= target->base.columns[c].is_dynamic;
    return has_dynamic_column && target->base.request.role == SP_ROLE_RUN &&
           !target->base.request.digest_format;
}

/*
 * Takes a batch for which the encoder has just left SPLITPLAN_ERROR_VALUE in `error`, or any batch
 * once bad values are found. Succeeds if the run is to read on.
 */
static splitplan_status add_bad_values(const row_writer *w, const splitplan_batch *batch,
                                       splitplan_error *error)
{
    sp_bad_values *bad = &w->target->bad_values;
    const void *schema = w->target->encoding.schema;
    const bool is_marked =
        w->format->mark_bad_values && w->format->mark_bad_values(schema, batch, bad->marks);
    if (has_bad_values(w))
        return SPLITPLAN_OK;
    if (!is_marked)
        return SPLITPLAN_ERROR_VALUE;
    if (!reads_past_bad_values(w->target)) {
        w->format->explain_bad_values(schema, bad->marks, error);
        return SPLITPLAN_ERROR_VALUE;
    }
    if (!atomic_exchange(&bad->are_found, true))
        bad->first = *error;
    return SPLITPLAN_OK;
}

static void touch(row_writer *w, size_t split)
{
    if (w->touched_count == 0) {
        w->started = sp_now();
        w->budget = sp_budget_share(&w->target->encoding, atomic_load(&w->target->writer_count));
    }
    if (!w->slots[split].is_touched)
        w->touched[w->touched_count++] = split;
    w->slots[split].is_touched = true;
}

static void set_held(row_writer *w, slot *s, size_t held)
{
    w->held = w->held - s->held + held;
    s->held = held;
}

static splitplan_status need_encoder(row_writer *w, slot *s, splitplan_error *error)
{
    const sp_encoding *encoding = &w->target->encoding;
    if (s->encoder)
        return SPLITPLAN_OK;
    s->encoder = w->format->new_encoder(encoding->schema, w->thread_state);
    if (!s->encoder)
        return sp_out_of_memory(error);
    w->encoder_count++;
    w->held += ENCODER_OVERHEAD;
    w->block_size = sp_budget_block_size(&w->budget, encoding, w->encoder_count);
    return SPLITPLAN_OK;
}

static void free_encoder(row_writer *w, slot *s)
{
    if (!s->encoder)
        return;
    w->format->free_encoder(s->encoder);
    w->encoder_count--;
    w->held -= ENCODER_OVERHEAD;
    set_held(w, s, 0);
    s->encoder = NULL;
    s->has_rows = false;
}

static splitplan_status finish_block(row_writer *w, size_t split, splitplan_error *error)
{
    slot *s = &w->slots[split];
    if (!s->has_rows || has_bad_values(w))
        return SPLITPLAN_OK;
    s->has_rows = false;
    /* The encoder may take the spare buffer in exchange, of which a third is room to grow. */
    set_held(w, s, w->format->write_footer ? 0 : w->blocks.block.bytes.capacity / 3 * 2);
    return sp_blocks_add(&w->blocks, split, s->encoder, NULL, error);
}

static splitplan_status close_encoder(row_writer *w, size_t split, splitplan_error *error)
{
    SP_TRY(finish_block(w, split, error));
    free_encoder(w, &w->slots[split]);
    return SPLITPLAN_OK;
}

static splitplan_status evict(row_writer *w, size_t least_held, splitplan_error *error)
{
    for (size_t i = 0; i < w->touched_count; i++) {
        if (w->slots[w->touched[i]].held >= least_held)
            SP_TRY(close_encoder(w, w->touched[i], error));
    }
    return SPLITPLAN_OK;
}

static splitplan_status encode(void *context, const splitplan_batch *batch, splitplan_error *error)
{
    const writer_split *to = context;
    row_writer *w = to->writer;
    slot *s = &w->slots[to->split];
    if (has_bad_values(w))
        return add_bad_values(w, batch, error);
    size_t pending = 0;
    SP_TRY(need_encoder(w, s, error));
    const splitplan_status status = w->format->encode(s->encoder, batch, &pending, error);
    if (status != SPLITPLAN_OK)
        return status == SPLITPLAN_ERROR_VALUE ? add_bad_values(w, batch, error) : status;
    s->has_rows = true;
    if (pending >= w->block_size)
        return finish_block(w, to->split, error);
    if (pending > s->held)
        set_held(w, s, pending);
    return SPLITPLAN_OK;
}

static splitplan_status replay(row_writer *w, size_t split, sp_backlog *backlog,
                               splitplan_error *error)
{
    sp_encoded_target *target = w->target;
    const sp_row_reader reader = {target->base.columns, target->base.column_count, encode,
                                  &(writer_split){w, split}};
    return sp_backlog_replay(backlog, &target->spool, &reader, error);
}

/* The C library keeps what a thread frees for that thread, so each would keep a turn's memory. */
static void return_freed_memory(void)
{
#ifdef __GLIBC__
    (void)malloc_trim(0);
#endif
}

/*
 * Makes a block of the chains and of the split's backlog. That takes more memory than one writer's
 * budget, so writers take turns.
 */
static splitplan_status encode_backlog(row_writer *w, size_t split, const sp_buffer *chains,
                                       splitplan_error *error)
{
    const sp_chain *chain = (const void *)chains->data;
    splitplan_status status = SPLITPLAN_OK;
    size_t size = sp_backlog_size(&w->backlogs[split]);
    while (sem_wait(&w->target->turns) != 0)
        continue;
    for (size_t i = 0; i < chains->size / sizeof *chain && status == SPLITPLAN_OK; i++) {
        size += chain[i].size;
        status = replay(w, split, &(sp_backlog){.spooled = chain[i]}, error);
    }
    if (status == SPLITPLAN_OK)
        status = replay(w, split, &w->backlogs[split], error);
    if (status == SPLITPLAN_OK)
        status = close_encoder(w, split, error);
    if (size >= LARGE_BACKLOG)
        return_freed_memory();
    (void)sem_post(&w->target->turns);
    return status;
}

static splitplan_status spool_backlogs(row_writer *w, splitplan_error *error)
{
    w->backlog_memory = 0;
    return sp_backlogs_spool(w->backlogs, w->touched, w->touched_count, &w->target->spool, error);
}

static splitplan_status add_to_backlog(row_writer *w, size_t split, const splitplan_batch *batch,
                                       splitplan_error *error)
{
    sp_backlog *backlog = &w->backlogs[split];
    const size_t capacity = backlog->recent.capacity;
    SP_TRY(sp_backlog_add(backlog, w->target->base.columns, batch, error));
    w->backlog_memory += backlog->recent.capacity - capacity;

    const size_t size = sp_backlog_size(backlog);
    if (size >= w->budget.least_rows && w->touched_count <= w->budget.most_splits)
        return replay(w, split, backlog, error);
    if (size >= w->budget.ample_rows)
        return encode_backlog(w, split, &(sp_buffer){0}, error);
    return w->backlog_memory > w->budget.backlog_memory ? spool_backlogs(w, error) : SPLITPLAN_OK;
}

static splitplan_status write_rows(row_writer *w, size_t split, const splitplan_batch *batch,
                                   splitplan_error *error)
{
    if (batch->row_count == 0)
        return SPLITPLAN_OK;
    if (w->target->has_spool && !w->slots[split].encoder)
        SP_TRY(add_to_backlog(w, split, batch, error));
    else
        SP_TRY(encode(&(writer_split){w, split}, batch, error));
    if (w->held <= w->budget.encoder_memory)
        return SPLITPLAN_OK;
    return evict(w, w->held / w->encoder_count - ENCODER_OVERHEAD, error);
}

/* Makes a block of one large row, after those of the rows that came before it. */
static splitplan_status write_large_row(row_writer *w, size_t split, const splitplan_batch *row,
                                        splitplan_error *error)
{
    slot *s = &w->slots[split];
    SP_TRY(replay(w, split, &w->backlogs[split], error));
    SP_TRY(finish_block(w, split, error));
    if (has_bad_values(w))
        return add_bad_values(w, row, error);
    SP_TRY(need_encoder(w, s, error));
    const splitplan_status status =
        sp_blocks_add(&w->blocks, split, s->encoder, row->values, error);
    free_encoder(w, s);
    return status == SPLITPLAN_ERROR_VALUE ? add_bad_values(w, row, error) : status;
}

static splitplan_status write_batch(void *writer, size_t split, const splitplan_batch *batch,
                                    splitplan_error *error)
{
    row_writer *w = writer;
    if (batch->row_count == 0 || (!w->slots[split].is_touched && w->target->was_there[split]))
        return SPLITPLAN_OK;
    touch(w, split);

    /* A driver ends its batch at a large row, so only the last row is measured. */
    splitplan_batch rest = *batch;
    splitplan_batch last = *batch;
    last.values += --rest.row_count * batch->stride;
    last.row_count = 1;
    if (sp_row_size(last.values, last.column_count) < LARGE_ROW)
        return write_rows(w, split, batch, error);
    SP_TRY(write_rows(w, split, &rest, error));
    return write_large_row(w, split, &last, error);
}

static void forget_chunk(row_writer *w)
{
    for (size_t i = 0; i < w->touched_count; i++) {
        free_encoder(w, &w->slots[w->touched[i]]);
        w->slots[w->touched[i]] = (slot){0};
        sp_backlog_free(&w->backlogs[w->touched[i]]);
    }
    w->touched_count = 0;
    w->backlog_memory = 0;
    sp_blocks_drop(&w->blocks);
}

/* Leaves the chunk's spooled rows with the split. If that then has enough, `due` takes them all. */
static void pool_chains(row_writer *w, size_t split, sp_buffer *due)
{
    sp_split_state *state = &w->target->splits[split];
    const sp_chain chain = w->backlogs[split].spooled;
    sp_backlog_free(&w->backlogs[split]);
    (void)pthread_mutex_lock(&state->lock);
    if (state->started <= 0 || w->started < state->started)
        state->started = w->started;
    if (chain.size > 0)
        sp_buffer_append(&state->chains, &chain, sizeof chain);
    state->chained_size += chain.size;
    if (state->chained_size >= w->budget.ample_rows || state->chains.failed ||
        state->chains.size > ALL_CHAINS_MEMORY / w->target->split_count) {
        *due = state->chains;
        state->chains = (sp_buffer){0};
        state->chained_size = 0;
    }
    (void)pthread_mutex_unlock(&state->lock);
}

/* Makes a block of the chains, if there are any, and frees them. */
static splitplan_status encode_chains(row_writer *w, size_t split, sp_buffer *chains,
                                      splitplan_error *error)
{
    splitplan_status status = sp_buffer_check(chains, error);
    if (status == SPLITPLAN_OK && chains->size > 0)
        status = encode_backlog(w, split, chains, error);
    sp_buffer_free(chains);
    return status;
}

static splitplan_status keep_rows(row_writer *w, splitplan_error *error)
{
    SP_TRY(evict(w, 0, error));
    SP_TRY(spool_backlogs(w, error));
    for (size_t i = 0; i < w->touched_count; i++) {
        sp_buffer due = {0};
        pool_chains(w, w->touched[i], &due);
        SP_TRY(encode_chains(w, w->touched[i], &due, error));
    }
    return sp_blocks_keep(&w->blocks, error);
}

static splitplan_status keep_chunk(void *writer, splitplan_error *error)
{
    const splitplan_status status = keep_rows(writer, error);
    forget_chunk(writer);
    return status;
}

static splitplan_status drop_chunk(void *writer, splitplan_error *error)
{
    (void)error;
    forget_chunk(writer);
    return SPLITPLAN_OK;
}

static void close_writer(void *writer)
{
    row_writer *w = writer;
    forget_chunk(w);
    atomic_fetch_sub(&w->target->writer_count, 1);
    if (w->thread_state)
        w->format->free_thread_state(w->thread_state);
    sp_blocks_free(&w->blocks);
    free(w->slots);
    free(w->backlogs);
    free(w->touched);
    free(w);
}

static splitplan_status open_writer(void *target, void **writer, splitplan_error *error)
{
    row_writer *w = calloc(1, sizeof *w);
    if (!w)
        return sp_out_of_memory(error);
    w->target = target;
    w->format = w->target->encoding.format;
    w->slots = calloc(w->target->split_count, sizeof *w->slots);
    w->backlogs = calloc(w->target->split_count, sizeof *w->backlogs);
    w->touched = calloc(w->target->split_count, sizeof *w->touched);
    w->blocks = (sp_blocks){.target = target,
                            .compressor = {.codec = w->target->encoding.codec},
                            .last_extents = calloc(w->target->split_count, sizeof(size_t))};
    atomic_fetch_add(&w->target->writer_count, 1);

    w->thread_state = w->format->new_thread_state(w->target->encoding.schema);
    if (!w->slots || !w->backlogs || !w->touched || !w->blocks.last_extents || !w->thread_state) {
        close_writer(w);
        return sp_out_of_memory(error);
    }
    *writer = w;
    return SPLITPLAN_OK;
}

/* Writes the rows that wait with the split, once its last chunk has been kept. */
static splitplan_status encode_last_rows(sp_encoded_target *target, size_t split,
                                         splitplan_error *error)
{
    void *writer = NULL;
    sp_buffer *chains = &target->splits[split].chains;
    if (chains->size == 0)
        return SPLITPLAN_OK;
    SP_TRY(open_writer(target, &writer, error));
    row_writer *w = writer;
    touch(w, split);
    splitplan_status status = encode_chains(w, split, chains, error);
    if (status == SPLITPLAN_OK)
        status = sp_blocks_keep(&w->blocks, error);
    close_writer(w);
    return status;
}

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
    SP_TRY(encode_last_rows(target, split, error));
    if (atomic_load(&target->bad_values.are_found))
        return end_with_bad_values(target, error);
    target->parts[split].seconds = state->started > 0 ? sp_now() - state->started : 0;
    if (state->output && state->output->stored) {
        SP_TRY(sp_output_end(&target->encoding, state->output, error));
        target->parts[split].bytes = state->output->size;
        target->parts[split].checksum = state->output->checksum;
    }
    if (target->note_part)
        SP_TRY(target->note_part(target, split, error));
    state->has_ended = true;
    return SPLITPLAN_OK;
}

splitplan_status sp_encoded_open(sp_target *base, splitplan_error *error)
{
    sp_encoded_target *target = (sp_encoded_target *)base;
    const sp_target_request *request = &base->request;
    target->encoding.cancel = request->config->hooks.cancel;
    base->format = &target->format;
    base->sink = (splitplan_sink){
        .size = sizeof(splitplan_sink),
        .context = target,
        .open_writer = open_writer,
        .write = write_batch,
        .keep_chunk = keep_chunk,
        .drop_chunk = base->is_staged ? drop_chunk : NULL,
        .close_writer = close_writer,
        .end_split = end_split,
    };
    if (!request->digest_format)
        return sp_format_choose(request->config->options, &base->arena, &target->format, error);

    /* A digest does not depend on the codec. */
    target->format = *request->digest_format;
    target->format.codec = NULL;
    target->format.compress = SP_NO_CODEC;
    return SPLITPLAN_OK;
}

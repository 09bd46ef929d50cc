/*
 * A run pushes rows and a stream is pulled, so the run gets a thread of its own. Its workers
 * convert their rows to arrays, and wait at a short queue for the consumer to take them.
 */
#include <splitplan/arrow.h>

#include "base/cancel.h"
#include "formats/arrow/export.h"

#include <splitplan/run.h>

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    QUEUE_LENGTH = 8,
    ARRAY_ROWS = 65536,
    ARRAY_BYTES = 2 * 1024 * 1024,
    LARGE_ARRAY_BYTES = QUEUE_LENGTH * ARRAY_BYTES
};

typedef struct producer {
    sp_config config; /* the caller's, but for the split and the switch */
    char split[24];
    const splitplan_plan *plan;
    splitplan_cancel *callers_switch;
    sp_watcher watcher;
    pthread_t thread;
    sp_schema schema;
    sp_arena arena;
    char last_error[sizeof(splitplan_error) + 8]; /* the consumer's; empty if there is none */

    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t has_room;
    pthread_cond_t has_news;
    struct ArrowArray queue[QUEUE_LENGTH];
    size_t first;
    size_t count;
    bool has_schema;
    bool is_stopped;
    bool has_ended;
    splitplan_error outcome; /* once it has ended */
} producer;

typedef struct writer {
    producer *owner;
    sp_vectors vectors;
} writer;

static splitplan_status begin(void *context, const splitplan_plan *plan,
                              const splitplan_column *columns, size_t count, splitplan_error *error)
{
    (void)plan;
    producer *self = context;
    SP_TRY(sp_schema_choose(&self->arena, &self->config, columns, count, &self->schema, error));
    pthread_mutex_lock(&self->lock);
    self->has_schema = true;
    pthread_cond_signal(&self->has_news);
    pthread_mutex_unlock(&self->lock);
    return SPLITPLAN_OK;
}

static splitplan_status open_writer(void *context, void **out, splitplan_error *error)
{
    writer *self = calloc(1, sizeof *self);
    if (!self)
        return sp_out_of_memory(error);
    self->owner = context;
    self->vectors.schema = &self->owner->schema;
    *out = self;
    return SPLITPLAN_OK;
}

static void close_writer(void *self)
{
    sp_vectors_free(&((writer *)self)->vectors);
    free(self);
}

/* False if the stream was stopped first. */
static bool enqueue(producer *self, const struct ArrowArray *array)
{
    pthread_mutex_lock(&self->lock);
    while (self->count == QUEUE_LENGTH && !self->is_stopped)
        pthread_cond_wait(&self->has_room, &self->lock);
    const bool is_taken = !self->is_stopped;
    if (is_taken) {
        self->queue[(self->first + self->count++) % QUEUE_LENGTH] = *array;
        pthread_cond_signal(&self->has_news);
    }
    pthread_mutex_unlock(&self->lock);
    return is_taken;
}

static void wait_until_taken(producer *self)
{
    pthread_mutex_lock(&self->lock);
    while (self->count > 0 && !self->is_stopped)
        pthread_cond_wait(&self->has_room, &self->lock);
    pthread_mutex_unlock(&self->lock);
}

static splitplan_status hand_over(void *opaque, splitplan_error *error)
{
    writer *self = opaque;
    if (self->vectors.rows == 0)
        return SPLITPLAN_OK;
    const bool is_large = self->vectors.bytes > LARGE_ARRAY_BYTES;
    struct ArrowArray array;
    SP_TRY(sp_arrow_export_array(&self->vectors, &array, error));
    if (!enqueue(self->owner, &array)) {
        array.release(&array);
        return sp_cancelled(error);
    }
    /* Otherwise a slow consumer would let the queue fill with huge values. */
    if (is_large)
        wait_until_taken(self->owner);
    return SPLITPLAN_OK;
}

static splitplan_status write_rows(void *opaque, size_t split, const splitplan_batch *batch,
                                   splitplan_error *error)
{
    (void)split;
    writer *self = opaque;
    for (size_t row = 0; row < batch->row_count;) {
        SP_TRY(sp_vectors_append(&self->vectors, batch, &row, error));
        if (self->vectors.rows >= ARRAY_ROWS || self->vectors.bytes >= ARRAY_BYTES)
            SP_TRY(hand_over(self, error));
    }
    return SPLITPLAN_OK;
}

static void *produce(void *opaque)
{
    producer *self = opaque;
    /* There is no drop_chunk, since the consumer cannot give rows back. */
    const splitplan_sink sink = {.size = sizeof sink,
                                 .context = self,
                                 .begin = begin,
                                 .open_writer = open_writer,
                                 .write = write_rows,
                                 .keep_chunk = hand_over,
                                 .close_writer = close_writer};
    splitplan_error outcome = {0};
    const splitplan_status status = splitplan_run(&self->config, self->plan, &sink, NULL, &outcome);
    outcome.status = status;

    pthread_mutex_lock(&self->lock);
    self->outcome = outcome;
    self->has_ended = true;
    pthread_cond_signal(&self->has_news);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static void stop(void *opaque)
{
    producer *self = opaque;
    pthread_mutex_lock(&self->lock);
    self->is_stopped = true;
    pthread_cond_broadcast(&self->has_room);
    pthread_mutex_unlock(&self->lock);
    splitplan_cancel_request(self->config.hooks.cancel);
}

/* Keeps the text for get_last_error, and returns the nearest errno. */
static int report(producer *self, const splitplan_error *error)
{
    snprintf(self->last_error, sizeof self->last_error, "%s%s%s", error->message,
             error->hint[0] ? "; " : "", error->hint);
    switch (error->status) {
    case SPLITPLAN_ERROR_USAGE:
    case SPLITPLAN_ERROR_VALUE:
        return EINVAL;
    case SPLITPLAN_ERROR_MEMORY:
        return ENOMEM;
    case SPLITPLAN_ERROR_CANCELLED:
        return ECANCELED;
    default:
        return EIO;
    }
}

static int get_schema(struct ArrowArrayStream *outer, struct ArrowSchema *out)
{
    producer *self = outer->private_data;
    splitplan_error error;
    if (sp_arrow_export_schema(&self->schema, out, &error) != SPLITPLAN_OK)
        return report(self, &error);
    return 0;
}

/* The lock is held, or the run has ended. */
static struct ArrowArray dequeue(producer *self)
{
    const struct ArrowArray array = self->queue[self->first];
    self->first = (self->first + 1) % QUEUE_LENGTH;
    self->count--;
    pthread_cond_broadcast(&self->has_room);
    return array;
}

static int get_next(struct ArrowArrayStream *outer, struct ArrowArray *out)
{
    producer *self = outer->private_data;
    *out = (struct ArrowArray){0};
    pthread_mutex_lock(&self->lock);
    while (self->count == 0 && !self->has_ended)
        pthread_cond_wait(&self->has_news, &self->lock);
    const bool has_failed = self->outcome.status != SPLITPLAN_OK;
    if (!has_failed && self->count > 0)
        *out = dequeue(self);
    pthread_mutex_unlock(&self->lock);
    return has_failed ? report(self, &self->outcome) : 0;
}

static const char *get_last_error(struct ArrowArrayStream *outer)
{
    const producer *self = outer->private_data;
    return self->last_error[0] ? self->last_error : NULL;
}

/* No thread is left. */
static void free_producer(producer *self)
{
    sp_cancel_unwatch(self->callers_switch, &self->watcher);
    while (self->count > 0) {
        struct ArrowArray array = dequeue(self);
        array.release(&array);
    }
    splitplan_cancel_free(self->config.hooks.cancel);
    sp_arena_free(&self->arena);
    pthread_cond_destroy(&self->has_news);
    pthread_cond_destroy(&self->has_room);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static void release(struct ArrowArrayStream *outer)
{
    producer *self = outer->private_data;
    stop(self);
    pthread_join(self->thread, NULL);
    free_producer(self);
    outer->release = NULL;
}

static splitplan_status new_producer(const sp_config *config, const splitplan_plan *plan,
                                     size_t split, producer **out, splitplan_error *error)
{
    producer *self = calloc(1, sizeof *self);
    if (!self)
        return sp_out_of_memory(error);
    self->config = *config;
    const splitplan_status status = splitplan_cancel_new(&self->config.hooks.cancel, error);
    if (status != SPLITPLAN_OK) {
        free(self);
        return status;
    }
    self->plan = plan;
    snprintf(self->split, sizeof self->split, "%zu", split);
    self->config.read.split = split == SPLITPLAN_ALL_SPLITS ? NULL : self->split;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->has_room, NULL);
    pthread_cond_init(&self->has_news, NULL);

    self->callers_switch = config->hooks.cancel;
    self->watcher = (sp_watcher){.notify = stop, .context = self};
    sp_cancel_watch(self->callers_switch, &self->watcher);
    if (sp_cancel_requested(self->callers_switch))
        stop(self);
    *out = self;
    return SPLITPLAN_OK;
}

/* If it fails, no thread is left. */
static splitplan_status start_run(producer *self, splitplan_error *error)
{
    if (pthread_create(&self->thread, NULL, produce, self) != 0)
        return sp_fail(error, SPLITPLAN_ERROR_MEMORY, "cannot start the Arrow stream's thread");
    pthread_mutex_lock(&self->lock);
    while (!self->has_schema && !self->has_ended)
        pthread_cond_wait(&self->has_news, &self->lock);
    const bool has_schema = self->has_schema;
    pthread_mutex_unlock(&self->lock);
    if (has_schema)
        return SPLITPLAN_OK;

    pthread_join(self->thread, NULL);
    *error = self->outcome;
    return error->status;
}

splitplan_status splitplan_arrow_stream(const sp_config *config, const splitplan_plan *plan,
                                        size_t split, struct ArrowArrayStream *stream,
                                        splitplan_error *error)
{
    *stream = (struct ArrowArrayStream){0};
    if (!plan && split != SPLITPLAN_ALL_SPLITS)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "split %zu cannot be read without its plan",
                       split);
    producer *self = NULL;
    SP_TRY(new_producer(config, plan, split, &self, error));
    const splitplan_status status = start_run(self, error);
    if (status != SPLITPLAN_OK) {
        free_producer(self);
        return status;
    }
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, self};
    return SPLITPLAN_OK;
}

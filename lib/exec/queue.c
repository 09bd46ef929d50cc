/*
 * Everyone takes from the front, so splits finish in order and an idle connection always helps with
 * whichever split is behind. A chunk is as large as it can be without outlasting the others: a
 * couple of seconds at its taker's measured rate, and at most half of its taker's share of what is
 * left. Sizes are in estimated bytes, so a wrong estimate only changes the unit of the rates.
 */
#include "exec/queue.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

static const double unestimated_step_bytes = 1e6;
static const double most_held_bytes = 8e6; /* drivers keep up to three copies of a result */
static const double longest_chunk_seconds = 2;
static const double shortest_chunk_seconds = 0.02;
static const double growth = 8; /* from one chunk to the next, while a rate is still a guess */
static const double race_after_seconds = 0.25;
static const double race_if_slower_by = 3;

typedef enum step_state {
    STEP_FREE,
    STEP_TAKEN,
    STEP_WON,
    STEP_DONE
} step_state;

typedef struct taker_state {
    sp_chunk chunk;
    bool has_chunk;
    double bytes; /* of the chunk */
    double started;
    _Atomic uint64_t rows;

    double byte_rate; /* 0 until it has won a chunk */
    double row_rate;
    double allowance; /* the most bytes for its next chunk */
} taker_state;

struct sp_queue {
    const sp_read_plan *read_plan;
    const bool *wanted;
    unsigned char *states; /* a step_state for each range */
    size_t front;          /* no range before it is free */
    size_t steps_left;
    double free_bytes;
    double most_bytes; /* in one chunk, for drivers that hold whole results */

    size_t *split_steps_left;
    size_t *finished;
    size_t finished_count;
    size_t yielded_count;

    size_t taker_count;
    taker_state takers[];
};

static double step_bytes(const sp_range *step)
{
    return step->bytes > 0 ? step->bytes : unestimated_step_bytes;
}

/* The end of the ranges from `first` that serve the same splits: there may be thousands of both. */
static size_t end_of_alike(const sp_range *ranges, size_t first, size_t end)
{
    size_t next = first + 1;
    while (next < end && ranges[next].first_split == ranges[first].first_split &&
           ranges[next].last_split == ranges[first].last_split)
        next++;
    return next;
}

static void set_states(sp_queue *queue, size_t first, size_t end, step_state state)
{
    for (size_t i = first; i < end; i++)
        queue->states[i] = (unsigned char)state;
}

static void add_alike_steps(sp_queue *queue, size_t first, size_t end)
{
    const sp_range *ranges = queue->read_plan->ranges;
    bool is_wanted = false;
    for (size_t split = ranges[first].first_split; split <= ranges[first].last_split; split++) {
        if (queue->wanted[split]) {
            queue->split_steps_left[split] += end - first;
            is_wanted = true;
        }
    }
    set_states(queue, first, end, is_wanted ? STEP_FREE : STEP_DONE);
    for (size_t i = first; is_wanted && i < end; i++) {
        queue->steps_left++;
        queue->free_bytes += step_bytes(&ranges[i]);
    }
}

sp_queue *sp_queue_new(const sp_read_plan *read_plan, const bool *wanted, size_t split_count,
                       size_t taker_count)
{
    sp_queue *queue = calloc(1, sizeof *queue + taker_count * sizeof queue->takers[0]);
    if (!queue)
        return NULL;
    queue->read_plan = read_plan;
    queue->wanted = wanted;
    queue->most_bytes = INFINITY;
    queue->taker_count = taker_count;
    queue->states = calloc(read_plan->range_count + 1, sizeof *queue->states);
    queue->split_steps_left = calloc(split_count, sizeof *queue->split_steps_left);
    queue->finished = calloc(split_count, sizeof *queue->finished);
    if (!queue->states || !queue->split_steps_left || !queue->finished) {
        sp_queue_free(queue);
        return NULL;
    }

    for (size_t first = 0, end = 0; first < read_plan->range_count; first = end) {
        end = end_of_alike(read_plan->ranges, first, read_plan->range_count);
        add_alike_steps(queue, first, end);
    }
    for (size_t split = 0; split < split_count; split++) {
        if (wanted[split] && queue->split_steps_left[split] == 0)
            queue->finished[queue->finished_count++] = split;
    }
    return queue;
}

void sp_queue_free(sp_queue *queue)
{
    if (!queue)
        return;
    free(queue->states);
    free(queue->split_steps_left);
    free(queue->finished);
    free(queue);
}

/* A taker that is at work on its first chunk is taken to be as fast as this one. */
static double share_of_work(const sp_queue *queue, const taker_state *self)
{
    double total_rate = self->byte_rate;
    for (size_t i = 0; i < queue->taker_count; i++) {
        const taker_state *other = &queue->takers[i];
        if (other != self && (other->has_chunk || other->allowance > 0))
            total_rate += other->byte_rate > 0 ? other->byte_rate : self->byte_rate;
    }
    return self->byte_rate / total_rate;
}

static double chunk_budget(const sp_queue *queue, const taker_state *self)
{
    if (self->byte_rate == 0)
        return 0;
    const double fair =
        queue->taker_count == 1 ? INFINITY : queue->free_bytes * share_of_work(queue, self) / 2;
    const double timely = fmin(fmax(fair, self->byte_rate * shortest_chunk_seconds),
                               self->byte_rate * longest_chunk_seconds);
    return fmin(timely, fmin(self->allowance, queue->most_bytes));
}

static bool continues(const sp_queue *queue, const sp_chunk *chunk)
{
    const sp_read_plan *read_plan = queue->read_plan;
    if (chunk->end == read_plan->range_count || queue->states[chunk->end] != STEP_FREE)
        return false;
    const sp_range *next = &read_plan->ranges[chunk->end];
    return next->group == read_plan->ranges[chunk->first].group &&
           (read_plan->routing != SP_ROUTE_TO_FIRST || next->first_split == chunk->first_split);
}

static void assign(taker_state *self, sp_chunk chunk, double bytes, double now)
{
    self->chunk = chunk;
    self->has_chunk = true;
    self->bytes = bytes;
    self->started = now;
    atomic_store_explicit(&self->rows, 0, memory_order_relaxed);
}

bool sp_queue_take(sp_queue *queue, size_t taker, double now, sp_chunk *chunk)
{
    const sp_read_plan *read_plan = queue->read_plan;
    while (queue->front < read_plan->range_count && queue->states[queue->front] != STEP_FREE)
        queue->front++;
    if (queue->front == read_plan->range_count)
        return false;

    const double budget = chunk_budget(queue, &queue->takers[taker]);
    double bytes = 0;
    *chunk = (sp_chunk){queue->front, queue->front, SIZE_MAX, 0};
    do {
        const sp_range *step = &read_plan->ranges[chunk->end++];
        bytes += step_bytes(step);
        if (step->first_split < chunk->first_split)
            chunk->first_split = step->first_split;
        if (step->last_split > chunk->last_split)
            chunk->last_split = step->last_split;
    } while (continues(queue, chunk) &&
             bytes + step_bytes(&read_plan->ranges[chunk->end]) <= budget);

    set_states(queue, chunk->first, chunk->end, STEP_TAKEN);
    queue->free_bytes -= bytes;
    assign(&queue->takers[taker], *chunk, bytes, now);
    return true;
}

size_t sp_queue_rival(const sp_queue *queue, size_t taker)
{
    for (size_t i = 0; i < queue->taker_count; i++) {
        const taker_state *other = &queue->takers[i];
        if (i != taker && other->has_chunk &&
            other->chunk.first == queue->takers[taker].chunk.first)
            return i;
    }
    return SP_NOBODY;
}

static uint64_t rows_so_far(const taker_state *taker)
{
    return atomic_load_explicit(&taker->rows, memory_order_relaxed);
}

/* A chunk that is merely larger than its estimate still arrives at full speed, and is left be. */
static bool straggles(const taker_state *other, const taker_state *self, double now)
{
    const double elapsed = now - other->started;
    return elapsed > fmax(race_after_seconds, other->bytes / self->byte_rate) &&
           (double)rows_so_far(other) * race_if_slower_by <= self->row_rate * elapsed;
}

bool sp_queue_race(sp_queue *queue, size_t taker, double now, sp_chunk *chunk)
{
    taker_state *self = &queue->takers[taker];
    for (size_t i = 0; self->byte_rate > 0 && i < queue->taker_count; i++) {
        const taker_state *other = &queue->takers[i];
        if (other->has_chunk && queue->states[other->chunk.first] == STEP_TAKEN &&
            straggles(other, self, now) && sp_queue_rival(queue, i) == SP_NOBODY) {
            *chunk = other->chunk;
            assign(self, *chunk, other->bytes, now);
            return true;
        }
    }
    return false;
}

void sp_queue_note_rows(sp_queue *queue, size_t taker, uint64_t rows)
{
    atomic_store_explicit(&queue->takers[taker].rows, rows, memory_order_relaxed);
}

static double blend(double average, double latest)
{
    return average > 0 ? (average + latest) / 2 : latest;
}

bool sp_queue_win(sp_queue *queue, size_t taker, double now, uint64_t held_bytes)
{
    taker_state *self = &queue->takers[taker];
    if (queue->states[self->chunk.first] != STEP_TAKEN)
        return false;
    set_states(queue, self->chunk.first, self->chunk.end, STEP_WON);

    const double seconds = fmax(now - self->started, 1e-6);
    self->byte_rate = blend(self->byte_rate, self->bytes / seconds);
    self->row_rate = blend(self->row_rate, (double)rows_so_far(self) / seconds);
    self->allowance = fmax(self->allowance, self->bytes * growth);
    if (held_bytes > 0) {
        /* Sparse ranges say nothing of the next ones, so the limit only ever falls. */
        const double excess = fmax(1, (double)held_bytes / self->bytes);
        queue->most_bytes = fmin(queue->most_bytes, most_held_bytes / excess);
    }
    return true;
}

static void settle(sp_queue *queue, const sp_chunk *chunk)
{
    const sp_range *ranges = queue->read_plan->ranges;
    set_states(queue, chunk->first, chunk->end, STEP_DONE);
    queue->steps_left -= chunk->end - chunk->first;
    for (size_t first = chunk->first, end = 0; first < chunk->end; first = end) {
        end = end_of_alike(ranges, first, chunk->end);
        for (size_t split = ranges[first].first_split; split <= ranges[first].last_split; split++) {
            if (!queue->wanted[split])
                continue;
            queue->split_steps_left[split] -= end - first;
            if (queue->split_steps_left[split] == 0)
                queue->finished[queue->finished_count++] = split;
        }
    }
}

void sp_queue_release(sp_queue *queue, size_t taker)
{
    taker_state *self = &queue->takers[taker];
    const sp_chunk *chunk = &self->chunk;
    self->has_chunk = false;
    if (sp_queue_rival(queue, taker) != SP_NOBODY)
        return;
    if (queue->states[chunk->first] == STEP_WON) {
        settle(queue, chunk);
        return;
    }
    set_states(queue, chunk->first, chunk->end, STEP_FREE);
    queue->free_bytes += self->bytes;
    if (chunk->first < queue->front)
        queue->front = chunk->first;
    /* A line that keeps breaking gets further in small chunks. */
    self->allowance = 0;
}

size_t sp_queue_finished_count(const sp_queue *queue)
{
    return queue->finished_count;
}

bool sp_queue_next_finished(sp_queue *queue, size_t *split)
{
    if (queue->yielded_count == queue->finished_count)
        return false;
    *split = queue->finished[queue->yielded_count++];
    return true;
}

bool sp_queue_is_done(const sp_queue *queue)
{
    return queue->steps_left == 0;
}

uint64_t sp_queue_rows_under_way(const sp_queue *queue)
{
    uint64_t rows = 0;
    for (size_t i = 0; i < queue->taker_count; i++) {
        const taker_state *taker = &queue->takers[i];
        if (taker->has_chunk && queue->states[taker->chunk.first] == STEP_TAKEN &&
            sp_queue_rival(queue, i) > i)
            rows += rows_so_far(taker);
    }
    return rows;
}

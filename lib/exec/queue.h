/*
 * Who reads which ranges next. It knows neither threads nor clocks: the caller holds a lock around
 * every call but sp_queue_note_rows, and says what time it is.
 *
 * A worker's cycle is: take or speculate, note_rows, claim if it reached the end, release.
 */
#ifndef SP_EXEC_QUEUE_H
#define SP_EXEC_QUEUE_H

#include "planner/read_plan.h"

#define SP_NOBODY SIZE_MAX

typedef struct sp_queue sp_queue;

/* Ranges first to end - 1, and the splits that their rows may belong to, inclusive. */
typedef struct sp_chunk {
    size_t first;
    size_t end;
    size_t first_split;
    size_t last_split;
} sp_chunk;

/* Leaves out the ranges that serve no wanted split. Keeps `read_plan`. NULL if memory runs out. */
sp_queue *sp_queue_new(const sp_read_plan *read_plan, const bool *wanted, size_t split_count,
                       size_t worker_count);
void sp_queue_free(sp_queue *queue);

/* False if every range is taken. */
bool sp_queue_take(sp_queue *queue, size_t worker, double now, sp_chunk *chunk);

/* The chunk of a straggler, to read a second time. False if there is none. */
bool sp_queue_speculate(sp_queue *queue, size_t worker, double now, sp_chunk *chunk);

/* How many rows of its chunk the worker has received. Needs no lock. */
void sp_queue_note_rows(sp_queue *queue, size_t worker, uint64_t rows);

/*
 * The worker has read its whole chunk, of which the driver held `held_bytes` at once (0 if it
 * streams). False if another worker has claimed the chunk first.
 */
bool sp_queue_claim(sp_queue *queue, size_t worker, double now, uint64_t held_bytes);

/* The other worker of the same chunk, or SP_NOBODY. */
size_t sp_queue_duplicate(const sp_queue *queue, size_t worker);

/* Once all its workers have released it, a chunk is done if one of them claimed it, and free if
 * not. */
void sp_queue_release(sp_queue *queue, size_t worker);

/* The wanted splits whose ranges are done. */
size_t sp_queue_finished_count(const sp_queue *queue);

/* Yields each wanted split once, when its ranges are done. */
bool sp_queue_next_finished(sp_queue *queue, size_t *split);

bool sp_queue_is_done(const sp_queue *queue);

/* The rows of the chunks that are being read. */
uint64_t sp_queue_rows_under_way(const sp_queue *queue);

#endif

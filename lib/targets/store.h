/*
 * The built-in sink: part files in a hidden staging directory, published all at once.
 *
 *     open, [saved_plan], [set_job], the sink's calls, publish, close
 *
 * Only the sink's writers run concurrently. docs/formats.md describes what is left on disk.
 */
#ifndef SP_TARGETS_STORE_H
#define SP_TARGETS_STORE_H

#include "targets/manifest.h"

#include <splitplan/sink.h>

typedef struct sp_store sp_store;

typedef enum sp_store_mode {
    SP_STORE_RUN,  /* every split, to "target-dir", which may be standard output */
    SP_STORE_TASK, /* some splits: with "snapshot" for SP_STORE_GATHER, else straight to the target
                    */
    SP_STORE_GATHER, /* no sink: publishes what tasks wrote, and may be open while they run */
    SP_STORE_DIGEST  /* encodes and sums the rows, and writes nothing */
} sp_store_mode;

typedef struct sp_store_job {
    /*
     * Names what is read, with no secret: the database, or for tasks their snapshot. Parts are
     * resumed or gathered only under the origin that they were written with. May be NULL.
     */
    const char *origin;
    const char *source; /* the identity of the objects that are read, likewise; may be NULL */
    uint64_t server_id; /* for a coordinator and its tasks, that of their server; otherwise 0 */
    bool is_resumable;  /* a later run could keep finished parts without doubling or losing rows */
} sp_store_job;

/*
 * Checks the output options and the target, and takes the target's lock, so call it before the
 * database is touched. The options outlive the store.
 */
splitplan_status sp_store_open(const sp_config *config, sp_store_mode mode, sp_store **store,
                               splitplan_error *error);

/*
 * With "resume": the plan of the interrupted run, if it left parts and had the same options. Run
 * that plan to keep them; `begin` starts over, and logs why, if the plan, origin or columns differ.
 * It lives until the store is closed.
 */
const splitplan_plan *sp_store_saved_plan(const sp_store *store);

/* Before `begin` or sp_store_gather. The texts are copied. */
void sp_store_set_format(sp_store *store, const sp_format_spec *format);
void sp_store_set_job(sp_store *store, const sp_store_job *job);

/* Standard output has no `drop_chunk`. A run calls `end_split` for empty splits too. */
const splitplan_sink *sp_store_sink(sp_store *store);

/* After `begin`: whether a later run could keep the part of a split that has ended. */
bool sp_store_keeps_journal(const sp_store *store);

/* The options that the parts are written with: after sp_store_gather, those of the tasks. */
const sp_config *sp_store_config(const sp_store *store);

/* After `begin`: the split's part was there already and has been checked, so do not read it. */
bool sp_store_has_split(const sp_store *store, size_t split);

/* Removes such a part, so that its split can be read again. */
splitplan_status sp_store_drop_split(sp_store *store, size_t split, splitplan_error *error);

/* Once the split has ended. */
const sp_part *sp_store_part(const sp_store *store, size_t split);

/* In gather mode: removes whatever tasks have left. */
splitplan_status sp_store_discard_tasks(sp_store *store, splitplan_error *error);

/*
 * Checks that tasks have written every split of this very plan, with the same columns and format.
 * The parts and columns can then be read, and published. The plan outlives the store.
 */
splitplan_status sp_store_gather(sp_store *store, const splitplan_plan *plan,
                                 splitplan_error *error);

/* After `begin` or sp_store_gather. */
const splitplan_column *sp_store_columns(const sp_store *store, size_t *count);

/*
 * Writes the manifest and moves the parts into place, once every split has ended. The plan that
 * `begin` was given must still be alive. A task hands in the parts that have ended,
 * standard output is ended, and digests have nothing to publish.
 */
splitplan_status sp_store_publish(sp_store *store, const sp_outcome *outcome,
                                  splitplan_error *error);

/*
 * `status` is how the run ended. Unpublished parts are removed, unless they can be resumed: never
 * after a mismatch, and only with "resume" where the same command would fail again or was
 * cancelled. What tasks have handed in stays until it is published, or its gathering is cancelled.
 * Accepts NULL.
 */
void sp_store_close(sp_store *store, splitplan_status status);

#endif

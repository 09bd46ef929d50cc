/* The store as its own files see it. */
#ifndef SP_TARGETS_STATE_H
#define SP_TARGETS_STATE_H

#include "targets/backlog.h"
#include "targets/output.h"
#include "targets/publisher.h"
#include "targets/store.h"

#include <semaphore.h>

typedef enum sp_destination {
    SP_TO_FILES,
    SP_TO_PIPE,
    SP_TO_NOWHERE
} sp_destination;

typedef struct sp_split_state {
    sp_output output; /* its lock also guards the next four */
    sp_part part;
    double started;   /* 0 until rows are kept */
    sp_buffer chains; /* of sp_chain: kept rows that are too few for a block */
    size_t chained_size;
    bool has_ended;
    bool was_there; /* this run did not write it */
} sp_split_state;

/* The columns that hold values which their types cannot. */
typedef struct sp_misfits {
    atomic_uchar *marks; /* one for each column */
    atomic_bool are_found;
    splitplan_error first; /* set by whoever first sets `are_found` */
    size_t splits_read;    /* to their end, since then */
} sp_misfits;

struct sp_store {
    sp_config config; /* a variant */
    sp_format_spec format;
    sp_store_mode mode;
    sp_destination destination;
    sp_store_job job;
    splitplan_sink sink;
    sp_encoding encoding;
    sp_publisher publisher;

    const splitplan_plan *plan;
    const splitplan_column *columns;
    size_t column_count;
    json_t *description;   /* the origin, plan, format and columns: what parts must agree in */
    const char *time_zone; /* as from sp_format_local_zone, in the process that wrote the parts */
    sp_split_state *splits;
    size_t split_count;
    sp_output pipe;
    atomic_size_t writer_count;
    bool has_spool; /* rows may wait in backlogs; the next two are then in use */
    sp_spool spool;
    sem_t turns; /* at making a block of a backlog */
    sp_misfits misfits;

    json_t *saved_journal; /* its lines, from open until begin */
    splitplan_plan *saved_plan;
    uint64_t journal_size; /* 0 unless this run keeps a journal */
    bool has_begun;        /* whatever an earlier run left has been adopted or removed */
    bool is_published;
    sp_arena arena;
};

/* writer.c: the sink's calls of the same names. */
splitplan_status sp_writer_open(void *store, void **writer, splitplan_error *error);
splitplan_status sp_writer_write(void *writer, size_t split, const splitplan_batch *batch,
                                 splitplan_error *error);
splitplan_status sp_writer_keep_chunk(void *writer, splitplan_error *error);
splitplan_status sp_writer_drop_chunk(void *writer, splitplan_error *error);
void sp_writer_close(void *writer);

/* Writes the rows that wait with the split, once its last chunk has been kept. */
splitplan_status sp_writer_end_split(sp_store *store, size_t split, splitplan_error *error);

/* misfits.c */

/* From then on, nothing is written and no part ends. */
static inline bool sp_misfits_are_found(sp_store *store)
{
    return atomic_load(&store->misfits.are_found);
}

/*
 * Takes a batch for which the encoder has just left SPLITPLAN_ERROR_VALUE in `error`, or any batch
 * once misfits are found. Succeeds if the run is to read on.
 */
splitplan_status sp_misfits_add(sp_store *store, const splitplan_batch *batch,
                                splitplan_error *error);

/* In place of ending a part, once misfits are found. It fails at the last split. */
splitplan_status sp_misfits_end_split(sp_store *store, splitplan_error *error);

/* splits.c */

/* Sets the description from the plan, the job, the options and the columns. */
splitplan_status sp_splits_describe(sp_store *store, splitplan_error *error);

/* Gives the store a state for each split of its plan, and names their files. */
splitplan_status sp_splits_make(sp_store *store, splitplan_error *error);

void sp_splits_free(sp_store *store);

/* Takes over a part that an earlier process left, if its file is as `record` says. */
splitplan_status sp_splits_adopt(sp_store *store, size_t split, const json_t *record,
                                 const char *stored, splitplan_error *error);

bool sp_splits_remove_unfinished(const sp_store *store);

/* journal.c */

/* With "resume": reads the journal, and sets `saved_plan` if the options still ask for it. */
splitplan_status sp_journal_load(sp_store *store, splitplan_error *error);

/* Adopts the parts that can be kept, removes all others, and starts this run's journal. */
splitplan_status sp_journal_begin(sp_store *store, splitplan_error *error);
splitplan_status sp_journal_add(sp_store *store, size_t split, splitplan_error *error);

/* After a failure: whether there are parts to resume. If so, it removes the unfinished ones. */
bool sp_journal_suspend(sp_store *store);

/* tasks.c */

/* Refuses the target as a run would, unless it already holds this very job's output. */
splitplan_status sp_tasks_begin(sp_store *store, splitplan_error *error);
splitplan_status sp_tasks_hand_in(sp_store *store, size_t split, splitplan_error *error);
splitplan_status sp_tasks_gather(sp_store *store, splitplan_error *error);

/* lone_tasks.c: the same two, for tasks that nobody coordinates. */
splitplan_status sp_lone_tasks_begin(sp_store *store, splitplan_error *error);
splitplan_status sp_lone_tasks_hand_in(sp_store *store, size_t split, splitplan_error *error);

splitplan_status sp_store_open_for(const sp_target_request *request, sp_store_mode mode,
                                   sp_store **store, splitplan_error *error);

#endif

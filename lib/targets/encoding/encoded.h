/*
 * An encoded target turns rows into blocks of a file format, and appends each block to the output
 * of its split. Part files, standard output and digests are all built on it.
 */
#ifndef SP_TARGETS_ENCODING_ENCODED_H
#define SP_TARGETS_ENCODING_ENCODED_H

#include "targets/encoding/backlog.h"
#include "targets/encoding/output.h"
#include "targets/target.h"

#include <semaphore.h>

typedef struct sp_split_state {
    sp_output *output;    /* set by the kind; splits may share one; with none, blocks are dropped */
    pthread_mutex_t lock; /* guards the split's part, and the next three */
    double started;       /* 0 until rows are kept */
    sp_buffer chains;     /* of sp_chain: kept rows that are too few for a block */
    size_t chained_size;
    bool has_ended;
} sp_split_state;

/* The columns that hold values which their types cannot. */
typedef struct sp_bad_values {
    atomic_uchar *marks;   /* one for each column */
    atomic_bool are_found; /* from then on, nothing is written and no part ends */
    splitplan_error first; /* set by whoever first sets `are_found` */
    size_t splits_read;    /* to their end, since then */
} sp_bad_values;

/* The first member of each target that encodes rows in a file format. */
typedef struct sp_encoded_target {
    sp_target base;
    sp_format_spec format;

    /* If a kind sets it, it is told of each part that has ended. */
    splitplan_status (*note_part)(struct sp_encoded_target *target, size_t split,
                                  splitplan_error *error);

    sp_encoding encoding;
    size_t split_count;
    sp_split_state *splits;
    sp_part *parts; /* `base` points to this array and the next, for reading */
    bool *was_there;
    atomic_size_t writer_count;
    bool has_spool; /* rows may wait in backlogs; the next two are then in use */
    sp_spool spool; /* a kind may give it a place before it begins */
    sem_t turns;    /* at making a block of a backlog */
    sp_bad_values bad_values;
} sp_encoded_target;

/* Serves as a kind's `open`: it chooses the format, and sets up the sink that writer.c defines. */
splitplan_status sp_encoded_open(sp_target *base, splitplan_error *error);

/* Serves as a kind's `begin`: it makes the splits, and prepares to encode the columns. */
splitplan_status sp_encoded_begin(sp_target *base, const sp_origin *origin, splitplan_error *error);

/* Makes a state and a part for each split of the plan, with no outputs yet. */
splitplan_status sp_encoded_make_splits(sp_encoded_target *target, splitplan_error *error);

size_t sp_encoded_count_ended(const sp_encoded_target *target);

/* Serves as a kind's `free`. The outputs are the kind's to free. */
void sp_encoded_free(sp_target *base);

#endif

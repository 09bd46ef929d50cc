/* What the writers of an encoded target share. encoded.h has its functions. */
#ifndef SP_TARGETS_ENCODING_STATE_H
#define SP_TARGETS_ENCODING_STATE_H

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
    bool reads_every_split;

    /* A kind may set these before it begins. */
    splitplan_status (*end_part)(struct sp_encoded_target *target, size_t split,
                                 splitplan_error *error); /* once all its blocks are appended */
    const char *spool_name; /* in the encoding's directory; NULL for among the temporary files */
    const char *spool_shown;

    sp_encoding encoding;
    size_t split_count;
    sp_split_state *splits;
    sp_part *parts; /* this and the next are the arrays that `base` lends */
    bool *was_there;
    atomic_size_t writer_count;
    bool has_spool; /* rows may wait in backlogs; the next two are then in use */
    sp_spool spool;
    sem_t turns; /* at making a block of a backlog */
    sp_bad_values bad_values;
} sp_encoded_target;

#endif

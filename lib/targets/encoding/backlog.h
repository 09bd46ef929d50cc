/*
 * Rows that wait, as they came, until their split has enough for a good block. An encoder costs
 * memory for each column; a backlog costs next to none once its rows are in the spool.
 */
#ifndef SP_TARGETS_ENCODING_BACKLOG_H
#define SP_TARGETS_ENCODING_BACKLOG_H

#include "base/buffer.h"

#include <splitplan/batch.h>

#include <pthread.h>

/*
 * Room for bytes that are written once and read once: in memory while they are few, and otherwise
 * in a file that has no name. Several threads may use it at a time.
 */
typedef struct sp_spool {
    int directory;
    const char *name;     /* under which the file is made in `directory`, once it is needed */
    const char *shown;    /* the directory, as messages call it */
    pthread_mutex_t lock; /* guards all below */
    int file;             /* -1 until it is needed */
    uint64_t file_size;
    size_t memory;
    sp_buffer segments;
} sp_spool;

/* A part of a segment. */
typedef struct sp_spool_piece {
    size_t segment;
    size_t offset;
    size_t size;
} sp_spool_piece;

/* Rows in the spool. Each piece starts with the place of the one before it. */
typedef struct sp_chain {
    sp_spool_piece last;
    size_t size; /* of the rows in all the pieces */
} sp_chain;

/* Zero-initialise it. */
typedef struct sp_backlog {
    sp_chain spooled;
    sp_buffer recent;
} sp_backlog;

typedef struct sp_row_reader {
    const splitplan_column *columns;
    size_t column_count;
    splitplan_status (*read)(void *context, const splitplan_batch *batch, splitplan_error *error);
    void *context;
} sp_row_reader;

/* A spool with no `name` makes its file at once, among the temporary files, or returns false. */
bool sp_spool_open(sp_spool *spool);
void sp_spool_free(sp_spool *spool);

static inline size_t sp_backlog_size(const sp_backlog *backlog)
{
    return backlog->spooled.size + backlog->recent.size;
}

/* Copies a padded batch. */
splitplan_status sp_backlog_add(sp_backlog *backlog, const splitplan_column *columns,
                                const splitplan_batch *batch, splitplan_error *error);

/* Moves the recent rows of those of `backlogs` that `chosen` lists to the spool, in one write. */
splitplan_status sp_backlogs_spool(sp_backlog *backlogs, const size_t *chosen, size_t count,
                                   sp_spool *spool, splitplan_error *error);

/* Hands over the rows in the order in which they came, and leaves the backlog empty. */
splitplan_status sp_backlog_replay(sp_backlog *backlog, sp_spool *spool,
                                   const sp_row_reader *reader, splitplan_error *error);

/* What it has in the spool stays there until that is freed. */
void sp_backlog_free(sp_backlog *backlog);

#endif

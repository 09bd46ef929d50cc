/*
 * Room for bytes that are written once and read once: in memory while they are few, and otherwise
 * in a file that has no name. Several threads may use it at a time.
 */
#ifndef SP_TARGETS_ENCODING_SPOOL_H
#define SP_TARGETS_ENCODING_SPOOL_H

#include "base/buffer.h"

#include <pthread.h>
#include <stdint.h>

typedef struct sp_spool {
    int directory;
    const char *name; /* under which the file is made in `directory`, once it is needed */
    const char *shown;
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

/* The names outlive the spool. `shown` is the directory as messages call it. */
void sp_spool_init(sp_spool *spool, int directory, const char *name, const char *shown);

/* Makes the file at once, in the directory for temporary files. False if that takes none. */
bool sp_spool_init_temporary(sp_spool *spool);

void sp_spool_free(sp_spool *spool);

/* Stores a segment of so many pieces, gives its index, and leaves `bytes` empty. */
splitplan_status sp_spool_add(sp_spool *spool, sp_buffer *bytes, size_t piece_count, size_t *index,
                              splitplan_error *error);

/* Copies a piece out. A segment's room is given back once all its pieces have been taken. */
splitplan_status sp_spool_take(sp_spool *spool, sp_spool_piece piece, char *out,
                               splitplan_error *error);

#endif

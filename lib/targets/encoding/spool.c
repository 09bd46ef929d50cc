#include "targets/encoding/spool.h"

#include "base/files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_MEMORY = 16 * 1024 * 1024
};

typedef struct segment {
    sp_buffer memory; /* empty if the segment is in the file */
    uint64_t offset;
    size_t size;
    size_t piece_count; /* of those not yet taken */
} segment;

static segment *segment_at(const sp_spool *spool, size_t index)
{
    return (segment *)(void *)spool->segments.data + index;
}

static size_t segment_count(const sp_spool *spool)
{
    return spool->segments.size / sizeof(segment);
}

void sp_spool_init(sp_spool *spool, int directory, const char *name, const char *shown)
{
    *spool = (sp_spool){.directory = directory,
                        .name = name,
                        .shown = shown,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .file = -1};
}

bool sp_spool_init_temporary(sp_spool *spool)
{
    const char *directory = secure_getenv("TMPDIR");
    sp_spool_init(spool, AT_FDCWD, NULL, directory && directory[0] ? directory : "/tmp");
    spool->file = open(spool->shown, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    return spool->file >= 0;
}

void sp_spool_free(sp_spool *spool)
{
    for (size_t i = 0; i < segment_count(spool); i++)
        sp_buffer_free(&segment_at(spool, i)->memory);
    sp_buffer_free(&spool->segments);
    if (spool->file >= 0)
        (void)close(spool->file);
    (void)pthread_mutex_destroy(&spool->lock);
}

static splitplan_status fail_to_write(const sp_spool *spool, splitplan_error *error)
{
    const splitplan_status status = sp_file_fail(error, "set rows aside in \"%s\"", spool->shown);
    if (!spool->name)
        sp_hint(error, "set TMPDIR to a directory that has more room");
    return status;
}

/* The file loses its name at once, so that nothing is left of it however the process ends. */
static bool make_file(sp_spool *spool)
{
    spool->file = openat(spool->directory, spool->name,
                         O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    return spool->file >= 0 && unlinkat(spool->directory, spool->name, 0) == 0;
}

/* Takes the bytes if memory has room for them, and otherwise finds them a place in the file. */
static splitplan_status place(sp_spool *spool, sp_buffer *bytes, segment *placed,
                              splitplan_error *error)
{
    if (!sp_buffer_reserve(&spool->segments, sizeof *placed))
        return sp_out_of_memory(error);
    if (spool->memory + bytes->capacity <= MOST_MEMORY) {
        spool->memory += bytes->capacity;
        placed->memory = *bytes;
        *bytes = (sp_buffer){0};
    } else if (spool->file >= 0 || make_file(spool)) {
        placed->offset = spool->file_size;
        spool->file_size += bytes->size;
    } else {
        return fail_to_write(spool, error);
    }
    sp_buffer_append(&spool->segments, placed, sizeof *placed);
    return SPLITPLAN_OK;
}

splitplan_status sp_spool_add(sp_spool *spool, sp_buffer *bytes, size_t piece_count, size_t *index,
                              splitplan_error *error)
{
    segment placed = {.size = bytes->size, .piece_count = piece_count};
    (void)pthread_mutex_lock(&spool->lock);
    *index = segment_count(spool);
    splitplan_status status = place(spool, bytes, &placed, error);
    (void)pthread_mutex_unlock(&spool->lock);

    if (status == SPLITPLAN_OK && !placed.memory.data &&
        !sp_file_write_at(spool->file, bytes->data, bytes->size, placed.offset))
        status = fail_to_write(spool, error);
    sp_buffer_free(bytes);
    return status;
}

/* The lock is held. A file system that cannot make holes keeps the room until the end. */
static void give_back(sp_spool *spool, segment *spent)
{
    if (!spent->memory.data)
        (void)fallocate(spool->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                        (off_t)spent->offset, (off_t)spent->size);
    spool->memory -= spent->memory.capacity;
    sp_buffer_free(&spent->memory);
}

splitplan_status sp_spool_take(sp_spool *spool, sp_spool_piece piece, char *out,
                               splitplan_error *error)
{
    (void)pthread_mutex_lock(&spool->lock);
    const segment source = *segment_at(spool, piece.segment);
    (void)pthread_mutex_unlock(&spool->lock);

    if (source.memory.data)
        memcpy(out, source.memory.data + piece.offset, piece.size);
    else if (!sp_file_read_at(spool->file, out, piece.size, source.offset + piece.offset))
        return sp_file_fail(error, "read back the rows set aside in \"%s\"", spool->shown);

    (void)pthread_mutex_lock(&spool->lock);
    if (--segment_at(spool, piece.segment)->piece_count == 0)
        give_back(spool, segment_at(spool, piece.segment));
    (void)pthread_mutex_unlock(&spool->lock);
    return SPLITPLAN_OK;
}

/*
 * The newer keys are held in memory while the older records pass by. If they are too many, both
 * sides are first divided among buckets by a hash of the key, and each bucket is merged on its own.
 */
#include "targets/merge.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/hooks.h"
#include "targets/names.h"
#include "values/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MEMORY_FOR_KEYS = 16 * 1024 * 1024,
    KEY_OVERHEAD = 48,  /* a slice, its copy while sorting, and the arena's padding */
    MOST_BUCKETS = 512, /* each is an open file */
    RELEASED_AT_ONCE = 4 * 1024 * 1024
};

typedef struct merger {
    const sp_merge *merge;
    sp_arena *arena;
    sp_delimiters delimiters;
    size_t key_column;
    uint64_t key_memory; /* that all the newer keys would take */
    size_t key_count;
    sp_slice *keys; /* of the newer records of one bucket */
    sp_arena key_arena;
    size_t bucket_count;
    FILE *buckets[MOST_BUCKETS];
    size_t bucket_sizes[MOST_BUCKETS]; /* in records, of the side that was divided last */
    FILE *out;
} merger;

typedef splitplan_status (*record_fn)(merger *m, sp_slice record, sp_slice key,
                                      splitplan_error *error);

static int compare_keys(const void *first, const void *second)
{
    const sp_slice *a = first;
    const sp_slice *b = second;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return memcmp(a->data, b->data, a->size);
}

static bool is_at(const char *at, const char *end, sp_slice mark)
{
    return mark.size > 0 && (size_t)(end - at) >= mark.size && *at == *mark.data &&
           memcmp(at, mark.data, mark.size) == 0;
}

static bool ends_field(const merger *m, const char *at, const char *end)
{
    return at == end || is_at(at, end, m->delimiters.field) || is_at(at, end, m->delimiters.line);
}

static const char *find_field_end(const merger *m, const char *at, const char *end)
{
    const bool is_enclosed = is_at(at, end, m->delimiters.enclosure);
    for (at += is_enclosed ? m->delimiters.enclosure.size : 0; at < end; at++) {
        if (!is_enclosed && ends_field(m, at, end))
            return at;
        if (is_enclosed && is_at(at, end, m->delimiters.enclosure) &&
            ends_field(m, at + m->delimiters.enclosure.size, end))
            return at + m->delimiters.enclosure.size;
        if (is_at(at, end, m->delimiters.escape) && at + m->delimiters.escape.size < end)
            at += m->delimiters.escape.size;
    }
    return end;
}

/* Pages that were read would otherwise count as this process's memory. Returns the new start. */
static const char *release_pages(const char *start, const char *at)
{
    const size_t size = (size_t)(at - start) / RELEASED_AT_ONCE * RELEASED_AT_ONCE;
    if (size > 0)
        (void)madvise((void *)start, size, MADV_DONTNEED);
    return start + size;
}

static splitplan_status scan(merger *m, const char *name, sp_slice text, record_fn take,
                             splitplan_error *error)
{
    const char *end = text.data + text.size;
    const size_t expected = m->merge->parts->column_count;
    const char *mapped = text.data;
    size_t number = 1;
    for (const char *at = text.data; at < end; number++) {
        const char *start = at;
        sp_slice key = {0};
        size_t fields = 0;
        for (bool more = true; more; fields++) {
            const char *stop = find_field_end(m, at, end);
            if (fields == m->key_column)
                key = (sp_slice){at, (size_t)(stop - at)};
            more = is_at(stop, end, m->delimiters.field);
            at = stop + (more ? m->delimiters.field.size : 0);
        }
        if (fields != expected) {
            sp_error_format(error, SPLITPLAN_ERROR_VALUE,
                            "cannot merge: record %zu of %s has %zu fields, not %zu", number, name,
                            fields, expected);
            return sp_hint(error, "it was written with other columns or delimiters, or a value "
                                  "holds a delimiter; import the whole table afresh");
        }
        if (sp_cancel_requested(m->merge->cancel))
            return sp_cancelled(error);
        SP_TRY(take(m, (sp_slice){start, (size_t)(at - start)}, key, error));
        at += at < end ? m->delimiters.line.size : 0;
        mapped = release_pages(mapped, at);
    }
    return SPLITPLAN_OK;
}

static splitplan_status scan_file(merger *m, const char *path, const char *name, record_fn take,
                                  splitplan_error *error)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    struct stat info = {0};
    void *bytes = MAP_FAILED;
    if (file >= 0 && fstat(file, &info) == 0)
        bytes =
            info.st_size ? mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, file, 0) : NULL;
    if (file < 0 || !sp_file_close(file, bytes != MAP_FAILED))
        return sp_file_fail(error, "read \"%s\"", path);
    if (!bytes)
        return SPLITPLAN_OK;
    const splitplan_status status =
        scan(m, name, (sp_slice){bytes, (size_t)info.st_size}, take, error);
    munmap(bytes, (size_t)info.st_size);
    return status;
}

static splitplan_status scan_directory(merger *m, const char *directory, record_fn take,
                                       splitplan_error *error)
{
    sp_listing listing;
    if (!sp_file_list(AT_FDCWD, directory, m->arena, &listing))
        return sp_file_fail(error, "list \"%s\"", directory);
    for (size_t i = 0; i < listing.count; i++) {
        const char *name = listing.entries[i].name;
        if (sp_name_is_hidden(name) && !listing.entries[i].is_directory)
            continue;
        if (listing.entries[i].is_directory || strchr(name, '.'))
            return sp_refuse(error, "cannot merge with %s, as it is not a part of plain text",
                             name);
        const char *path = sp_arena_printf(m->arena, "%s/%s", directory, name);
        SP_TRY(sp_arena_check(m->arena, error));
        SP_TRY(scan_file(m, path, name, take, error));
    }
    return SPLITPLAN_OK;
}

static bool is_null(const merger *m, sp_slice key)
{
    const size_t quote = m->delimiters.enclosure.size;
    if (key.size >= 2 * quote && is_at(key.data, key.data + key.size, m->delimiters.enclosure))
        key = (sp_slice){key.data + quote, key.size - 2 * quote};
    return sp_slice_equal(key, m->delimiters.nulls[0]) ||
           sp_slice_equal(key, m->delimiters.nulls[1]);
}

static splitplan_status count_key(merger *m, sp_slice record, sp_slice key, splitplan_error *error)
{
    (void)record;
    if (is_null(m, key))
        return sp_fail(error, SPLITPLAN_ERROR_VALUE, "cannot merge a row whose \"%s\" is NULL",
                       m->merge->key);
    m->key_count++;
    m->key_memory += key.size + KEY_OVERHEAD;
    return SPLITPLAN_OK;
}

static splitplan_status keep_key(merger *m, sp_slice record, sp_slice key, splitplan_error *error)
{
    (void)record;
    m->keys[m->key_count++] =
        (sp_slice){sp_arena_bytes(&m->key_arena, key.data, key.size), key.size};
    return sp_arena_check(&m->key_arena, error);
}

static splitplan_status write_record(const merger *m, FILE *file, sp_slice record,
                                     splitplan_error *error)
{
    if (fwrite(record.data, 1, record.size, file) == record.size &&
        fwrite(m->delimiters.line.data, 1, m->delimiters.line.size, file) ==
            m->delimiters.line.size)
        return SPLITPLAN_OK;
    return sp_file_fail(error, "write beside \"%s\"", m->merge->merged);
}

static splitplan_status copy_record(merger *m, sp_slice record, sp_slice key,
                                    splitplan_error *error)
{
    (void)key;
    return write_record(m, m->out, record, error);
}

static splitplan_status copy_to_bucket(merger *m, sp_slice record, sp_slice key,
                                       splitplan_error *error)
{
    const size_t bucket = XXH3_64bits(key.data, key.size) % m->bucket_count;
    m->bucket_sizes[bucket]++;
    return write_record(m, m->buckets[bucket], record, error);
}

static splitplan_status copy_unless_replaced(merger *m, sp_slice record, sp_slice key,
                                             splitplan_error *error)
{
    return bsearch(&key, m->keys, m->key_count, sizeof key, compare_keys)
               ? SPLITPLAN_OK
               : copy_record(m, record, key, error);
}

/* A hidden file among the newer parts. */
static const char *bucket_path(const merger *m, const char *side, size_t bucket)
{
    return sp_arena_printf(m->arena, "%s/.%s-%zu", m->merge->newer, side, bucket);
}

static splitplan_status divide(merger *m, const char *directory, const char *side,
                               splitplan_error *error)
{
    memset(m->bucket_sizes, 0, sizeof m->bucket_sizes);
    size_t opened = 0;
    while (opened < m->bucket_count &&
           (m->buckets[opened] = fopen(bucket_path(m, side, opened), "wbe")))
        opened++;
    splitplan_status status = sp_arena_check(m->arena, error);
    if (status == SPLITPLAN_OK)
        status = opened == m->bucket_count
                     ? scan_directory(m, directory, copy_to_bucket, error)
                     : sp_file_fail(error, "create a file in \"%s\"", m->merge->newer);
    while (opened > 0) {
        if (fclose(m->buckets[--opened]) != 0 && status == SPLITPLAN_OK)
            status = sp_file_fail(error, "write in \"%s\"", m->merge->newer);
    }
    return status;
}

/* One side is a directory of parts if nothing was divided, and otherwise a bucket's file. */
static splitplan_status scan_side(merger *m, const char *path, record_fn take,
                                  splitplan_error *error)
{
    return m->bucket_count == 1 ? scan_directory(m, path, take, error)
                                : scan_file(m, path, path, take, error);
}

static splitplan_status merge_sides(merger *m, const char *older, const char *newer,
                                    size_t newer_count, splitplan_error *error)
{
    sp_arena_free(&m->key_arena);
    m->keys = sp_arena_array(&m->key_arena, newer_count + 1, sizeof *m->keys);
    if (!m->keys)
        return sp_out_of_memory(error);
    m->key_count = 0;
    SP_TRY(scan_side(m, newer, keep_key, error));
    qsort(m->keys, m->key_count, sizeof *m->keys, compare_keys);
    SP_TRY(scan_side(m, older, copy_unless_replaced, error));
    return scan_side(m, newer, copy_record, error);
}

static splitplan_status merge_buckets(merger *m, splitplan_error *error)
{
    if (m->bucket_count == 1)
        return merge_sides(m, m->merge->older, m->merge->newer, m->key_count, error);
    SP_TRY(divide(m, m->merge->older, "older", error));
    SP_TRY(divide(m, m->merge->newer, "newer", error));
    for (size_t bucket = 0; bucket < m->bucket_count; bucket++) {
        const char *older = bucket_path(m, "older", bucket);
        const char *newer = bucket_path(m, "newer", bucket);
        SP_TRY(sp_arena_check(m->arena, error));
        SP_TRY(merge_sides(m, older, newer, m->bucket_sizes[bucket], error));
        (void)unlink(older);
        (void)unlink(newer);
    }
    return SPLITPLAN_OK;
}

static splitplan_status write_part(merger *m, splitplan_error *error)
{
    const sp_merge *merge = m->merge;
    const char *part = sp_arena_printf(m->arena, "%s/part-r-00000", merge->merged);
    SP_TRY(sp_arena_check(m->arena, error));
    m->out = fopen(part, "wbe");
    if (!m->out)
        return sp_file_fail(error, "create \"%s\"", part);

    const splitplan_status status = merge_buckets(m, error);
    sp_arena_free(&m->key_arena);
    const bool is_closed = fclose(m->out) == 0;
    if (status != SPLITPLAN_OK || (is_closed && sp_file_sync(AT_FDCWD, part)))
        return status;
    return sp_file_fail(error, "write \"%s\"", part);
}

splitplan_status sp_merge_parts(const sp_merge *merge, sp_arena *arena, splitplan_error *error)
{
    const sp_format_spec *spec = merge->parts->spec;
    if (!spec->format->delimiters)
        return sp_refuse(error, "cannot merge parts in the format %s", spec->format->name);
    merger m = {
        .merge = merge, .arena = arena, .delimiters = spec->format->delimiters(spec->settings)};
    if (sp_column_index(merge->parts->columns, merge->parts->column_count, merge->key,
                        &m.key_column, error))
        return sp_error_reword(
            error, "--merge-key names \"%s\", which is not imported, or is ambiguous", merge->key);
    SP_TRY(scan_directory(&m, merge->newer, count_key, error));
    if (m.key_count != merge->rows)
        return sp_fail(error, SPLITPLAN_ERROR_VALUE, "cannot merge values that hold line ends");
    const uint64_t wanted = m.key_memory / MEMORY_FOR_KEYS + 1;
    m.bucket_count = wanted < MOST_BUCKETS ? (size_t)wanted : MOST_BUCKETS;
    return write_part(&m, error);
}

/*
 * The newer keys are held in a table while the older ones pass by. If they do not fit, both sides
 * are divided among buckets by some bits of the hash, and each bucket is searched in the same way.
 */
#include "targets/merge_keys.h"

#include "base/files.h"
#include "base/hooks.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    SLOT_COUNT = 512 * 1024, /* 12 MiB */
    MOST_KEYS = SLOT_COUNT / 4 * 3,
    BUCKET_COUNT = 16 /* each has three open files */
};

static splitplan_status fail(const sp_key_search *search, splitplan_error *error)
{
    return sp_file_fail(error, "use a temporary file in \"%s\"", search->directory);
}

static splitplan_status open_file(const sp_key_search *search, FILE **file, splitplan_error *error)
{
    sp_buffer path = {0};
    sp_buffer_printf(&path, "%s/.keys", search->directory);
    splitplan_status status = sp_buffer_check(&path, error);
    if (status == SPLITPLAN_OK) {
        *file = fopen(path.data, "w+bxe");
        if (!*file || unlink(path.data) != 0)
            status = fail(search, error);
    }
    sp_buffer_free(&path);
    return status;
}

splitplan_status sp_key_files_open(const sp_key_search *search, sp_key_files *files,
                                   splitplan_error *error)
{
    *files = (sp_key_files){0};
    SP_TRY(open_file(search, &files->newer, error));
    SP_TRY(open_file(search, &files->older, error));
    return open_file(search, &files->replaced, error);
}

static void close_file(FILE **file)
{
    if (*file)
        (void)fclose(*file);
    *file = NULL;
}

void sp_key_files_close(sp_key_files *files)
{
    close_file(&files->newer);
    close_file(&files->older);
    close_file(&files->replaced);
}

splitplan_status sp_key_write(const sp_key_search *search, FILE *file, sp_merge_key key,
                              splitplan_error *error)
{
    return fwrite(&key, sizeof key, 1, file) == 1 ? SPLITPLAN_OK : fail(search, error);
}

splitplan_status sp_key_read(const sp_key_search *search, FILE *file, sp_merge_key *key,
                             splitplan_error *error)
{
    if (sp_cancel_requested(search->cancel))
        return sp_cancelled(error);
    if (fread(key, sizeof *key, 1, file) == 1)
        return SPLITPLAN_OK;
    *key = (sp_merge_key){0};
    return ferror(file) ? fail(search, error) : SPLITPLAN_OK;
}

static splitplan_status go_to_start(const sp_key_search *search, FILE *file, splitplan_error *error)
{
    return fflush(file) == 0 && fseek(file, 0, SEEK_SET) == 0 ? SPLITPLAN_OK : fail(search, error);
}

static splitplan_status read_first(const sp_key_search *search, FILE *file, sp_merge_key *key,
                                   splitplan_error *error)
{
    SP_TRY(go_to_start(search, file, error));
    return sp_key_read(search, file, key, error);
}

/* The slot that has the key, or else the empty one where it belongs. */
static sp_merge_key *find_slot(sp_merge_key *table, sp_merge_key key)
{
    size_t at = key.low % SLOT_COUNT;
    while (table[at].record && (table[at].low != key.low || table[at].high != key.high))
        at = (at + 1) % SLOT_COUNT;
    return &table[at];
}

/* Writes nothing if the newer keys are too many for the table. */
static splitplan_status search_table(sp_key_search *search, const sp_key_files *files,
                                     sp_merge_key *table, bool *are_too_many,
                                     splitplan_error *error)
{
    sp_merge_key key = {0};
    SP_TRY(read_first(search, files->newer, &key, error));
    for (size_t count = 1; key.record; count++) {
        sp_merge_key *slot = find_slot(table, key);
        search->repeated = slot->record;
        *are_too_many = !search->repeated && count > MOST_KEYS;
        if (search->repeated || *are_too_many)
            return SPLITPLAN_OK;
        *slot = key;
        SP_TRY(sp_key_read(search, files->newer, &key, error));
    }
    SP_TRY(read_first(search, files->older, &key, error));
    while (key.record) {
        if (find_slot(table, key)->record)
            SP_TRY(sp_key_write(search, files->replaced, key, error));
        SP_TRY(sp_key_read(search, files->older, &key, error));
    }
    return SPLITPLAN_OK;
}

/* The bits that choose a bucket are used up, so that others choose among its own buckets. */
static splitplan_status divide(const sp_key_search *search, FILE *file, const sp_key_files *buckets,
                               bool is_newer, splitplan_error *error)
{
    sp_merge_key key = {0};
    SP_TRY(read_first(search, file, &key, error));
    while (key.record) {
        const sp_key_files *bucket = &buckets[key.high % BUCKET_COUNT];
        key.high /= BUCKET_COUNT;
        SP_TRY(sp_key_write(search, is_newer ? bucket->newer : bucket->older, key, error));
        SP_TRY(sp_key_read(search, file, &key, error));
    }
    return SPLITPLAN_OK;
}

/* Joins the buckets' replaced keys, in the order of their records. */
static splitplan_status gather(const sp_key_search *search, const sp_key_files *buckets,
                               FILE *replaced, splitplan_error *error)
{
    sp_merge_key next[BUCKET_COUNT] = {0};
    for (size_t i = 0; i < BUCKET_COUNT; i++)
        SP_TRY(read_first(search, buckets[i].replaced, &next[i], error));
    for (;;) {
        size_t first = 0;
        for (size_t i = 1; i < BUCKET_COUNT; i++) {
            if (next[i].record && (!next[first].record || next[i].record < next[first].record))
                first = i;
        }
        if (!next[first].record)
            return SPLITPLAN_OK;
        SP_TRY(sp_key_write(search, replaced, next[first], error));
        SP_TRY(sp_key_read(search, buckets[first].replaced, &next[first], error));
    }
}

static splitplan_status search_buckets(sp_key_search *search, const sp_key_files *files,
                                       sp_key_files *buckets, splitplan_error *error)
{
    for (size_t i = 0; i < BUCKET_COUNT; i++)
        SP_TRY(sp_key_files_open(search, &buckets[i], error));
    SP_TRY(divide(search, files->newer, buckets, true, error));
    SP_TRY(divide(search, files->older, buckets, false, error));
    for (size_t i = 0; i < BUCKET_COUNT && !search->repeated; i++) {
        SP_TRY(sp_keys_find_replaced(search, &buckets[i], error));
        close_file(&buckets[i].newer);
        close_file(&buckets[i].older);
    }
    return gather(search, buckets, files->replaced, error);
}

splitplan_status sp_keys_find_replaced(sp_key_search *search, const sp_key_files *files,
                                       splitplan_error *error)
{
    sp_merge_key *table = calloc(SLOT_COUNT, sizeof *table);
    if (!table)
        return sp_out_of_memory(error);
    bool are_too_many = false;
    splitplan_status status = search_table(search, files, table, &are_too_many, error);
    free(table);

    if (status == SPLITPLAN_OK && are_too_many) {
        sp_key_files buckets[BUCKET_COUNT] = {0};
        status = search_buckets(search, files, buckets, error);
        for (size_t i = 0; i < BUCKET_COUNT; i++)
            sp_key_files_close(&buckets[i]);
    }
    return status == SPLITPLAN_OK ? go_to_start(search, files->replaced, error) : status;
}

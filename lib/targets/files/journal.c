#include "targets/files/journal.h"

#include "base/json.h"
#include "base/text.h"
#include "targets/json.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Writes a line at the end of the journal, and frees it. `flags` are those of open. */
static splitplan_status add_line(const sp_staging *staging, const char *name, int flags,
                                 json_t *line, splitplan_error *error)
{
    sp_buffer text = {0};
    sp_json_dump(line, JSON_COMPACT, &text);
    json_decref(line);
    splitplan_status status = sp_buffer_check(&text, error);
    if (status == SPLITPLAN_OK) {
        const int file = openat(staging->directory, name, O_WRONLY | O_CLOEXEC | flags, 0666);
        const off_t end = file < 0 ? -1 : lseek(file, 0, SEEK_END);
        if (!sp_file_close(file,
                           end >= 0 && sp_file_write_at(file, text.data, text.size, (uint64_t)end)))
            status = sp_file_fail(error, "write the journal in \"%s\"", staging->path);
    }
    sp_buffer_free(&text);
    return status;
}

splitplan_status sp_journal_start(const sp_part_files *files, const char *name, json_t *head,
                                  splitplan_error *error)
{
    head = sp_json_set(head, "description", json_incref(files->description));
    head = sp_json_set(head, "time_zone", sp_json_text(files->time_zone));
    return add_line(files->staging, name, O_CREAT | O_TRUNC, head, error);
}

splitplan_status sp_journal_add(const sp_part_files *files, const char *name, size_t split,
                                splitplan_error *error)
{
    json_t *line = sp_part_to_json(&files->encoded.parts[split]);
    line = sp_json_set(line, "split", json_integer((json_int_t)split));
    line = sp_json_set(line, "stored", json_string(files->encoded.splits[split].output->stored));
    return add_line(files->staging, name, 0, line, error);
}

/* The name holds a hash of the plan and the origin, so that other jobs' parts are not seen. */
const char *sp_journal_of_task(sp_part_files *files, size_t split)
{
    const char *job = json_string_value(json_object_get(files->description, "job"));
    return sp_arena_printf(&files->encoded.base.arena,
                           SP_STAGED_PARTS "/" SP_TASK_JOURNAL_PREFIX "%s-%zu", job, split);
}

splitplan_status sp_journal_read(const sp_part_files *files, const char *name, json_t **lines,
                                 splitplan_error *error)
{
    sp_buffer text = {0};
    splitplan_status status = SPLITPLAN_OK;
    *lines = json_array();
    if (!*lines || !name)
        status = sp_out_of_memory(error);
    else if (!sp_file_load(files->staging->directory, name, &text) && errno != ENOENT)
        status = sp_file_fail(error, "read the journal in \"%s\"", files->staging->path);

    for (size_t at = 0; at < text.size && status == SPLITPLAN_OK;) {
        const char *end = memchr(text.data + at, '\n', text.size - at);
        const size_t size = end ? (size_t)(end - text.data) - at : 0;
        json_t *line = json_loadb(text.data + at, size, JSON_ALLOW_NUL, NULL);
        if (json_array_append_new(*lines, line) != 0)
            break;
        at += size + 1;
    }
    sp_buffer_free(&text);
    return status;
}

splitplan_status sp_journal_adopt(sp_part_files *files, size_t split, const json_t *line,
                                  splitplan_error *error)
{
    sp_arena *arena = &files->encoded.base.arena;
    sp_output *output = files->encoded.splits[split].output;
    /* The runs of version 0.1 did not record the file, whose name follows from the split. */
    const char *named = json_string_value(json_object_get(line, "stored"));
    const char *stored = named ? sp_arena_text(arena, named) : output->stored;
    SP_TRY(sp_arena_check(arena, error));

    sp_part part;
    if (!sp_part_from_json(line, &part) || part.is_foreign ||
        !sp_starts_with(stored, SP_STAGED_PARTS "/") || strstr(stored, ".."))
        return sp_fail(error, SPLITPLAN_ERROR_MISMATCH, "the record of split %zu is damaged",
                       split);
    uint64_t size = 0;
    uint64_t checksum = 0;
    if (!sp_file_checksum(files->staging->directory, stored, files->encoded.encoding.cancel, &size,
                          &checksum)) {
        if (errno == ENOENT)
            return sp_fail(error, SPLITPLAN_ERROR_MISMATCH, "the part of split %zu is gone", split);
        return sp_file_fail(error, "read the part of split %zu", split);
    }
    if (size != part.bytes || checksum != part.checksum)
        return sp_fail(error, SPLITPLAN_ERROR_MISMATCH,
                       "the part of split %zu has changed since it was written", split);
    output->stored = stored;
    sp_part_files_adopt(files, split, part);
    return SPLITPLAN_OK;
}

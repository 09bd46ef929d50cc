/*
 * A value is packed as a tag and its bytes. The tag is the size, or says that the value is NULL or
 * that four bytes of size follow. In a dynamic column a byte with the value's type comes first.
 */
#include "targets/encoding/backlog.h"

#include "formats/row.h"
#include "formats/typed/vector.h"

#include <stdlib.h>
#include <string.h>

enum {
    TAG_LONG = 254,
    TAG_NULL = 255,
    LONGEST_HEAD = 2 + sizeof(uint32_t),
    ROWS_PER_BATCH = 64
};

static char *pack_value(char *out, splitplan_value value, bool is_dynamic)
{
    if (is_dynamic)
        *out++ = (char)value.type;
    if (!value.data) {
        *out = (char)TAG_NULL;
        return out + 1;
    }
    *out++ = (char)(value.size < TAG_LONG ? value.size : TAG_LONG);
    if (value.size >= TAG_LONG)
        out = mempcpy(out, &value.size, sizeof value.size);
    return sp_copy_padded(out, value.data, value.size);
}

static const char *unpack_value(const char *in, splitplan_value *value, bool is_dynamic)
{
    *value = (splitplan_value){0};
    if (is_dynamic)
        value->type = (unsigned char)*in++;
    const unsigned char tag = (unsigned char)*in++;
    if (tag == TAG_NULL)
        return in;
    value->size = tag;
    if (tag == TAG_LONG) {
        memcpy(&value->size, in, sizeof value->size);
        in += sizeof value->size;
    }
    value->data = in;
    return in + value->size;
}

splitplan_status sp_backlog_add(sp_backlog *backlog, const splitplan_column *columns,
                                const splitplan_batch *batch, splitplan_error *error)
{
    const size_t width = batch->column_count;
    for (size_t r = 0; r < batch->row_count; r++) {
        const splitplan_value *row = &batch->values[r * batch->stride];
        char *out =
            sp_buffer_reserve(&backlog->recent, sp_row_size(row, width) + width * LONGEST_HEAD);
        if (!out)
            return sp_out_of_memory(error);
        for (size_t c = 0; c < width; c++)
            out = pack_value(out, row[c], columns[c].is_dynamic);
        backlog->recent.size = (size_t)(out - backlog->recent.data);
    }
    return SPLITPLAN_OK;
}

/* Moves the recent rows to the end of `segment`, as the chain's new last piece. */
static void add_piece(sp_backlog *backlog, sp_buffer *segment)
{
    sp_chain *chain = &backlog->spooled;
    const size_t offset = segment->size;
    sp_buffer_append(segment, &chain->last, sizeof chain->last);
    sp_buffer_append(segment, backlog->recent.data, backlog->recent.size);
    chain->last = (sp_spool_piece){.offset = offset, .size = segment->size - offset};
    chain->size += backlog->recent.size;
}

splitplan_status sp_backlogs_spool(sp_backlog *backlogs, const size_t *chosen, size_t count,
                                   sp_spool *spool, splitplan_error *error)
{
    size_t size = 0;
    size_t piece_count = 0;
    for (size_t i = 0; i < count; i++) {
        size += backlogs[chosen[i]].recent.size;
        piece_count += backlogs[chosen[i]].recent.size > 0;
    }
    if (piece_count == 0)
        return SPLITPLAN_OK;

    sp_buffer bytes = {0};
    if (!sp_buffer_reserve(&bytes, size + piece_count * sizeof(sp_spool_piece)))
        return sp_out_of_memory(error);
    for (size_t i = 0; i < count; i++) {
        if (backlogs[chosen[i]].recent.size > 0)
            add_piece(&backlogs[chosen[i]], &bytes);
    }
    size_t segment = 0;
    SP_TRY(sp_spool_add(spool, &bytes, piece_count, &segment, error));
    for (size_t i = 0; i < count; i++) {
        sp_backlog *backlog = &backlogs[chosen[i]];
        if (backlog->recent.size > 0)
            backlog->spooled.last.segment = segment;
        sp_buffer_free(&backlog->recent);
    }
    return SPLITPLAN_OK;
}

static splitplan_status unpack_rows(const char *in, size_t size, const sp_row_reader *reader,
                                    splitplan_error *error)
{
    const size_t width = reader->column_count;
    const char *const end = in + size;
    splitplan_value *values = calloc(ROWS_PER_BATCH * width, sizeof *values);
    splitplan_status status = values ? SPLITPLAN_OK : sp_out_of_memory(error);
    while (in < end && status == SPLITPLAN_OK) {
        size_t rows = 0;
        for (; in < end && rows < ROWS_PER_BATCH; rows++) {
            for (size_t c = 0; c < width; c++)
                in = unpack_value(in, &values[rows * width + c], reader->columns[c].is_dynamic);
        }
        status = reader->read(reader->context, &(splitplan_batch){values, rows, width, width, true},
                              error);
    }
    free(values);
    return status;
}

/*
 * Fills `rows` from the end. The start of each piece lands on room that the next one will fill, or
 * on the room that the caller leaves before `rows`.
 */
static splitplan_status load_chain(sp_chain chain, sp_spool *spool, char *rows,
                                   splitplan_error *error)
{
    while (chain.size > 0) {
        chain.size -= chain.last.size - sizeof chain.last;
        char *piece = rows + chain.size - sizeof chain.last;
        SP_TRY(sp_spool_take(spool, chain.last, piece, error));
        memcpy(&chain.last, piece, sizeof chain.last);
    }
    return SPLITPLAN_OK;
}

static splitplan_status replay_chain(sp_chain chain, sp_spool *spool, const sp_row_reader *reader,
                                     splitplan_error *error)
{
    sp_buffer room = {0};
    if (!sp_buffer_reserve(&room, sizeof chain.last + chain.size))
        return sp_out_of_memory(error);
    char *rows = room.data + sizeof chain.last;
    splitplan_status status = load_chain(chain, spool, rows, error);
    if (status == SPLITPLAN_OK)
        status = unpack_rows(rows, chain.size, reader, error);
    sp_buffer_free(&room);
    return status;
}

splitplan_status sp_backlog_replay(sp_backlog *backlog, sp_spool *spool,
                                   const sp_row_reader *reader, splitplan_error *error)
{
    splitplan_status status = SPLITPLAN_OK;
    if (backlog->spooled.size > 0)
        status = replay_chain(backlog->spooled, spool, reader, error);
    if (status == SPLITPLAN_OK && backlog->recent.size > 0)
        status = unpack_rows(backlog->recent.data, backlog->recent.size, reader, error);
    sp_backlog_free(backlog);
    return status;
}

void sp_backlog_free(sp_backlog *backlog)
{
    sp_buffer_free(&backlog->recent);
    *backlog = (sp_backlog){0};
}

#include "checking_sink.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_COLUMNS = 16
};

typedef struct {
    test_collector *collector;
    test_rows chunk;
    size_t split_rows[TEST_MOST_SPLITS];
} collecting_writer;

static splitplan_status count_call(test_collector *collector, splitplan_error *error)
{
    if (++collector->calls != collector->failing_call)
        return SPLITPLAN_OK;
    if (!collector->cancel)
        return splitplan_error_set(error, SPLITPLAN_ERROR_OUTPUT, "the collector is full");
    splitplan_cancel_request(collector->cancel);
    return SPLITPLAN_OK;
}

static splitplan_status begin(void *context, const splitplan_plan *plan,
                              const splitplan_column *columns, size_t column_count,
                              splitplan_error *error)
{
    test_collector *collector = context;
    if (collector->calls > 0 || !plan || column_count == 0 || !columns[0].name)
        collector->breach = "begin came late, or with nothing";
    return count_call(collector, error);
}

static splitplan_status open_writer(void *context, void **writer, splitplan_error *error)
{
    test_collector *collector = context;
    const splitplan_status status = count_call(collector, error);
    if (status != SPLITPLAN_OK)
        return status;
    const collecting_writer opened = {.collector = collector};
    *writer = memcpy(test_resize(NULL, sizeof opened), &opened, sizeof opened);
    collector->open_writers++;
    return SPLITPLAN_OK;
}

static splitplan_status write_rows(void *context, size_t split, const splitplan_batch *batch,
                                   splitplan_error *error)
{
    collecting_writer *writer = context;
    test_collector *collector = writer->collector;
    if (collector->ended[split] || !batch->is_padded)
        collector->breach = "rows came after their split's end, or without padding";
    writer->split_rows[split] += batch->row_count;
    collector->unsettled[split] += batch->row_count;
    for (size_t row = 0; row < batch->row_count; row++) {
        test_value values[MOST_COLUMNS];
        for (size_t column = 0; column < batch->column_count; column++) {
            const splitplan_value *value = &batch->values[row * batch->stride + column];
            values[column] = (test_value){value->data, value->data ? value->size : 0};
        }
        test_rows_add(&writer->chunk, values, batch->column_count);
    }
    return count_call(collector, error);
}

static splitplan_status settle(collecting_writer *writer, splitplan_error *error)
{
    for (size_t split = 0; split < TEST_MOST_SPLITS; split++) {
        writer->collector->unsettled[split] -= writer->split_rows[split];
        writer->split_rows[split] = 0;
    }
    return count_call(writer->collector, error);
}

static splitplan_status keep_chunk(void *context, splitplan_error *error)
{
    collecting_writer *writer = context;
    pthread_mutex_lock(&writer->collector->lock);
    test_rows_move(&writer->collector->rows, &writer->chunk);
    pthread_mutex_unlock(&writer->collector->lock);
    return settle(writer, error);
}

static splitplan_status drop_chunk(void *context, splitplan_error *error)
{
    collecting_writer *writer = context;
    test_rows_free(&writer->chunk);
    return settle(writer, error);
}

static void close_writer(void *context)
{
    collecting_writer *writer = context;
    writer->collector->open_writers--;
    test_rows_free(&writer->chunk);
    free(writer);
}

static splitplan_status end_split(void *context, size_t split, splitplan_error *error)
{
    test_collector *collector = context;
    if (atomic_exchange(&collector->ended[split], true) || collector->unsettled[split] > 0)
        collector->breach = "a split ended twice, or in the middle of a chunk";
    return count_call(collector, error);
}

const splitplan_sink *test_collect_into(test_collector *collector)
{
    pthread_mutex_init(&collector->lock, NULL);
    collector->sink = (splitplan_sink){.size = sizeof collector->sink,
                                       .context = collector,
                                       .begin = begin,
                                       .open_writer = open_writer,
                                       .write = write_rows,
                                       .keep_chunk = keep_chunk,
                                       .drop_chunk = collector->cannot_drop ? NULL : drop_chunk,
                                       .close_writer = close_writer,
                                       .end_split = end_split};
    return &collector->sink;
}

void assert_collected(test_collector *collector, const test_rows *expected)
{
    if (collector->breach)
        test_fail("%s", collector->breach);
    assert_int_equal(collector->open_writers, 0);
    if (expected)
        assert_rows_equal(expected, &collector->rows);
    test_rows_free(&collector->rows);
}

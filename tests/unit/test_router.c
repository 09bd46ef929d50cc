/* Batches on their way from a driver to a sink. */
#include "exec/router.h"
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

enum {
    SPLITS = 5,
    WIDTH = 2,
    MOST_ROWS = 200
};

/* What each split received, as lines of text. */
typedef struct {
    sp_buffer splits[SPLITS];
    size_t writes;
    const splitplan_value *last_values;
} recording;

static splitplan_status record(void *writer, size_t split, const splitplan_batch *batch,
                               splitplan_error *error)
{
    (void)error;
    recording *seen = writer;
    assert_true(batch->is_padded && batch->row_count > 0);
    assert_int_equal(batch->column_count, WIDTH);
    seen->writes++;
    seen->last_values = batch->values;
    for (size_t i = 0; i < batch->row_count * WIDTH; i++) {
        const splitplan_value *value = &batch->values[i / WIDTH * batch->stride + i % WIDTH];
        char padded[2 * SPLITPLAN_BATCH_PADDING] = "NULL";
        /* A sanitizer reports this copy if the padding is not there. */
        if (value->data)
            memcpy(padded, value->data, value->size + SPLITPLAN_BATCH_PADDING);
        sp_buffer_printf(&seen->splits[split], "%.*s;", value->data ? (int)value->size : 4, padded);
    }
    return SPLITPLAN_OK;
}

static size_t add_mark(splitplan_value *value, char *scratch)
{
    memcpy(scratch, value->data, value->size);
    scratch[value->size++] = '!';
    value->data = scratch;
    return value->size;
}

static splitplan_value lend(const char *text, bool is_padded)
{
    if (!text)
        return (splitplan_value){0};
    const size_t size = strlen(text);
    char *copy = test_keep(calloc(size + (is_padded ? SPLITPLAN_BATCH_PADDING : 1), 1));
    return (splitplan_value){memcpy(copy, text, size + 1), (uint32_t)size, 0};
}

typedef struct {
    sp_routing routing;
    bool is_padded;
    bool decodes;
    uint64_t run_length; /* of one label, on average */
} variant;

static const bool wanted[SPLITS] = {true, true, false, true, true};
static const sp_chunk chunk = {0, 1, 0, SPLITS - 1};

/* Makes the row with this serial number, and adds it to the split that it is meant for. */
static void make_row(const variant *kind, size_t serial, size_t label, splitplan_value *row,
                     recording *expected)
{
    const char *note = serial % 7 == 0 ? NULL : test_format("%.*s", (int)(serial % 5), "abcd");
    row[0] = lend(test_format("%zu", serial), kind->is_padded);
    row[1] = lend(note, kind->is_padded);
    row[2] = lend(test_format("%zu", label), kind->is_padded);
    const size_t splits[] = {[SP_ROUTE_TO_FIRST] = 0,
                             [SP_ROUTE_BY_LABEL] = label,
                             [SP_ROUTE_ROUND_ROBIN] = serial % SPLITS};
    if (wanted[splits[kind->routing]])
        sp_buffer_printf(&expected->splits[splits[kind->routing]], "%zu;%s%s;", serial,
                         note ? note : "NULL", note && kind->decodes ? "!" : "");
}

typedef struct router_fixture {
    sp_source source;
    splitplan_plan plan;
    sp_read_plan read_plan;
    sp_exec_request request;
} router_fixture;

static void set_up(router_fixture *fixture, const splitplan_sink *sink, const sp_decoder *decoders,
                   sp_routing routing)
{
    *fixture = (router_fixture){
        .source = {.decoders = decoders, .column_count = WIDTH},
        .plan.info.split_count = SPLITS,
        .read_plan = {.source = &fixture->source, .plan = &fixture->plan, .routing = routing},
        .request = {.read_plan = &fixture->read_plan, .sink = sink, .wanted = wanted}};
}

static void check_variant(const variant *kind, test_random *random)
{
    recording seen = {0};
    recording expected = {0};
    const splitplan_sink sink = {sizeof sink, &seen, .write = record};
    const sp_decoder decoders[WIDTH] = {[1].decode = kind->decodes ? add_mark : NULL};
    router_fixture fixture;
    set_up(&fixture, &sink, decoders, kind->routing);
    sp_router *router = NULL;
    splitplan_error error;
    assert_int_equal(sp_router_open(&fixture.request, false, &router, &error), SPLITPLAN_OK);

    for (size_t serial = 0, label = 0; serial < 1000;) {
        splitplan_value values[MOST_ROWS * (WIDTH + 1)];
        const splitplan_batch batch = {values, 1 + test_random_below(random, MOST_ROWS),
                                       WIDTH + (kind->routing == SP_ROUTE_BY_LABEL), WIDTH + 1,
                                       kind->is_padded};
        for (size_t row = 0; row < batch.row_count; row++) {
            if (test_random_below(random, kind->run_length) == 0)
                label = test_random_below(random, SPLITS);
            make_row(kind, serial++, label, &values[row * batch.stride], &expected);
        }
        assert_int_equal(sp_router_route(router, &chunk, &batch, &error), SPLITPLAN_OK);
        if (kind->routing == SP_ROUTE_TO_FIRST && kind->is_padded && !kind->decodes)
            assert_ptr_equal(seen.last_values, values);
    }
    assert_in_range(seen.writes, 1, 100);
    for (size_t split = 0; split < SPLITS; split++) {
        assert_string_equal(sp_buffer_text(&seen.splits[split]),
                            sp_buffer_text(&expected.splits[split]));
        sp_buffer_free(&seen.splits[split]);
        sp_buffer_free(&expected.splits[split]);
    }
    sp_router_close(router);
}

static void rows_reach_their_splits_in_order_decoded_and_padded(void **state)
{
    (void)state;
    test_random random = {3};
    for (sp_routing routing = SP_ROUTE_TO_FIRST; routing <= SP_ROUTE_ROUND_ROBIN; routing++) {
        for (unsigned bits = 0; bits < 8; bits++)
            check_variant(&(variant){routing, bits & 1, bits & 2, bits & 4 ? 50 : 1}, &random);
    }
}

static void a_label_that_is_not_due_or_a_changed_width_is_refused(void **state)
{
    (void)state;
    recording seen = {0};
    const splitplan_sink sink = {sizeof sink, &seen, .write = record};
    const sp_decoder decoders[WIDTH] = {0};
    router_fixture fixture;
    set_up(&fixture, &sink, decoders, SP_ROUTE_BY_LABEL);
    const sp_chunk middle = {0, 1, 1, 3};
    sp_router *router = NULL;
    splitplan_error error;
    assert_int_equal(sp_router_open(&fixture.request, false, &router, &error), SPLITPLAN_OK);

    const char *labels[] = {"0", "4", "5", "-1", "", "1.5", "4294967297", NULL};
    for (size_t i = 0; i < TEST_COUNT(labels); i++) {
        const splitplan_value row[] = {lend("a", true), lend("b", true), lend(labels[i], true)};
        splitplan_batch batch = {row, 1, WIDTH + 1, WIDTH + 1, true};
        assert_int_equal(sp_router_route(router, &middle, &batch, &error),
                         SPLITPLAN_ERROR_DATABASE);
        assert_contains(error.message, "one of 1 to 3");
        batch.column_count = WIDTH;
        assert_int_equal(sp_router_route(router, &middle, &batch, &error),
                         SPLITPLAN_ERROR_DATABASE);
        assert_contains(error.message, "columns changed");
    }
    assert_int_equal(seen.writes, 0);
    sp_router_close(router);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_reach_their_splits_in_order_decoded_and_padded),
        cmocka_unit_test(a_label_that_is_not_due_or_a_changed_width_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

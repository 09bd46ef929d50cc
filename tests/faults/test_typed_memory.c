/* Each allocation of the Arrow stream and of the Parquet writer fails in turn. */
#include "faults/failing.h"
#include "support/support.h"

#include <splitplan/splitplan.h>

#include <errno.h>

static splitplan_error error;

static splitplan_options *make_options(const test_db *db)
{
    test_sql(db->admin, "DROP TABLE IF EXISTS t; CREATE TABLE t (k integer, b boolean, j text);"
                        "INSERT INTO t VALUES (1, 1, '[]'), (20, NULL, NULL), (300, 0, '{}')");
    const char *const *setting =
        TEST_LIST("connect", db->url, "table", "t", "num-mappers", "1", "column-types", "j=json");
    splitplan_options *options = NULL;
    assert_int_equal(splitplan_options_new(&options, &error), SPLITPLAN_OK);
    for (; *setting; setting += 2)
        assert_int_equal(splitplan_options_set(options, setting[0], setting[1], &error), 0);
    return options;
}

/* Adds up the first column. Returns an errno. */
static int sum_stream(struct ArrowArrayStream *stream, int64_t *sum)
{
    struct ArrowSchema schema;
    int code = stream->get_schema(stream, &schema);
    if (code == 0)
        schema.release(&schema);
    struct ArrowArray array;
    while (code == 0 && (code = stream->get_next(stream, &array)) == 0 && array.release) {
        for (int64_t r = 0; r < array.length; r++)
            *sum += ((const int64_t *)array.children[0]->buffers[1])[r];
        array.release(&array);
    }
    stream->release(stream);
    return code;
}

static void a_stream_is_whole_or_reports_the_failure(void **state)
{
    splitplan_options *options = make_options(*state);
    for (size_t nth = 1, calls = 1; calls >= nth - 1; nth++) {
        struct ArrowArrayStream stream;
        int64_t sum = 0;
        test_fail_nth(FAIL_ALLOCATION, nth, false);
        const splitplan_status status =
            splitplan_arrow_stream(options, NULL, SPLITPLAN_ALL_SPLITS, &stream, &error);
        const int code = status == SPLITPLAN_OK ? sum_stream(&stream, &sum) : 0;
        calls = test_stop_failing();

        if (calls >= nth && status != SPLITPLAN_OK)
            assert_int_equal(status, SPLITPLAN_ERROR_MEMORY);
        else if (calls >= nth && code != 0)
            assert_int_equal(code, ENOMEM);
        else
            assert_int_equal(sum, 321);
    }
    splitplan_options_free(options);
}

static void a_part_is_the_same_or_is_not_replaced(void **state)
{
    splitplan_options *options = make_options(*state);
    assert_int_equal(splitplan_options_set(options, "format", "parquet", &error), 0);
    assert_int_equal(splitplan_options_set(options, "overwrite", "true", &error), 0);
    const char *target = test_path(test_temp_dir(), "out");
    const char *part = test_path(target, "part-00000.parquet");
    assert_int_equal(splitplan_options_set(options, "target-dir", target, &error), SPLITPLAN_OK);
    assert_int_equal(splitplan_run(options, NULL, NULL, NULL, &error), SPLITPLAN_OK);
    size_t expected_size = 0;
    const char *expected = test_read_file(part, &expected_size);

    for (size_t nth = 1, calls = 1; calls >= nth - 1; nth++) {
        test_fail_nth(FAIL_ALLOCATION, nth, false);
        const splitplan_status status = splitplan_run(options, NULL, NULL, NULL, &error);
        calls = test_stop_failing();
        assert_true(status == SPLITPLAN_OK || calls >= nth);

        size_t size = 0;
        const char *actual = test_read_file(part, &size);
        assert_int_equal(size, expected_size);
        assert_memory_equal(actual, expected, size);
    }
    splitplan_options_free(options);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_is_whole_or_reports_the_failure),
        cmocka_unit_test(a_part_is_the_same_or_is_not_replaced),
    };
    return TEST_RUN_ON_BACKENDS(tests, "sqlite-native", NULL);
}

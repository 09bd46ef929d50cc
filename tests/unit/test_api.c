/* What every public call promises, as far as it needs no database. */
#include "support/support.h"

#include <splitplan/splitplan.h>

#include <string.h>

static splitplan_options *options_of(const char *const *settings)
{
    splitplan_options *options = NULL;
    assert_int_equal(splitplan_options_new(&options, NULL), SPLITPLAN_OK);
    for (; *settings; settings += 2)
        assert_int_equal(splitplan_options_set(options, settings[0], settings[1], NULL),
                         SPLITPLAN_OK);
    return options;
}

static splitplan_status take_rows(void *writer, size_t split, const splitplan_batch *batch,
                                  splitplan_error *error)
{
    (void)writer, (void)split, (void)batch;
    return splitplan_error_set(error, SPLITPLAN_ERROR_OUTPUT, "no rows were due");
}

static const splitplan_sink sink = {.size = sizeof sink, .write = take_rows};

static void a_failure_needs_no_error_struct(void **state)
{
    (void)state;
    splitplan_options *options = options_of(TEST_LIST("num-mappers", "2"));
    const char *missing = test_path(test_temp_dir(), "missing");
    splitplan_plan *plan = NULL;
    splitplan_session *session = NULL;
    struct ArrowArrayStream stream;
    const splitplan_status statuses[] = {
        splitplan_options_set(options, "nonsense", "1", NULL),
        splitplan_options_read_password(options, missing, NULL),
        splitplan_plan_source(options, &plan, NULL),
        splitplan_plan_bounds(options, SPLITPLAN_KEY_INT, "a", "b", &plan, NULL),
        splitplan_plan_sample(options, SPLITPLAN_KEY_INT, TEST_LIST("x"), 1, 0, &plan, NULL),
        splitplan_plan_load(missing, &plan, NULL),
        splitplan_plan_from_json("{", 1, &plan, NULL),
        splitplan_run(options, NULL, NULL, NULL, NULL),
        splitplan_run(options, NULL, &sink, NULL, NULL),
        splitplan_job_run(options, NULL, NULL, NULL),
        splitplan_coordinate(options, NULL, NULL, NULL, NULL, NULL),
        splitplan_verify(options, missing, NULL, NULL),
        splitplan_arrow_stream(options, NULL, SPLITPLAN_ALL_SPLITS, &stream, NULL),
        splitplan_session_open(options, &session, NULL),
    };
    for (size_t i = 0; i < TEST_COUNT(statuses); i++)
        assert_int_equal(statuses[i], SPLITPLAN_ERROR_USAGE);
    assert_true(!plan && !session);
    splitplan_options_free(options);
}

static void assert_refused(splitplan_status status, const splitplan_error *error, const char *name)
{
    assert_int_equal(status, SPLITPLAN_ERROR_USAGE);
    assert_contains(error->message, test_format("--%s does not apply", name));
}

static void an_option_that_does_not_apply_is_refused(void **state)
{
    (void)state;
    splitplan_error error;
    splitplan_plan *plan = NULL;
    splitplan_session *session = NULL;
    splitplan_options *options =
        options_of(TEST_LIST("connect", "sqlite:none.db", "table", "t", "format", "jsonl"));
    assert_refused(splitplan_run(options, NULL, &sink, NULL, &error), &error, "format");
    assert_refused(splitplan_session_open(options, &session, &error), &error, "table");
    splitplan_options_free(options);

    options =
        options_of(TEST_LIST("connect", "sqlite:none.db", "table", "t", "incremental", "append"));
    assert_refused(splitplan_plan_source(options, &plan, &error), &error, "incremental");
    splitplan_options_free(options);

    options = options_of(TEST_LIST("exact", "true"));
    assert_refused(splitplan_plan_bounds(options, SPLITPLAN_KEY_INT, "1", "9", &plan, &error),
                   &error, "exact");
    splitplan_options_free(options);
}

static void a_copy_of_options_is_independent(void **state)
{
    (void)state;
    splitplan_options *options = options_of(TEST_LIST("table", "t"));
    splitplan_options *copy = NULL;
    assert_int_equal(splitplan_options_copy(options, &copy, NULL), SPLITPLAN_OK);
    assert_int_equal(splitplan_options_set(options, "table", NULL, NULL), SPLITPLAN_OK);
    assert_null(splitplan_options_get(options, "table"));
    splitplan_options_free(options);
    assert_string_equal(splitplan_options_get(copy, "table"), "t");
    assert_string_equal(splitplan_options_get(copy, "num-mappers"), "4");
    splitplan_options_free(copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_needs_no_error_struct),
        cmocka_unit_test(an_option_that_does_not_apply_is_refused),
        cmocka_unit_test(a_copy_of_options_is_independent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

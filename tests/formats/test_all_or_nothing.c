/* Fails each call to the file system in turn, and then dies at each, in every way of publishing. */
#include "disk_faults.h"
#include "sample.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *flag; /* overwrite, append, or resume for a new target */
    bool is_basic;
} publish_case;

static sample old_rows;
static sample new_rows;
static splitplan_error error;

static int set_up(void **state)
{
    (void)state;
    /* Thousands of directories come and go, which on a disk is slow. */
    if (test_exists("/dev/shm"))
        setenv("TMPDIR", "/dev/shm", 0);
    old_rows = sample_awkward(1, 10, 2);
    new_rows = sample_awkward(2, 10, 2);
    return 0;
}

static bool holds(const char *directory, const sample *s)
{
    if (!s)
        return !test_exists(directory);
    if (*sample_problems(directory))
        return false;
    test_rows expected = sample_rows(s);
    test_rows actual = test_csv_read_parts(directory, true);
    const bool is_same = !test_rows_difference(&expected, &actual);
    test_rows_free(&expected);
    test_rows_free(&actual);
    return is_same;
}

/* A next run that gets no further than opening the target. */
static void recover(const splitplan_options *options)
{
    sp_target *target = NULL;
    (void)sample_open(options, SP_ROLE_RUN, &target, &error);
    sp_target_close(target, SPLITPLAN_ERROR_CONNECTION);
}

static bool run_with_fault(const publish_case *setting, long call, bool is_fatal)
{
    const disk_faults sound = {LONG_MAX, false, setting->is_basic, false};
    const char *root = test_temp_dir();
    const char *directory = test_path(root, "out");
    const splitplan_options *options =
        SAMPLE_OPTIONS("target-dir", directory, setting->flag, "true", "resume", "true");
    const bool appends = strcmp(setting->flag, "append") == 0;
    const sample *before = strcmp(setting->flag, "resume") == 0 ? NULL : &old_rows;
    const sample after = appends ? sample_join(&old_rows, &new_rows) : new_rows;
    disk = sound;
    if (before)
        assert_ok(sample_run(options, before, 3, &error), &error);

    disk = (disk_faults){call, is_fatal, setting->is_basic, false};
    const splitplan_status status = sample_run(options, &new_rows, 2, &error);
    const bool was_struck = disk.was_struck;
    const bool is_past_undoing =
        status != SPLITPLAN_OK && (is_fatal || strstr(error.message, "are in place"));
    disk = sound;
    /* With no exchange, a death between two renames is put right by the next run. */
    if (setting->is_basic && is_fatal)
        recover(options);
    const bool is_published = holds(directory, &after);
    if (status == SPLITPLAN_OK ? !is_published
                               : !holds(directory, before) && !(is_published && is_past_undoing))
        test_fail("call %ld ended with %d and left: %s", call, status, sample_problems(directory));

    if (!is_published) {
        assert_ok(sample_run(options, &new_rows, 2, &error), &error);
        assert_holds(directory, &after);
        assert_string_equal(sample_listing(root), "out ");
    }
    test_remove(root);
    return was_struck;
}

static void sweep(void **state)
{
    for (int is_fatal = 0; is_fatal <= 1; is_fatal++) {
        long call = 1;
        while (run_with_fault(*state, call, is_fatal))
            call++;
        assert_true(call > 40);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        {"a_new_target", sweep, NULL, NULL, &(publish_case){"resume", false}},
        {"overwrite", sweep, NULL, NULL, &(publish_case){"overwrite", false}},
        {"append", sweep, NULL, NULL, &(publish_case){"append", false}},
        {"overwrite_with_no_exchange", sweep, NULL, NULL, &(publish_case){"overwrite", true}},
        {"append_with_no_links", sweep, NULL, NULL, &(publish_case){"append", true}},
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}

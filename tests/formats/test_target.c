/* Which directories a target takes, replaces and adds to. */
#include "sample.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static sample old_rows;
static sample new_rows;
static splitplan_error error;

static int set_up(void **state)
{
    (void)state;
    old_rows = sample_awkward(1, 40, 2);
    new_rows = sample_awkward(2, 30, 2);
    return 0;
}

/* `flag` is overwrite, append, or NULL. */
static splitplan_status run(const char *directory, const char *flag, const sample *s, size_t splits)
{
    return sample_run(SAMPLE_OPTIONS("target-dir", directory, flag, "true"), s, splits, &error);
}

static const char *refusal(const char *directory, const char *flag)
{
    assert_int_equal(run(directory, flag, &new_rows, 2), SPLITPLAN_ERROR_USAGE);
    return error.message;
}

static void a_run_leaves_parts_a_manifest_and_a_marker(void **state)
{
    (void)state;
    const char *root = test_temp_dir();
    assert_ok(run(test_path(root, "a//b/./out//"), NULL, &new_rows, 2), &error);
    assert_string_equal(sample_listing(test_path(root, "a/b")), "out ");
    assert_string_equal(sample_listing(test_path(root, "a/b/out")),
                        "_SUCCESS _manifest.json part-00000.csv part-00001.csv ");
    assert_holds(test_path(root, "a/b/out"), &new_rows);

    const char *longest = test_format("%s/%0255d", root, 0);
    assert_ok(run(longest, NULL, &new_rows, 2), &error);
    assert_holds(longest, &new_rows);
}

static void a_failed_run_leaves_not_even_the_parents(void **state)
{
    (void)state;
    const char *root = test_temp_dir();
    const splitplan_options *options =
        SAMPLE_OPTIONS("target-dir", test_path(root, "a/b/out"), "format", "sqoop");
    assert_int_equal(sample_run(options, &new_rows, 2, &error), SPLITPLAN_ERROR_VALUE);
    assert_string_equal(sample_listing(root), "");
}

static void only_overwrite_replaces_earlier_output(void **state)
{
    (void)state;
    const char *root = test_temp_dir();
    const char *directory = test_path(root, "out");
    assert_int_equal(mkdir(directory, 0750), 0);
    assert_ok(run(directory, NULL, &old_rows, 8), &error);
    assert_contains(refusal(directory, NULL), "already exists");
    assert_holds(directory, &old_rows);

    assert_ok(run(directory, "overwrite", &new_rows, 2), &error);
    assert_holds(directory, &new_rows);
    assert_string_equal(sample_listing(root), "out ");
    struct stat status;
    assert_int_equal(stat(directory, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0750);
}

#define ACCESS_ACL "system.posix_acl_access"
#define DEFAULT_ACL "system.posix_acl_default"

/* Linux's form of user::rwx, user:1234:r-x, group::---, mask::r-x, other::---. */
static const char acl[] = "\2\0\0\0"
                          "\1\0\7\0\xff\xff\xff\xff"
                          "\2\0\5\0\xd2\4\0\0"
                          "\4\0\0\0\xff\xff\xff\xff"
                          "\x10\0\5\0\xff\xff\xff\xff"
                          "\x20\0\0\0\xff\xff\xff\xff";

static void assert_has_acl(const char *path, const char *name)
{
    char found[sizeof acl];
    assert_int_equal(getxattr(path, name, found, sizeof found), sizeof acl - 1);
    assert_memory_equal(found, acl, sizeof acl - 1);
}

/* The mode shows the mask, so the mode alone would let the owning group in. */
static void access_control_lists_are_kept_and_not_gained(void **state)
{
    (void)state;
    const char *root = test_temp_dir();
    const char *directory = test_path(root, "out");
    const char *plain = test_path(root, "plain");
    assert_true(mkdir(directory, 0700) == 0 && mkdir(plain, 0750) == 0);
    if (setxattr(directory, ACCESS_ACL, acl, sizeof acl - 1, 0) != 0)
        test_skip("the file system has no access control lists");
    assert_int_equal(setxattr(directory, DEFAULT_ACL, acl, sizeof acl - 1, 0), 0);
    assert_ok(run(directory, NULL, &old_rows, 2), &error);
    assert_ok(run(directory, "append", &new_rows, 2), &error);
    assert_has_acl(directory, ACCESS_ACL);
    assert_has_acl(directory, DEFAULT_ACL);
    assert_true(getxattr(test_path(directory, "part-00003.csv"), ACCESS_ACL, NULL, 0) > 0);

    assert_int_equal(setxattr(root, DEFAULT_ACL, acl, sizeof acl - 1, 0), 0);
    assert_ok(run(plain, NULL, &new_rows, 2), &error);
    assert_int_equal(getxattr(plain, ACCESS_ACL, NULL, 0), -1);
    assert_int_equal(getxattr(test_path(plain, "part-00000.csv"), ACCESS_ACL, NULL, 0), -1);
}

static void overwrite_knows_an_extracts_files_from_others(void **state)
{
    (void)state;
    const char *directory = test_path(test_temp_dir(), "out");
    assert_ok(sample_run(SAMPLE_OPTIONS("target-dir", directory, "part-prefix", "orders_"),
                         &old_rows, 2, &error),
              &error);
    for (const char *const *name = TEST_LIST(
             "notes.txt", "part-list.csv", "photo-12345.jpg", ".profile", "orders_00002.csv",
             "part-10234.pdf", "sales-r-20240101.csv", "000001_1.jpg", "202401_1.csv");
         *name; name++) {
        test_write_text(test_path(directory, *name), "mine");
        assert_contains(refusal(directory, "overwrite"), test_format("it holds \"%s\"", *name));
        test_remove(test_path(directory, *name));
    }
    assert_int_equal(mkdir(test_path(directory, "part-00009"), 0777), 0);
    assert_contains(refusal(directory, "overwrite"), "it holds \"part-00009\"");
    test_remove(test_path(directory, "part-00009"));

    assert_int_equal(mkdir(test_path(directory, "_temporary"), 0777), 0);
    for (const char *const *name =
             TEST_LIST("part-m-00000", ".part-m-00000.crc", "x-r-00001.gz", "000000_0",
                       "000001_1.gz", "000000_0_copy_1", "s.t-m-00000",
                       "part-00000-1f-c000.snappy.orc", "_LOADED", "_temporary/0");
         *name; name++)
        test_write_text(test_path(directory, *name), "");
    assert_ok(run(directory, "overwrite", &new_rows, 1), &error);
    assert_string_equal(sample_listing(directory), "_SUCCESS _manifest.json part-00000.csv ");
}

static void the_working_and_home_directories_are_never_replaced(void **state)
{
    (void)state;
    const char *directory = test_temp_dir();
    assert_int_equal(chdir(directory), 0);
    assert_ok(run(".", NULL, &old_rows, 2), &error);
    assert_holds(".", &old_rows);
    assert_contains(refusal(".", "overwrite"), "the working directory");
    assert_contains(refusal(directory, "overwrite"), "the working directory");

    assert_int_equal(chdir(test_temp_dir()), 0);
    const char *home = test_format("%s", getenv("HOME") ? getenv("HOME") : "");
    setenv("HOME", directory, 1);
    assert_contains(refusal(directory, "overwrite"), "your home directory");
    setenv("HOME", home, 1);
    assert_holds(directory, &old_rows);
}

/* A mount point is treated in the same way. */
static void a_directory_that_cannot_be_renamed_is_filled_in_place(void **state)
{
    (void)state;
    const uid_t nobody = 65534; /* as no mode stops root */
    const uid_t self = geteuid();
    const char *root = test_temp_dir();
    const char *directory = test_path(root, "out");
    assert_true(mkdir(directory, 0777) == 0 && chmod(directory, 0777) == 0 &&
                chmod(root, 0555) == 0 && chmod(test_path(root, ".."), 0711) == 0);
    if (self == 0 && seteuid(nobody) != 0)
        test_skip("there is no other user to be");
    const splitplan_status written = run(directory, NULL, &old_rows, 1);
    const splitplan_status appended = run(directory, "append", &new_rows, 1);
    const splitplan_status replaced = run(directory, "overwrite", &new_rows, 1);
    assert_true(seteuid(self) == 0 && chmod(root, 0700) == 0);

    assert_int_equal(written, SPLITPLAN_OK);
    assert_int_equal(appended, SPLITPLAN_OK);
    assert_int_equal(replaced, SPLITPLAN_ERROR_USAGE);
    assert_contains(error.message, "that you cannot write to");
    assert_string_equal(sample_listing(directory),
                        "_SUCCESS _manifest.json part-00000.csv part-00001.csv ");
    const sample both = sample_join(&old_rows, &new_rows);
    assert_holds(directory, &both);
}

static void a_link_is_followed_and_stays(void **state)
{
    (void)state;
    const char *root = test_temp_dir();
    const char *link = test_path(root, "link");
    assert_int_equal(symlink("real", link), 0);
    assert_contains(refusal(link, NULL), "symbolic link to nothing");
    assert_ok(run(test_path(root, "real"), NULL, &old_rows, 2), &error);
    assert_ok(run(link, "overwrite", &new_rows, 2), &error);
    assert_holds(test_path(root, "real"), &new_rows);
    assert_holds(link, &new_rows);
    assert_string_equal(sample_listing(root), "link real ");
}

static void wrong_options_touch_nothing(void **state)
{
    (void)state;
    const char *root = test_temp_dir();
    assert_int_equal(chdir(root), 0);
    test_write_text("file", "");
    assert_contains(refusal("file", "overwrite"), "not a directory");
    assert_contains(refusal("file/out", NULL), "a file stands where");
    assert_contains(refusal("missing/../out", NULL), "does not exist");
    assert_contains(refusal("hdfs://warehouse/out", NULL), "must be a local path");
    assert_contains(refusal("", NULL), "--target-dir is missing");
    assert_contains(refusal("-", "append"), "need a directory");

    static const char *const cases[][3] = {
        {"format", "cvs", "no format"},          {"compress", "zip", "--compress takes"},
        {"part-prefix", "../x", "cannot start"}, {"part-prefix", "_x", "cannot start"},
        {"null-string", "", "does not apply"},   {"append", "true", "exclude each other"},
    };
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        const splitplan_options *options =
            SAMPLE_OPTIONS("target-dir", "out", "overwrite", "true", cases[i][0], cases[i][1]);
        assert_int_equal(sample_run(options, &new_rows, 2, &error), SPLITPLAN_ERROR_USAGE);
        assert_contains(error.message, cases[i][2]);
    }
    sp_config config;
    assert_int_equal(
        sp_config_make(SAMPLE_OPTIONS("target-dir", "out", "append", "true", "split", "0"),
                       SP_CALL_RUN, sample_plan(2), &config, &error),
        SPLITPLAN_ERROR_USAGE);
    assert_contains(error.message, "--append and --split exclude each other");
    assert_string_equal(sample_listing(root), "file ");
}

static void two_runs_cannot_share_a_target(void **state)
{
    (void)state;
    const char *root = test_temp_dir();
    const char *directory = test_path(root, "out");
    sp_target *target = NULL;
    assert_ok(sample_begin(SAMPLE_OPTIONS("target-dir", directory), SP_ROLE_RUN, &old_rows,
                           sample_plan(1), &target, &error),
              &error);
    assert_ok(sample_write_split(target, &old_rows, 0, 1, &error), &error);
    assert_int_equal(run(test_path(root, "./out/"), "overwrite", &new_rows, 2),
                     SPLITPLAN_ERROR_OUTPUT);
    assert_contains(error.message, "another run");

    /* Nor is what another program puts there meanwhile replaced. */
    assert_int_equal(mkdir(directory, 0777), 0);
    test_write_text(test_path(directory, "part-00000.csv"), "theirs");
    assert_int_equal(sp_target_commit(target, &(sp_outcome){0}, &error), SPLITPLAN_ERROR_USAGE);
    test_remove(directory);
    assert_ok(sp_target_commit(target, &(sp_outcome){0}, &error), &error);
    sp_target_close(target, SPLITPLAN_OK);
    assert_holds(directory, &old_rows);
}

static void an_append_numbers_its_parts_after_those_added_meanwhile(void **state)
{
    (void)state;
    const char *directory = test_temp_dir();
    sp_target *target = NULL;
    assert_ok(sample_begin(SAMPLE_OPTIONS("target-dir", directory, "append", "true"), SP_ROLE_RUN,
                           &old_rows, sample_plan(1), &target, &error),
              &error);
    assert_ok(sample_write_split(target, &old_rows, 0, 1, &error), &error);
    test_write_text(test_path(directory, "part-00000.csv"), "c0,c1\n");
    assert_ok(sp_target_commit(target, &(sp_outcome){0}, &error), &error);
    sp_target_close(target, SPLITPLAN_OK);
    assert_string_equal(sample_listing(directory),
                        "_SUCCESS _manifest.json part-00000.csv part-00001.csv ");
    assert_holds(directory, &old_rows);
}

static void append_goes_on_numbering_and_keeps_the_manifest_true(void **state)
{
    (void)state;
    bool found = false;
    const char *directory = test_path(test_temp_dir(), "out");
    sp_config config;
    sp_target *target = NULL;
    sp_config_read(SAMPLE_OPTIONS("target-dir", directory, "append", "true"), &config);
    const sp_target_request request = {.config = &config, .run_id = "monday"};
    assert_ok(sp_target_open(&request, &target, &error), &error);
    assert_ok(sp_target_begin(target, &(sp_origin){0}, sample_plan(2), old_rows.columns,
                              old_rows.column_count, &error),
              &error);
    for (size_t split = 0; split < 2; split++)
        assert_ok(sample_write_split(target, &old_rows, split, 2, &error), &error);
    assert_ok(sp_target_commit(target, &(sp_outcome){0}, &error), &error);
    sp_target_close(target, SPLITPLAN_OK);

    test_write_text(test_path(directory, "part-m-00007"), "c0,c1\n");
    assert_ok(run(directory, "append", &new_rows, 1), &error);
    assert_string_equal(
        sample_listing(directory),
        "_SUCCESS _manifest.json part-00000.csv part-00001.csv part-00008.csv part-m-00007 ");
    const sample both = sample_join(&old_rows, &new_rows);
    assert_holds(directory, &both);
    assert_ok(sp_manifest_has_run(directory, "monday", &found, &error), &error);
    assert_true(found);
    assert_ok(sp_manifest_has_run(directory, "tuesday", &found, &error), &error);
    assert_false(found);

    /* A part that was moved away is forgotten, but damage is not. A subdirectory stays. */
    test_remove(test_path(directory, "part-00000.csv"));
    test_write_text(test_path(directory, "part-m-00007"), "c0,cX\n");
    assert_int_equal(mkdir(test_path(directory, "_logs"), 0777), 0);
    assert_ok(run(directory, "append", &new_rows, 1), &error);
    assert_string_equal(
        sample_listing(directory),
        "_SUCCESS _logs _manifest.json part-00001.csv part-00008.csv part-00009.csv part-m-00007 ");
    assert_contains(sample_problems(directory), "part-m-00007 has changed");
    assert_lacks(sample_problems(directory), "part-00");

    const splitplan_options *other =
        SAMPLE_OPTIONS("target-dir", directory, "append", "true", "format", "tsv");
    assert_int_equal(sample_run(other, &new_rows, 1, &error), SPLITPLAN_ERROR_USAGE);
    assert_contains(error.message, "--format was \"csv\"");
    test_write_text(test_path(directory, "_manifest.json"), "[]");
    assert_int_equal(run(directory, "append", &new_rows, 1), SPLITPLAN_ERROR_MISMATCH);
    assert_contains(error.message, "not a splitplan manifest");
}

static splitplan_status run_to_descriptor(int file, const splitplan_options *options,
                                          const sample *s)
{
    fflush(stdout);
    const int saved = dup(STDOUT_FILENO);
    dup2(file, STDOUT_FILENO);
    const splitplan_status status = sample_run(options, s, 3, &error);
    dup2(saved, STDOUT_FILENO);
    close(saved);
    close(file);
    return status;
}

static void standard_output_gets_one_header(void **state)
{
    (void)state;
    const char *path = test_path(test_temp_dir(), "out.csv");
    assert_ok(run_to_descriptor(creat(path, 0666), SAMPLE_OPTIONS("target-dir", "-"), &old_rows),
              &error);
    test_rows expected = sample_rows(&old_rows);
    test_rows actual = test_csv_read_file(path, true);
    assert_rows_equal(&expected, &actual);
    test_rows_free(&expected);
    test_rows_free(&actual);
}

typedef struct {
    int end;
    splitplan_cancel *cancel;
} stalled_reader;

/* Gives the writer time to fill the pipe, and then cancels it. */
static void *stall_and_cancel(void *argument)
{
    const stalled_reader *reader = argument;
    char byte = 0;
    if (read(reader->end, &byte, 1) == 1)
        usleep(50 * 1000);
    splitplan_cancel_request(reader->cancel);
    return NULL;
}

static void a_closed_or_stalled_pipe_neither_kills_nor_hangs(void **state)
{
    (void)state;
    int ends[2];
    splitplan_options *options = SAMPLE_OPTIONS("target-dir", "-");
    signal(SIGPIPE, SIG_DFL);
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    assert_int_equal(run_to_descriptor(ends[1], options, &old_rows), SPLITPLAN_ERROR_OUTPUT);
    assert_contains(error.message, "standard output: Broken pipe");

    const sample many = sample_awkward(3, 20000, 2);
    stalled_reader reader = {0};
    pthread_t thread;
    assert_int_equal(pipe(ends), 0);
    reader.end = ends[0];
    assert_ok(splitplan_cancel_new(&reader.cancel, &error), &error);
    splitplan_options_set_cancel(options, reader.cancel);
    assert_int_equal(pthread_create(&thread, NULL, stall_and_cancel, &reader), 0);
    assert_int_equal(run_to_descriptor(ends[1], options, &many), SPLITPLAN_ERROR_CANCELLED);
    pthread_join(thread, NULL);
    close(ends[0]);
    splitplan_cancel_free(reader.cancel);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_leaves_parts_a_manifest_and_a_marker),
        cmocka_unit_test(a_failed_run_leaves_not_even_the_parents),
        cmocka_unit_test(only_overwrite_replaces_earlier_output),
        cmocka_unit_test(access_control_lists_are_kept_and_not_gained),
        cmocka_unit_test(overwrite_knows_an_extracts_files_from_others),
        cmocka_unit_test(the_working_and_home_directories_are_never_replaced),
        cmocka_unit_test(a_directory_that_cannot_be_renamed_is_filled_in_place),
        cmocka_unit_test(a_link_is_followed_and_stays),
        cmocka_unit_test(wrong_options_touch_nothing),
        cmocka_unit_test(two_runs_cannot_share_a_target),
        cmocka_unit_test(an_append_numbers_its_parts_after_those_added_meanwhile),
        cmocka_unit_test(append_goes_on_numbering_and_keeps_the_manifest_true),
        cmocka_unit_test(standard_output_gets_one_header),
        cmocka_unit_test(a_closed_or_stalled_pipe_neither_kills_nor_hangs),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}

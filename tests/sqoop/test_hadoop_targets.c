/* Targets on Hadoop that exist already, and commands that hang. */
#include "cluster.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *make_target(const char *name, mode_t mode)
{
    require_hadoop();
    const char *target = test_path(disk, name);
    assert_int_equal(mkdir(target, 0), 0);
    assert_int_equal(chmod(target, mode), 0);
    return target;
}

static struct stat status_of(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status;
}

static void a_private_target_stays_private(void **state)
{
    const char *target = make_target("private", 0750);
    if (geteuid() == 0)
        assert_int_equal(chown(target, 0, 1), 0);
    const gid_t group = status_of(target).st_gid;
    const char *seen = test_path(test_temp_dir(), "seen");
    test_write_text(
        test_path(home, "fault"),
        test_format("case \"$*\" in *-put*) stat -c '%%a %%g' %s/_private.*/*/private >%s;; esac",
                    disk, seen));
    assert_status(import_with(*state, cluster, ITEMS, "--target-dir", url_of("private")), 0);
    test_remove(test_path(home, "fault"));
    assert_string_equal(test_read_file(seen, NULL), test_format("750 %u\n", (unsigned)group));
    assert_int_equal(status_of(target).st_mode & 07777, 0750);
    assert_int_equal(status_of(target).st_gid, group);
    assert_lines(*state, target, "SELECT id FROM items");
    assert_tidy();
}

/* The local file system has no ACLs for Hadoop, so the command acts them out. */
static void an_acl_is_set_before_the_upload(void **state)
{
    const char *target = make_target("shared", 0750);
    test_write_text(test_path(home, "log"), "");
    test_write_text(
        test_path(home, "fault"),
        "case \"$*\" in\n"
        "*-getfacl*) printf '# file: x\\nuser::rwx\\nuser:bob:rwx\\t#effective:r-x\\ngroup::---\\n"
        "mask::r-x\\nother::---\\ndefault:user:bob:r--\\n\\n'; exit;;\n"
        "*-setfacl*) exit;;\n"
        "*-ls*) [ -n \"$LISTING\" ] ||"
        " { LISTING=1 \"$0\" \"$@\" | sed '/\\/shared$/s/^\\(.\\{10\\}\\) /\\1+/'; exit; };;\n"
        "esac");
    assert_status(import_with(*state, cluster, ITEMS, "--target-dir", url_of("shared")), 0);
    test_remove(test_path(home, "fault"));
    const char *log = test_read_file(test_path(home, "log"), NULL);
    const char *set = "-setfacl --set user::rwx,user:bob:rwx,group::---,mask::r-x,other::---,"
                      "default:user:bob:r-- ";
    assert_contains(log, set);
    assert_contains(strstr(log, set), "-put");
    assert_lines(*state, target, "SELECT id FROM items");
}

static void an_append_fits_and_keeps_the_manifest_whole(void **state)
{
    const char *target = make_target("log", 0755);
    test_write_text(test_path(target, "part-m-00000"), "1\n");
#define APPEND "-m1", "--append", "--target-dir", url_of("log"), "--query"
    assert_contains(
        assert_status(import_with(*state, cluster, APPEND, "select id, 0 from items"), 2).err,
        "cannot append");
    assert_status(import_with(*state, cluster, APPEND, "select id from items where id = 2"), 0);

    test_write_text(test_path(home, "log"), "");
    assert_contains(
        assert_status(import_with(*state, cluster, APPEND, "select id as n from items"), 2).err,
        "cannot append");
    assert_lacks(test_read_file(test_path(home, "log"), NULL), "-put");
    assert_status(import_with(*state, cluster, APPEND, "select id from items where id > 2"), 0);

    assert_lines(*state, target, "SELECT id FROM items");
    assert_status(test_cli("verify", target), 0);
    test_write_text(test_path(target, "part-m-00001"), "7\n");
    assert_contains(assert_status(test_cli("verify", target), 3).err, "part-m-00001 has changed");
    assert_tidy();
}

static void a_rename_that_only_seemed_to_fail_loses_nothing(void **state)
{
    const char *target = make_target("kept", 0755);
    test_write_text(test_path(target, "part-m-00000"), "1\n");
    plan_fault("*-mv*.old", "\"$0\" \"$@\"");
    assert_status(
        import_with(*state, cluster, ITEMS, "--delete-target-dir", "--target-dir", url_of("kept")),
        1);
    assert_string_equal(read_parts(target), "1\n");
    assert_tidy();
}

static void a_command_that_hangs_can_be_cancelled(void **state)
{
    require_hadoop();
    for (const char *const *step = TEST_LIST("*-ls*", "*-mv*"); *step; step++) {
        plan_fault(*step, "kill -TERM $PPID; exec sleep 1000");
        const test_result result =
            import_with(*state, cluster, ITEMS, "--target-dir", url_of("hung"));
        assert_int_not_equal(result.status, 0);
        assert_contains(result.err, "cancelled");
        assert_false(test_exists(test_path(disk, "hung")));
    }
    assert_tidy();
}

static test_result run_on_cluster(const test_db *db, const char *const *arguments)
{
    const test_command command = {
        .argv = joined(TEST_LIST(test_cli_path(), "run", "--connect", db->url), arguments),
        .env = cluster};
    return test_run(&command);
}

static void parts_that_only_the_manifest_knows_are_replaced(void **state)
{
    const char *target = make_target("prefixed", 0755);
    assert_status(run_on_cluster(*state, TEST_LIST(ITEMS, "--part-prefix", "items_", "--target-dir",
                                                   url_of("prefixed"))),
                  0);
    assert_status(
        run_on_cluster(*state, TEST_LIST(ITEMS, "--overwrite", "--target-dir", url_of("prefixed"))),
        0);
    assert_string_equal(list_names(target),
                        "_SUCCESS _manifest.json part-00000.csv part-00001.csv");
    assert_tidy();
}

static void a_task_uploads_its_own_split(void **state)
{
    require_hadoop();
    const test_db *db = *state;
    const char *plan = test_path(test_temp_dir(), "plan.json");
    test_write_text(
        plan,
        assert_status(test_cli("explain", "--connect", db->url, ITEMS, "--portable", "--json"), 0)
            .out);
    assert_status(run_on_cluster(db, TEST_LIST("--plan", plan, "--split", "1", "--target-dir",
                                               url_of("task"))),
                  0);
    assert_string_equal(test_read_file(test_path(disk, "task/part-00001.csv"), NULL),
                        "id\n4\n5\n6\n");
    assert_false(test_exists(test_path(disk, "task/part-00000.csv")));
    assert_tidy();
}

static void a_run_whose_upload_failed_is_resumed(void **state)
{
    require_hadoop();
    const char *const *resume =
        joined(TEST_LIST(ITEMS, "--resume", "--target-dir", url_of("resumed")), NULL);
    plan_fault("*-put*", "true");
    assert_contains(assert_status(run_on_cluster(*state, resume), 1).err, "cannot upload");
    assert_false(test_exists(test_path(disk, "resumed")));

    assert_status(run_on_cluster(*state, resume), 0);
    assert_contains(test_read_file(test_path(disk, "resumed/_manifest.json"), NULL),
                    "\"resumed\": true");
    assert_status(test_cli("verify", test_path(disk, "resumed")), 0);
    assert_tidy();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_private_target_stays_private),
        cmocka_unit_test(an_acl_is_set_before_the_upload),
        cmocka_unit_test(an_append_fits_and_keeps_the_manifest_whole),
        cmocka_unit_test(a_rename_that_only_seemed_to_fail_loses_nothing),
        cmocka_unit_test(a_command_that_hangs_can_be_cancelled),
        cmocka_unit_test(parts_that_only_the_manifest_knows_are_replaced),
        cmocka_unit_test(a_task_uploads_its_own_split),
        cmocka_unit_test(a_run_whose_upload_failed_is_resumed),
    };
    return TEST_RUN_ON_BACKENDS(tests, "postgres-libpq", start_cluster);
}

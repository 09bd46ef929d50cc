#include "job.h"

#include "base/thread.h"

#include <jansson.h>

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
    ID_COLUMN = 0,
    VERSION_COLUMN = 1,
    STALLED_SECONDS = 60
};

static const double poll_seconds = 0.001;

job job_new(const source *from, job_mode mode)
{
    return (job){.source = from,
                 .mode = mode,
                 .url = from->url,
                 .state = test_path(test_temp_dir(), "state.json"),
                 .target = test_new_target()};
}

const char *const *job_mode_arguments(job_mode mode)
{
    static const char *const arguments[JOB_MODE_COUNT][7] = {
        {"--incremental", "append", "--check-column", "id"},
        {"--incremental", "append", "--check-column", "at"},
        {"--incremental", "lastmodified", "--check-column", "at", "--append"},
        {"--incremental", "lastmodified", "--check-column", "at", "--merge-key", "id"}};
    return arguments[mode];
}

/* TZ counts hours west of Greenwich, so its sign is the other one. */
static const char *zone_variable(const char *offset)
{
    return test_format("TZ=LOCAL%c%s", offset[0] == '+' ? '-' : '+', offset + 1);
}

test_process *job_start(const job *self)
{
    const char *const *argv =
        joined(TEST_LIST(test_cli_path(), "run", "--connect", self->url,
                         self->query ? "--query" : "--table", self->query ? self->query : "events",
                         "--state", self->state, "--target-dir", self->target),
               joined(job_mode_arguments(self->mode), self->options));
    if (self->zone && self->source->db->family != TEST_SQLITE)
        argv = joined(argv, TEST_LIST(test_format("--session-zone=%s", self->zone)));
    const char *variable = self->zone ? zone_variable(self->zone) : "TZ=UTC";
    return test_start(&(test_command){.argv = argv, .env = TEST_LIST(variable)});
}

bool job_ends_within(const test_process *process, double seconds)
{
    const double end = sp_now() + seconds;
    while (test_is_running(process) && sp_now() < end)
        test_sleep(poll_seconds);
    return !test_is_running(process);
}

test_result job_finish(test_process *process)
{
    if (job_ends_within(process, STALLED_SECONDS))
        return test_wait(process);
    test_signal(process, SIGKILL);
    test_fail("the run stalled:\n%s", test_wait(process).err);
}

test_result job_try(const job *self)
{
    return job_finish(job_start(self));
}

test_result job_run(const job *self)
{
    return assert_status(job_try(self), 0);
}

test_result job_finish_then_commit(test_process *process, test_connection *writer)
{
    job_ends_within(process, JOB_WAITING_SECONDS);
    test_sql(writer, "COMMIT");
    return assert_status(job_finish(process), 0);
}

const char *job_state_text(const job *self, const char *name)
{
    json_t *state = json_load_file(self->state, 0, NULL);
    const char *text = json_string_value(json_object_get(state, name));
    text = test_format("%s", text ? text : "");
    json_decref(state);
    return text;
}

const char *job_fingerprint(const job *self)
{
    return test_format("%s%s", test_read_file(self->state, NULL), test_fingerprint(self->target));
}

static test_rows read_part(const char *path)
{
    if (strcmp(path + strlen(path) - strlen(".gz"), ".gz") != 0)
        return test_csv_read_file(path, true);
    const test_result text = assert_status(test_program("gzip", "-dc", path), 0);
    return test_csv_parse(text.out, text.out_size, true);
}

static test_rows read_target(const char *target)
{
    const test_files parts = test_list_files(target, "part-*");
    test_rows rows = {0};
    for (size_t i = 0; i < parts.count; i++) {
        test_rows part = read_part(parts.paths[i]);
        test_rows_move(&rows, &part);
    }
    return rows;
}

static long number_at(const test_rows *rows, size_t row, size_t column)
{
    return strtol(test_rows_text(rows, row, column), NULL, 10);
}

/* Whether this is the only copy of its version, and a later version is there too. */
static bool is_superseded(const test_rows *rows, size_t row)
{
    const long version = number_at(rows, row, VERSION_COLUMN);
    bool has_later = false;
    for (size_t other = 0; other < rows->count; other++) {
        if (other == row || number_at(rows, other, ID_COLUMN) != number_at(rows, row, ID_COLUMN))
            continue;
        if (number_at(rows, other, VERSION_COLUMN) == version)
            return false;
        has_later = has_later || number_at(rows, other, VERSION_COLUMN) > version;
    }
    return has_later;
}

/* Consumes the rows. An instant, which comes last, is left out: its text depends on the zone. */
static test_rows comparable(const job *self, test_rows rows)
{
    const size_t columns = rows.columns - (self->source->kind == TIME_INSTANT);
    test_rows kept = {0};
    for (size_t i = 0; i < rows.count; i++) {
        if (self->mode != MODIFIED_APPEND || !is_superseded(&rows, i))
            test_rows_add(&kept, rows.rows[i], columns);
    }
    test_rows_free(&rows);
    return kept;
}

const char *job_difference(const job *self, const char *query)
{
    test_rows expected = comparable(self, test_query(self->source->db->admin, query));
    test_rows actual = comparable(self, read_target(self->target));
    const char *difference = test_rows_difference(&expected, &actual);
    test_rows_free(&expected);
    test_rows_free(&actual);
    return difference;
}

void assert_converges_on(const job *self, const char *query)
{
    job_run(self);
    job_run(self);
    const char *difference = job_difference(self, query);
    if (difference)
        test_fail("%s", difference);
}

void assert_converges(const job *self)
{
    assert_converges_on(self, "SELECT * FROM events");
}

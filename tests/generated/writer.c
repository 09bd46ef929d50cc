#include "writer.h"

#include <string.h>
#include <unistd.h>

enum {
    POLL_MICROSECONDS = 2000
};

/*
 * Nobody else writes, so a read between two steps sees exactly the state that the first one left.
 */
static void note_state(writer *self)
{
    test_rows rows = {0};
    if (test_try_query(self->connection, self->unsplit, &rows))
        test_rows_free(&rows);
    else
        self->states[self->state_count++] = rows;
}

/* The server may end a deadlock between the writer and the run by failing the writer. */
static const char *make_step(const writer *self, const writer_step *step)
{
    const char *error = NULL;
    do
        error = test_try_sql(self->connection, step->sql);
    while (error && strcasestr(error, "deadlock"));
    return error && !step->may_fail ? test_format("%s\nin: %s", error, step->sql) : NULL;
}

static void *write_steps(void *context)
{
    writer *self = context;
    for (; self->done < self->step_count; self->done++) {
        while (self->done >= self->allowed)
            usleep(POLL_MICROSECONDS);
        if (!self->failure)
            self->failure = make_step(self, &self->steps[self->done]);
        note_state(self);
    }
    return NULL;
}

/* In WAL mode, SQLite's readers do not hold up a writer. */
static const char *waiting_query(const test_db *db, test_connection *connection)
{
    if (db->family == TEST_SQLITE)
        return "SELECT 0";
    if (db->family == TEST_POSTGRES)
        return test_format("SELECT cardinality(pg_blocking_pids(%lld))",
                           test_query_number(connection, "SELECT pg_backend_pid()"));
    return test_format("SELECT count(*) FROM information_schema.processlist "
                       "WHERE id = %lld AND state LIKE 'Waiting for%%lock'",
                       test_query_number(connection, "SELECT connection_id()"));
}

void writer_start(writer *self)
{
    self->connection = test_connect(self->db->native_url);
    self->is_waiting = waiting_query(self->db, self->connection);
    self->states[self->state_count++] = test_query(self->connection, self->unsplit);
    assert_int_equal(pthread_create(&self->thread, NULL, write_steps, self), 0);
}

void writer_advance(writer *self, size_t count)
{
    self->allowed = count;
    while (self->done < count && test_query_number(self->db->admin, self->is_waiting) == 0)
        usleep(POLL_MICROSECONDS);
}

void writer_finish(writer *self)
{
    self->allowed = self->step_count;
    pthread_join(self->thread, NULL);
    test_disconnect(self->connection);
    if (self->failure)
        test_fail("%s", self->failure);
}

static const char *difference_from(const test_rows *state, const test_rows *rows)
{
    for (size_t i = 0; i < state->columns && i < rows->columns; i++) {
        if (strcmp(state->names[i], rows->names[i]) != 0)
            return test_format("column %zu is %s, not %s", i, rows->names[i], state->names[i]);
    }
    return test_rows_difference(state, rows);
}

const char *writer_difference(const writer *self, const test_rows *rows)
{
    const char *account = "";
    for (size_t i = 0; i < self->state_count; i++) {
        const char *difference = difference_from(&self->states[i], rows);
        if (!difference)
            return NULL;
        const char *summary = strrchr(difference, '\n');
        account = joined(
            account, "\n",
            test_format("from state %zu: %s", i, i > 0 && summary ? summary + 1 : difference));
    }
    return account;
}

void writer_free(writer *self)
{
    for (size_t i = 0; i < self->state_count; i++)
        test_rows_free(&self->states[i]);
}

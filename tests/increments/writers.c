#include "writers.h"

#include "base/thread.h"

#include <stdlib.h>

/* Shares of the overlap: a transaction is committed at the first, and too old at the second. */
static const double commit_age = 0.3;
static const double rollback_age = 0.6;

static const struct {
    const char *name;
    int minutes;
} zones[] = {{"+00:00", 0}, {"+09:00", 540}, {"-08:00", -480}, {"+05:45", 345}};

bool one_in(test_random *random, unsigned count)
{
    return test_random_below(random, count) == 0;
}

const char *random_zone(test_random *random)
{
    return zones[test_random_below(random, TEST_COUNT(zones))].name;
}

static bool is_on(const writers *self, test_family family)
{
    return self->source->db->family == family;
}

void writers_connect(writers *self)
{
    if (self->source->kind != TIME_INSTANT)
        self->offset_minutes = zones[test_random_below(self->random, TEST_COUNT(zones))].minutes;
    const char *set_zone = is_on(self, TEST_POSTGRES) ? "TIME ZONE INTERVAL" : "time_zone =";
    for (size_t i = 0; i < WRITER_COUNT; i++) {
        test_connection *connection = source_connect(self->source);
        self->all[i] = (writer){.connection = connection};
        if (!is_on(self, TEST_SQLITE))
            test_sql(connection, test_format("SET %s '%s'", set_zone, random_zone(self->random)));
    }
}

static bool is_older(const writers *self, const writer *one, double share)
{
    return one->is_open && self->overlap > 0 && sp_now() - one->opened_at > share * self->overlap;
}

/* A busy machine can hold a transaction up for any time. It then rolls back, and proves nothing. */
static void end(writers *self, writer *one, bool commit)
{
    if (one->has_begun) {
        commit = commit && !is_older(self, one, rollback_age);
        test_sql(one->connection, commit ? "COMMIT" : "ROLLBACK");
        self->commits += commit;
        self->rollbacks += !commit;
    }
    *one = (writer){.connection = one->connection};
}

/* SQLite has one writer at a time, so there the one before has to commit. */
static void begin(writers *self, writer *one)
{
    if (one->has_begun)
        return;
    for (size_t i = 0; i < WRITER_COUNT && is_on(self, TEST_SQLITE); i++) {
        if (self->all[i].has_begun)
            end(self, &self->all[i], true);
    }
    test_sql(one->connection, "BEGIN");
    one->has_begun = true;
}

static const char *present(const writers *self)
{
    return source_time(self->source, self->offset_minutes);
}

/* Starts as an ORM does, by reading: perhaps the clock, and perhaps the next id. */
static void start_work(writers *self, writer *one)
{
    one->is_open = true;
    one->opened_at = sp_now();
    if (!is_on(self, TEST_SQLITE))
        begin(self, one);
    if (one_in(self->random, 2))
        test_query_number(one->connection, "SELECT count(*) FROM events");
    if (one_in(self->random, 2)) {
        const char *now = test_query_text(one->connection, test_format("SELECT %s", present(self)));
        one->early_time = test_format("'%s'", now);
    }
    if (is_on(self, TEST_POSTGRES) && one_in(self->random, 2))
        one->early_id = test_query_text(one->connection, "SELECT nextval('events_id_seq')");
}

/* Rows that take an early time tie with each other. MySQL's instants end in 2038. */
static const char *choose_time(const writers *self, const writer *one)
{
    const char *time = one->early_time ? one->early_time : present(self);
    if (one_in(self->random, 25))
        time = source_time(self->source, 5 * 365 * 24 * 60);
    if (is_on(self, TEST_SQLITE) && one_in(self->random, 3))
        time = test_format("replace(%s, ' ', 'T')", time);
    return time;
}

static void insert(writers *self, writer *one)
{
    const char *automatic = is_on(self, TEST_POSTGRES) ? "DEFAULT" : "NULL";
    test_sql(one->connection,
             test_format("INSERT INTO events VALUES (%s, 1, %td, 'a \"note\",\n%u', %s)",
                         one->early_id ? one->early_id : automatic, one - self->all, self->writes,
                         choose_time(self, one)));
    one->early_id = NULL;
}

static void write_row(writers *self, writer *one)
{
    begin(self, one);
    self->writes++;
    test_rows own = test_query(
        one->connection,
        test_format("SELECT id FROM events WHERE writer = %td ORDER BY id", one - self->all));
    if (self->updates && own.count > 0 && one_in(self->random, 2)) {
        const char *id = test_rows_text(&own, test_random_below(self->random, own.count), 0);
        source_update(one->connection, strtoll(id, NULL, 10), choose_time(self, one));
    } else {
        insert(self, one);
    }
    test_rows_free(&own);
}

void writers_step(writers *self)
{
    writers_commit_old(self);
    const unsigned number = (unsigned)test_random_below(self->random, WRITER_COUNT);
    writer *one = &self->all[number];
    /* The higher a writer's number, the longer its transactions. */
    if (!one->is_open)
        start_work(self, one);
    else if (one_in(self->random, 2 + number))
        end(self, one, !one_in(self->random, 6));
    else
        write_row(self, one);
}

void writers_commit_old(writers *self)
{
    for (size_t i = 0; i < WRITER_COUNT; i++) {
        if (is_older(self, &self->all[i], commit_age))
            end(self, &self->all[i], true);
    }
}

void writers_commit_all(writers *self)
{
    for (size_t i = 0; i < WRITER_COUNT; i++)
        end(self, &self->all[i], true);
}

#include "fault_helpers.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *replace(const char *text, const char *old, const char *new)
{
    const char *found = strstr(text, old);
    assert_non_null(found);
    return test_format("%.*s%s%s", (int)(found - text), text, new, found + strlen(old));
}

const char *test_url_at(const test_db *db, unsigned port)
{
    const char *before = db->odbc ? "Port=" : ":";
    return replace(db->url, test_format("%s%u", before, db->port),
                   test_format("%s%u", before, port));
}

const char *test_url_as(const test_db *db, const char *user)
{
    const char *before = db->odbc ? "UID=" : "://";
    return replace(db->url, test_format("%s%s", before, db->user),
                   test_format("%s%s", before, user));
}

unsigned test_fault_runs(unsigned usual)
{
    return test_number_variable("SPLITPLAN_TEST_FAULT_RUNS", usual);
}

test_random test_fault_random(void)
{
    return (test_random){test_number_variable("SPLITPLAN_TEST_SEED", 1)};
}

const char *test_occupied_target(const test_db *db)
{
    const char *target = test_new_target();
    assert_outcome(test_extract(db->url, target, "table=few", "columns=id,k", "num-mappers=8"),
                   SPLITPLAN_OK);
    return target;
}

void test_await_sql(test_connection *connection, const char *query)
{
    for (unsigned tries = 0; test_query_number(connection, query) == 0; tries++) {
        if (tries == 20000)
            test_fail("this never came true: %s", query);
        test_sleep(0.003);
    }
}

void test_sleep(double seconds)
{
    const time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)((seconds - (double)whole) * 1e9)}, NULL);
}

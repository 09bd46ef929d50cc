#include "conformance/connection_group.h"

#include <pthread.h>
#include <unistd.h>

test_connection_group group_open(const char *url, size_t count, const char *source)
{
    test_connection_group group = {.count = count};
    for (size_t i = 0; i < count; i++) {
        group.members[i] = dialect_open(url);
        group.connections[i] = group.members[i].connection;
    }
    const sp_table **tables = sp_arena_array(&group.members[0].arena, 1, sizeof(const sp_table *));
    tables[0] = dialect_table(&group.members[0], source);
    group.snapshot = (sp_snapshot){.tables = tables,
                                   .table_count = 1,
                                   .all_tables_known = true,
                                   .probe = test_format("SELECT n FROM %s WHERE 1=0", source),
                                   .query = test_format("SELECT n FROM %s", source)};
    return group;
}

void group_close(test_connection_group *group)
{
    for (size_t i = group->count; i-- > 0;)
        dialect_close(&group->members[i]);
}

size_t group_begin(test_connection_group *group)
{
    test_dialect_fixture *first = &group->members[0];
    assert_done(first, first->dialect->begin(group->connections, group->count, &group->snapshot,
                                             &first->fixture.error));
    size_t attached = 0;
    for (size_t i = 0; i < group->count; i++)
        attached += group->connections[i]->attached;
    assert_true(first->connection->attached);
    return attached;
}

void create_counter(test_connection *admin, const char *options)
{
    test_sql(admin, test_format("DROP TABLE IF EXISTS counter; CREATE TABLE counter (n int) %s;"
                                "INSERT INTO counter VALUES (0)",
                                options));
}

typedef struct {
    test_connection *connection;
    atomic_bool stop;
    atomic_size_t commits;
} background_writer;

static void *count_up(void *context)
{
    background_writer *self = context;
    while (!atomic_load(&self->stop)) {
        if (!test_try_sql(self->connection, "UPDATE counter SET n = n + 1"))
            atomic_fetch_add(&self->commits, 1);
    }
    return NULL;
}

/* Ends the connections' transactions too. */
static bool all_agree(test_connection_group *group)
{
    const double first = dialect_number(&group->members[0], "SELECT n FROM counter");
    bool agree = true;
    for (size_t i = 0; i < group->count; i++) {
        test_dialect_fixture *member = &group->members[i];
        if (member->connection->attached)
            agree &= (long)dialect_number(member, "SELECT n FROM counter") == (long)first;
        member->dialect->end(member->connection);
    }
    return agree;
}

size_t group_begin_under_writes(test_connection_group *group, const char *writer_url, size_t rounds,
                                size_t least)
{
    /* Static, since a failure leaves this frame while the thread goes on. */
    static background_writer busy;
    pthread_t thread;
    busy = (background_writer){.connection = test_connect(writer_url)};
    assert_int_equal(pthread_create(&thread, NULL, count_up, &busy), 0);

    size_t shared = 0;
    size_t wrong = 0;
    for (size_t round = 0; round < rounds; round++) {
        for (const size_t seen = atomic_load(&busy.commits); atomic_load(&busy.commits) == seen;)
            usleep(100);
        const size_t attached = group_begin(group);
        const bool agree = all_agree(group);
        shared += group->snapshot.shared;
        wrong += group->snapshot.shared && (!agree || attached < least);
    }
    atomic_store(&busy.stop, true);
    pthread_join(thread, NULL);
    test_disconnect(busy.connection);
    assert_int_equal(wrong, 0);
    return shared;
}

/* Several connections that are to share a snapshot of one table or view. */
#ifndef TEST_CONNECTION_GROUP_H
#define TEST_CONNECTION_GROUP_H

#include "conformance/dialect_fixture.h"

enum {
    TEST_GROUP_SIZE = 4
};

typedef struct {
    test_dialect_fixture members[TEST_GROUP_SIZE];
    sp_connection *connections[TEST_GROUP_SIZE];
    size_t count;
    sp_snapshot snapshot;
} test_connection_group;

test_connection_group group_open(const char *url, size_t count, const char *source);
void group_close(test_connection_group *group);

/* Returns how many connections are attached. */
size_t group_begin(test_connection_group *group);

/* Replaces the table `counter`, whose one row has n = 0. `options` follow its columns. */
void create_counter(test_connection *admin, const char *options);

/*
 * Begins again and again while another connection counts up. Whenever the snapshot is said to be
 * shared, at least `least` connections must be attached, and all must see one count. Returns how
 * often it was.
 */
size_t group_begin_under_writes(test_connection_group *group, const char *writer_url, size_t rounds,
                                size_t least);

#endif

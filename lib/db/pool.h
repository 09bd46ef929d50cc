/*
 * A run's connections, and their place in its snapshot.
 *
 * Members are numbered from 0. Any thread may dismiss one; the other calls for a member come from
 * one thread at a time.
 */
#ifndef SP_DB_POOL_H
#define SP_DB_POOL_H

#include "db/dialects/dialect.h"

typedef struct sp_pool sp_pool;

/* Connects member 0, with room for `most`. The pool must be closed even after a failure. */
splitplan_status sp_pool_open(const sp_config *config, size_t most, sp_pool **pool,
                              splitplan_error *error);
void sp_pool_close(sp_pool *pool);

/* Member 0's first connection. It can be referred to until the pool is closed, even once lost. */
sp_connection *sp_pool_first(const sp_pool *pool);

/*
 * Starts the snapshot, or joins the one that the "snapshot" option names, for up to `wanted`
 * members. Member 0 is attached on return; others may still be on their way. Keeps `snapshot`.
 */
splitplan_status sp_pool_begin(sp_pool *pool, size_t wanted, sp_snapshot *snapshot,
                               splitplan_error *error);

/* Before the first read: the dialect's `identify_source`, or "". It lives as long as the pool. */
splitplan_status sp_pool_identify_source(sp_pool *pool, const char **identity,
                                         splitplan_error *error);

/* The members that were sent for. */
size_t sp_pool_size(const sp_pool *pool);

/* Right after sp_pool_begin: how many of them are attached, or may yet be. */
size_t sp_pool_live_count(const sp_pool *pool);

/* Waits until the member is attached. NULL if it could not be, is lost or was dismissed. */
sp_connection *sp_pool_await(sp_pool *pool, size_t member);

/* Gives up the member's connection. */
void sp_pool_discard(sp_pool *pool, size_t member);

/* Whether a new connection could still get into the snapshot. */
bool sp_pool_can_rejoin(sp_pool *pool);

/*
 * After the pause that is due before this attempt, connects a lost member again: in the snapshot if
 * that is shared, and otherwise in a transaction of its own.
 */
splitplan_status sp_pool_replace(sp_pool *pool, size_t member, unsigned attempt,
                                 splitplan_error *error);

/* Stops what the member is doing, for good. */
void sp_pool_cancel(sp_pool *pool, size_t member);

/* Dismisses the members that are still on their way. */
void sp_pool_cancel_pending(sp_pool *pool);

#endif

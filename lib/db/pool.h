/*
 * A pool is a row of slots, each with at most one connection to the same server.
 *
 * Slots are numbered from 0. Any thread may cancel one; the other calls for a slot come from one
 * thread at a time.
 */
#ifndef SP_DB_POOL_H
#define SP_DB_POOL_H

#include "db/connection.h"

typedef struct sp_pool sp_pool;

/* Sets up each connection but the first, on the thread that made it. A failure closes it. */
typedef splitplan_status sp_pool_attach_fn(void *context, size_t slot, sp_connection *connection,
                                           splitplan_error *error);

/* Connects slot 0, and keeps `config`. The pool must be closed even after a failure. */
splitplan_status sp_pool_open(const sp_config *config, sp_pool_attach_fn *attach, void *context,
                              sp_pool **pool, splitplan_error *error);
void sp_pool_close(sp_pool *pool);

/* Slot 0's first connection. It can be referred to until the pool is closed, even once lost. */
sp_connection *sp_pool_first(const sp_pool *pool);

/*
 * Grows the pool to `size`, and starts to connect every slot that is empty or cancelled. Such a
 * slot is pending until its thread has finished. No worker may be running.
 */
splitplan_status sp_pool_fill(sp_pool *pool, size_t size, splitplan_error *error);

size_t sp_pool_size(const sp_pool *pool);

/* The slots that have a connection, or are pending. */
size_t sp_pool_live_count(sp_pool *pool);

/* The slot's connection. NULL if it is pending, empty or cancelled. */
sp_connection *sp_pool_get(sp_pool *pool, size_t slot);

/* As sp_pool_get, but first waits for a pending slot, for as long as waiting is allowed. */
sp_connection *sp_pool_await(sp_pool *pool, size_t slot);
void sp_pool_allow_waiting(sp_pool *pool, bool is_allowed);

/* Closes the slot's connection in good order. */
void sp_pool_release(sp_pool *pool, size_t slot);

/* Closes it without waiting for the server, which may be silent. */
void sp_pool_discard(sp_pool *pool, size_t slot);

/* Connects an empty slot again, after the pause that is due before this attempt. */
splitplan_status sp_pool_replace(sp_pool *pool, size_t slot, unsigned attempt,
                                 splitplan_error *error);

/* Stops what the slot is doing. It stays cancelled until the pool is filled again. */
void sp_pool_cancel(sp_pool *pool, size_t slot);
void sp_pool_cancel_pending(sp_pool *pool);

/* Warns, only once, that a slot stays empty. */
void sp_pool_warn_of_empty_slot(sp_pool *pool, const char *cause);

/* Records a snapshot token that is valid only as long as the slot's connection lasts, or "". */
void sp_pool_keep_token(sp_pool *pool, size_t slot, const char *token);

/* Whether one of those tokens is left. Copies it to `token`, unless that is NULL. */
bool sp_pool_find_token(sp_pool *pool, char *token);

#endif

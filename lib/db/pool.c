/*
 * Where a snapshot can be joined, member 0 starts it alone and the others come in on threads of
 * their own. Connecting then overlaps the survey, and a member that a pooler keeps waiting holds
 * nobody up. Elsewhere all members connect first, and the dialect starts them together.
 *
 * Each member's connections watch a cancel switch of its own, so that it can be stopped at any
 * point, even inside a call that has not yet handed over its connection.
 */
#include "db/pool.h"

#include "base/back_off.h"
#include "db/connect.h"
#include "db/dialects/statements.h"
#include "db/urls/secrets.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct pool_slot {
    sp_pool *pool;
    splitplan_cancel *cancel;
    sp_connection *connection;
    pthread_t thread;
    bool has_thread;
    atomic_bool on_its_way;

    /* Under the pool's lock. */
    sp_snapshot door; /* a way into the snapshot that lasts as long as this connection */
    bool has_door;
} pool_slot;

struct sp_pool {
    const sp_config *config;
    sp_watcher watcher;
    sp_connection *first;
    const sp_snapshot *snapshot; /* NULL while members only connect */
    bool doors_close;            /* a token dies with the connection that gave it out */
    const char *source_id;       /* NULL until it is asked for */
    sp_arena arena;
    atomic_bool has_warned;
    pthread_mutex_t lock;
    size_t next_door;
    size_t size;
    size_t capacity;
    pool_slot members[];
};

static void dismiss_all(void *context)
{
    sp_pool *pool = context;
    for (size_t i = 0; i < pool->capacity; i++)
        sp_pool_cancel(pool, i);
}

splitplan_status sp_pool_open(const sp_config *config, size_t most, sp_pool **pool,
                              splitplan_error *error)
{
    sp_pool *opened = calloc(1, sizeof *opened + most * sizeof opened->members[0]);
    *pool = opened;
    if (!opened)
        return sp_out_of_memory(error);
    opened->config = config;
    pthread_mutex_init(&opened->lock, NULL);
    for (; opened->capacity < most; opened->capacity++) {
        pool_slot *member = &opened->members[opened->capacity];
        member->pool = opened;
        SP_TRY(splitplan_cancel_new(&member->cancel, error));
    }
    opened->watcher = (sp_watcher){.notify = dismiss_all, .context = opened};
    sp_cancel_watch(config->hooks.cancel, &opened->watcher);
    if (sp_cancel_requested(config->hooks.cancel))
        return sp_cancelled(error);

    SP_TRY(sp_connect(config, opened->members[0].cancel, &opened->first, error));
    const splitplan_status status = sp_connection_prepare(opened->first, error);
    if (status != SPLITPLAN_OK) {
        sp_connection_close(opened->first);
        opened->first = NULL;
        return status;
    }
    opened->members[0].connection = opened->first;
    opened->size = 1;
    return SPLITPLAN_OK;
}

void sp_pool_close(sp_pool *pool)
{
    if (!pool)
        return;
    sp_pool_cancel_pending(pool);
    for (size_t i = 0; i < pool->size; i++)
        (void)sp_pool_await(pool, i);
    for (size_t i = 0; i < pool->capacity; i++) {
        if (pool->members[i].connection != pool->first)
            sp_connection_close(pool->members[i].connection);
    }
    sp_connection_close(pool->first);
    sp_cancel_unwatch(pool->config->hooks.cancel, &pool->watcher);
    for (size_t i = 0; i < pool->capacity; i++)
        splitplan_cancel_free(pool->members[i].cancel);
    pthread_mutex_destroy(&pool->lock);
    sp_arena_free(&pool->arena);
    free(pool);
}

sp_connection *sp_pool_first(const sp_pool *pool)
{
    return pool->first;
}

size_t sp_pool_size(const sp_pool *pool)
{
    return pool->size;
}

size_t sp_pool_live_count(const sp_pool *pool)
{
    size_t strength = 0;
    for (size_t i = 0; i < pool->size; i++)
        strength += pool->members[i].has_thread || pool->members[i].connection;
    return strength;
}

static void set_door(pool_slot *member, const sp_snapshot *door)
{
    pthread_mutex_lock(&member->pool->lock);
    member->has_door = door != NULL;
    if (door)
        member->door = *door;
    pthread_mutex_unlock(&member->pool->lock);
}

/* Doors are tried in turn, since a connection may be dead without anyone having noticed. */
static bool find_door(sp_pool *pool, sp_snapshot *door)
{
    *door = *pool->snapshot;
    if (!pool->doors_close)
        return door->token[0] != '\0';
    bool found = false;
    pthread_mutex_lock(&pool->lock);
    for (size_t i = 0; i < pool->size && !found; i++) {
        const pool_slot *member = &pool->members[pool->next_door++ % pool->size];
        found = member->has_door;
        if (found)
            *door = member->door;
    }
    pthread_mutex_unlock(&pool->lock);
    return found;
}

bool sp_pool_can_rejoin(sp_pool *pool)
{
    bool can = sp_snapshot_is_shared(pool->snapshot) && pool->snapshot->token[0] != '\0' &&
               !pool->first->login.handle;
    if (can && pool->doors_close) {
        can = false;
        pthread_mutex_lock(&pool->lock);
        for (size_t i = 0; i < pool->size; i++)
            can = can || pool->members[i].has_door;
        pthread_mutex_unlock(&pool->lock);
    }
    return can;
}

static splitplan_status identify_source(sp_connection *connection, const sp_snapshot *snapshot,
                                        sp_arena *arena, const char **identity,
                                        splitplan_error *error)
{
    *identity = "";
    if (connection->dialect->identify_source)
        SP_TRY(connection->dialect->identify_source(connection, arena, snapshot, identity, error));
    return sp_arena_check(arena, error);
}

splitplan_status sp_pool_identify_source(sp_pool *pool, const char **identity,
                                         splitplan_error *error)
{
    if (!pool->source_id)
        SP_TRY(identify_source(pool->first, pool->snapshot, &pool->arena, &pool->source_id, error));
    *identity = pool->source_id;
    return SPLITPLAN_OK;
}

/* A transaction that starts later looks the source's names up again, and may find other tables. */
static splitplan_status begin_alone(pool_slot *member, splitplan_error *error)
{
    sp_pool *pool = member->pool;
    sp_snapshot own = *pool->snapshot;
    own.waived = true;
    SP_TRY(member->connection->dialect->begin(&member->connection, 1, &own, error));
    SP_TRY(sp_require_same_server(member->connection, pool->first, error));

    sp_arena arena = {0};
    const char *identity = NULL;
    splitplan_status status = identify_source(member->connection, &own, &arena, &identity, error);
    if (status == SPLITPLAN_OK && strcmp(identity, pool->source_id) != 0)
        status = sp_fail(error, SPLITPLAN_ERROR_CONNECTION,
                         "the source was replaced after the first connection began to read it");
    sp_arena_free(&arena);
    return status;
}

static splitplan_status attach(pool_slot *member, splitplan_error *error)
{
    sp_pool *pool = member->pool;
    sp_connection *connection = member->connection;
    if (!sp_snapshot_is_shared(pool->snapshot))
        return begin_alone(member, error);
    sp_snapshot door;
    if (!find_door(pool, &door))
        return sp_fail(error, SPLITPLAN_ERROR_CONNECTION, "no connection holds the snapshot");
    SP_TRY(connection->dialect->join(connection, &door, error));
    SP_TRY(sp_require_same_server(connection, pool->first, error));
    if (pool->doors_close) {
        SP_TRY(connection->dialect->share(connection, &door, error));
        set_door(member, &door);
    }
    return SPLITPLAN_OK;
}

static splitplan_status connect_member(pool_slot *member, splitplan_error *error)
{
    const sp_connection *model = member->pool->first;
    splitplan_login login = model->login;
    login.cancel = member->cancel;
    error->status =
        sp_connection_open(model->config, model->driver, &login, &member->connection, error);
    if (error->status != SPLITPLAN_OK)
        return sp_hide_passwords(&login, error);
    splitplan_status status = sp_connection_prepare(member->connection, error);
    if (status == SPLITPLAN_OK)
        status = member->pool->snapshot
                     ? attach(member, error)
                     : sp_require_same_server(member->connection, member->pool->first, error);
    if (status != SPLITPLAN_OK)
        sp_pool_discard(member->pool, (size_t)(member - member->pool->members));
    return status;
}

static void warn_of_absence(sp_pool *pool, const char *cause)
{
    if (!atomic_exchange(&pool->has_warned, true))
        sp_log_warning(&pool->config->hooks, "going on with fewer connections: %s", cause);
}

static void *arrive(void *context)
{
    pool_slot *member = context;
    splitplan_error error;
    const splitplan_status status = connect_member(member, &error);
    if (status != SPLITPLAN_OK && status != SPLITPLAN_ERROR_CANCELLED)
        warn_of_absence(member->pool, error.message);
    atomic_store(&member->on_its_way, false);
    return NULL;
}

static void summon(sp_pool *pool, size_t wanted)
{
    pool->size = wanted;
    for (size_t i = 1; i < wanted; i++) {
        pool_slot *member = &pool->members[i];
        atomic_store(&member->on_its_way, true);
        member->has_thread = pthread_create(&member->thread, NULL, arrive, member) == 0;
        if (!member->has_thread) {
            atomic_store(&member->on_its_way, false);
            warn_of_absence(pool, "no more threads can be started");
        }
    }
}

/* Members that come later are compared with the first, and cannot use its connection to ask. */
static splitplan_status identify_unless_shared(sp_pool *pool, splitplan_error *error)
{
    const char *identity = NULL;
    return sp_snapshot_is_shared(pool->snapshot) ? SPLITPLAN_OK
                                                 : sp_pool_identify_source(pool, &identity, error);
}

static splitplan_status begin_together(sp_pool *pool, size_t wanted, sp_snapshot *snapshot,
                                       splitplan_error *error)
{
    sp_connection *connections[SP_MAX_CONNECTIONS];
    size_t count = 0;
    summon(pool, wanted);
    for (size_t i = 0; i < wanted; i++) {
        connections[count] = sp_pool_await(pool, i);
        count += connections[count] != NULL;
    }
    if (sp_cancel_requested(pool->config->hooks.cancel))
        return sp_cancelled(error);
    pool->snapshot = snapshot;
    SP_TRY(pool->first->dialect->begin(connections, count, snapshot, error));

    for (size_t i = 1; i < wanted; i++) {
        pool_slot *member = &pool->members[i];
        if (member->connection && member->connection->attached) {
            if (sp_require_same_server(member->connection, pool->first, error) == SPLITPLAN_OK)
                continue;
            warn_of_absence(pool, error->message);
        }
        sp_connection_close(member->connection);
        member->connection = NULL;
    }
    return identify_unless_shared(pool, error);
}

/* `join` cannot say how many connections the server would bear, or whether the snapshot covers the
 * source. */
static splitplan_status foresee_limits(sp_pool *pool, sp_snapshot *snapshot, splitplan_error *error)
{
    sp_snapshot foreseen = *snapshot;
    SP_TRY(pool->first->dialect->predict_snapshot(pool->first, &foreseen, error));
    snapshot->max_connections = foreseen.max_connections;
    snapshot->max_connections_note = foreseen.max_connections_note;
    if (foreseen.lacks_isolation) {
        snapshot->lacks_isolation = true;
        snapshot->shared = false;
        snapshot->note = foreseen.note;
    }
    return SPLITPLAN_OK;
}

static splitplan_status join_coordinator(sp_pool *pool, sp_snapshot *snapshot,
                                         splitplan_error *error)
{
    const char *token = pool->config->read.snapshot;
    if (!pool->first->dialect->join)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                       "--snapshot cannot be used: %s has no snapshots that others can join",
                       pool->first->server.product);
    if (strlen(token) >= sizeof snapshot->token)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "--snapshot is too long to be a token");
    memcpy(snapshot->token, token, strlen(token) + 1);
    snapshot->shared = true;
    if (pool->first->dialect->join(pool->first, snapshot, error) == SPLITPLAN_OK)
        return SPLITPLAN_OK;
    if (!error->hint[0])
        (void)sp_hint(error,
                      "a snapshot lasts only while its coordinator runs, and on that server");
    return sp_error_prefix(error, "cannot join snapshot %s", token);
}

static size_t within_server_limit(const sp_pool *pool, size_t wanted)
{
    const sp_snapshot *snapshot = pool->snapshot;
    if (snapshot->max_connections == 0 || wanted <= snapshot->max_connections)
        return wanted;
    sp_log_warning(&pool->config->hooks, "using %zu of %zu connections: %s",
                   snapshot->max_connections, wanted, snapshot->max_connections_note);
    return snapshot->max_connections;
}

splitplan_status sp_pool_begin(sp_pool *pool, size_t wanted, sp_snapshot *snapshot,
                               splitplan_error *error)
{
    const sp_dialect *dialect = pool->first->dialect;
    if (pool->first->login.handle)
        wanted = 1;
    if (wanted > pool->capacity)
        wanted = pool->capacity;

    if (pool->config->read.snapshot) {
        SP_TRY(join_coordinator(pool, snapshot, error));
        SP_TRY(foresee_limits(pool, snapshot, error));
    } else if (dialect->join) {
        SP_TRY(dialect->begin(&pool->first, 1, snapshot, error));
        if (wanted > 1 && snapshot->token[0] == '\0')
            snapshot->shared = false;
        pool->doors_close = snapshot->token[0] != '\0' && dialect->share;
        set_door(&pool->members[0], snapshot);
    } else {
        return begin_together(pool, wanted, snapshot, error);
    }
    pool->snapshot = snapshot;
    SP_TRY(identify_unless_shared(pool, error));
    summon(pool, within_server_limit(pool, wanted));
    return SPLITPLAN_OK;
}

sp_connection *sp_pool_await(sp_pool *pool, size_t member)
{
    pool_slot *awaited = &pool->members[member];
    if (awaited->has_thread)
        pthread_join(awaited->thread, NULL);
    awaited->has_thread = false;
    return sp_cancel_requested(awaited->cancel) ? NULL : awaited->connection;
}

void sp_pool_discard(sp_pool *pool, size_t member)
{
    pool_slot *lost = &pool->members[member];
    set_door(lost, NULL);
    /* Saying goodbye to a silent server would take another timeout. */
    sp_connection_interrupt(lost->connection);
    if (lost->connection != pool->first)
        sp_connection_close(lost->connection);
    lost->connection = NULL;
}

splitplan_status sp_pool_replace(sp_pool *pool, size_t member, unsigned attempt,
                                 splitplan_error *error)
{
    pool_slot *replaced = &pool->members[member];
    SP_TRY(sp_back_off(replaced->cancel, attempt, error));
    return connect_member(replaced, error);
}

void sp_pool_cancel(sp_pool *pool, size_t member)
{
    set_door(&pool->members[member], NULL);
    splitplan_cancel_request(pool->members[member].cancel);
}

void sp_pool_cancel_pending(sp_pool *pool)
{
    for (size_t i = 0; i < pool->size; i++) {
        if (atomic_load(&pool->members[i].on_its_way))
            sp_pool_cancel(pool, i);
    }
}

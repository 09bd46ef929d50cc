/* What the built-in drivers share: limits, messages, reading a socket, and facts about servers. */
#ifndef SP_DB_DRIVERS_TRANSPORT_H
#define SP_DB_DRIVERS_TRANSPORT_H

#include "base/arena.h"

#include <splitplan/driver.h>

enum {
    SP_STOP_SECONDS = 2,       /* the longest wait for a server to hear that a query should stop */
    SP_WATCH_MILLISECONDS = 25 /* how often a wait looks for an interrupt */
};

/* Seconds after which an idle peer is probed, seconds between probes, and their number. */
#define SP_KEEPALIVE_IDLE 60
#define SP_KEEPALIVE_INTERVAL 15
#define SP_KEEPALIVE_COUNT 4

#define SP_QUOTE(number) #number
#define SP_AS_TEXT(number) SP_QUOTE(number)

/* How long one login may take; 0 for ever. */
unsigned sp_login_seconds(const splitplan_login *login);

/* Copies a login, less its `cancel`, which a blocking call may outlive. Check the arena after. */
splitplan_login sp_login_copy(sp_arena *arena, const splitplan_login *login);

/* Fails with a library's message, put on one line, and its codes. `sqlstate` may be NULL. */
splitplan_status sp_fail_from_driver(splitplan_error *error, splitplan_status status,
                                     const char *message, const char *sqlstate,
                                     int32_t native_code);

static inline splitplan_status sp_fail_timeout(splitplan_error *error, unsigned seconds)
{
    sp_error_format(error, SPLITPLAN_ERROR_CONNECTION, "the server was silent for %u s", seconds);
    sp_hint(error, "if it needs longer to answer, raise --timeout; 0 waits for ever");
    return SPLITPLAN_ERROR_CONNECTION;
}

/* Fails a call on a connection that an earlier call has broken. */
#define sp_fail_broken(error) \
    sp_fail((error), SPLITPLAN_ERROR_CONNECTION, "the connection was given up in mid-query")

#define sp_fail_without_tls(error)             \
    sp_fail((error), SPLITPLAN_ERROR_DATABASE, \
            "the URL or an option file requires TLS, which the server lacks")

/* What has arrived on a socket, and not been read. */
size_t sp_waiting_bytes(int socket);

/*
 * Called before reading from a large result. A reader that keeps up with its server is woken for
 * every packet, which costs both more than the bytes do. So if little has arrived, this pauses for
 * a moment. `*pace`, which starts at 0, adapts that pause. Returns the bytes that are waiting.
 */
size_t sp_let_data_gather(long *pace, int socket);

/* servers.c has what holds for a server, through whichever driver it is reached. */

/* Whether `code` is one of `codes`, which end in 0. */
bool sp_is_among(unsigned code, const unsigned *codes);

/* Whether another connection may escape the failure that has this code. */
bool sp_mysql_is_transient(unsigned code);
bool sp_postgres_is_transient(const char *sqlstate);

/* The words of the refusals of a login that have no SQLSTATE: by PgBouncer, or over TLS. */
#define SP_POSTGRES_REFUSALS "authentication failed|no such database|certificate|SSL was required"

typedef struct sp_postgres_type {
    const char *name;
    unsigned oid;
    splitplan_type type;
    uint32_t bits;
    bool is_unsigned;
} sp_postgres_type;

/* PostgreSQL's built-in types, which end in one with no name. pg_type.dat fixes their numbers. */
extern const sp_postgres_type sp_postgres_types[];

/*
 * How one connection stops another's query on MySQL or MariaDB. A connection's number will not do:
 * behind a balancer, or after a restart, it is somebody else's. So each connection holds a lock
 * with a name of its own, and the server is asked to stop the query of whoever holds that.
 */
typedef struct sp_mysql_kill {
    char take_lock[96];  /* the statement that a connection starts with */
    char stop_query[96]; /* the one that stops its query, and does nothing on any other server */
} sp_mysql_kill;

sp_mysql_kill sp_mysql_new_kill(void);

#endif

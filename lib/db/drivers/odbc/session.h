/*
 * The state of an ODBC connection, and the jobs that an escort does on it. A call that was given up
 * may outlive the connection, so everything that it touches is here.
 */
#ifndef SP_DB_DRIVERS_ODBC_SESSION_H
#define SP_DB_DRIVERS_ODBC_SESSION_H

#include "db/drivers/odbc/login.h"
#include "db/drivers/odbc/result.h"

#include <stdatomic.h>

typedef struct sp_odbc_session {
    /* The request. */
    splitplan_login login;
    sp_buffer sql;
    splitplan_status (*task)(struct sp_odbc_session *session, splitplan_error *error);

    /* The answer. */
    splitplan_error outcome;
    splitplan_server server;
    const splitplan_column *columns;
    size_t column_count;
    sp_batcher batcher;

    sp_odbc_link link;
    sp_odbc_result result;
    sp_arena kept;
    sp_arena described;

    /* For stopping a task. They do not change after the login. */
    SQLHSTMT spare;
    sp_odbc_address address;
    const char *kill;
    atomic_bool busy;
    atomic_bool stopping; /* no task starts any more */
    atomic_int holders;
} sp_odbc_session;

/* NULL if memory ran out. */
sp_odbc_session *sp_odbc_session_new(const splitplan_login *login);

/* Tasks. */
splitplan_status sp_odbc_session_open(sp_odbc_session *session, splitplan_error *error);
splitplan_status sp_odbc_session_execute(sp_odbc_session *session, splitplan_error *error);
splitplan_status sp_odbc_session_describe(sp_odbc_session *session, splitplan_error *error);
splitplan_status sp_odbc_session_query(sp_odbc_session *session, splitplan_error *error);
splitplan_status sp_odbc_session_stream(sp_odbc_session *session, splitplan_error *error);
splitplan_status sp_odbc_session_fetch(sp_odbc_session *session, splitplan_error *error);
splitplan_status sp_odbc_session_finish(sp_odbc_session *session, splitplan_error *error);

/* Jobs. */

/* Does the task, and sets the outcome. */
void sp_odbc_session_perform(void *state);

/* On a thread of its own, as one more holder: tries for a while to make the task fail. */
void sp_odbc_session_stop(void *state);

/* The last holder closes the connection. */
void sp_odbc_session_release(void *state);

#endif

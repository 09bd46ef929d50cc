/*
 * Drivers: the transport that moves SQL out and rows back. The SQL itself comes from a dialect,
 * which is chosen by the product that the driver reports.
 *
 * One thread at a time uses a connection, except for `interrupt`. Different connections are used at
 * the same time. A driver reports a failure with splitplan_error_set, and adds the server's codes
 * with splitplan_error_set_codes. The structs that it fills in arrive zeroed.
 *
 * Some calls of the built-in drivers cannot be interrupted: any call to ODBC, a login to MySQL, and
 * a request to stop a query. If such a call outlasts a timeout or a cancel, it is left on a
 * detached thread, which frees what it holds when the call returns. That may be after the library's
 * own function has returned, so do not unload the library with dlclose. A host's own connection is
 * never left in use.
 */
#ifndef SPLITPLAN_DRIVER_H
#define SPLITPLAN_DRIVER_H

#include <splitplan/batch.h>
#include <splitplan/cancel.h>
#include <splitplan/error.h>

SPLITPLAN_BEGIN_DECLS

typedef struct splitplan_login {
    const char *url;
    const char *user;         /* NULL, or it overrides the URL's */
    const char *password;     /* likewise */
    unsigned timeout_seconds; /* how long the server may stay silent; 0 for ever */
    void *handle;             /* NULL, or the host's own open connection, to use and leave open */
    splitplan_cancel *cancel; /* NULL, or a token that also gives up a login */
    SPLITPLAN_RESERVED;
} splitplan_login;

/* Its strings are lent until `disconnect`. */
typedef struct splitplan_server {
    const char *product;  /* as ODBC's SQL_DBMS_NAME spells it */
    const char *version;  /* such as "15.4" */
    bool alters_values;   /* values may differ from the server's text, so dialects convert them */
    bool buffers_results; /* a whole result is held in memory, so queries are kept small */
    bool in_transaction;  /* a host's connection arrived with a transaction open */
    const char *warning;  /* NULL, or something in the set-up that the user should hear of */
    const char *file; /* NULL, or what tells the file that was opened from one that replaces it */
    SPLITPLAN_RESERVED;
} splitplan_server;

typedef struct splitplan_driver {
    size_t size;      /* sizeof(splitplan_driver), so that the table can grow */
    const char *name; /* a registered driver serves the URLs that start with "NAME:" */
    void *context;    /* passed to `connect` */

    splitplan_status (*connect)(void *context, const splitplan_login *login, void **connection,
                                splitplan_server *server, splitplan_error *error);
    void (*disconnect)(void *connection);

    /* Runs one statement and drops any rows. */
    splitplan_status (*execute)(void *connection, const char *sql, splitplan_error *error);

    /* The columns of a SELECT that returns next to no rows, lent until the next call. */
    splitplan_status (*describe)(void *connection, const char *sql,
                                 const splitplan_column **columns, size_t *column_count,
                                 splitplan_error *error);

    /*
     * Starts a statement that returns rows. With `bulk` it is a SELECT of any size; without, it is
     * any statement, with a small result. After success, `finish` follows whatever happens.
     */
    splitplan_status (*query)(void *connection, const char *sql, bool bulk, splitplan_error *error);

    /*
     * The next rows, in the server's own text, lent until the next call. A batch of no rows says
     * that the result is whole: a result that was cut short must be an error.
     */
    splitplan_status (*fetch)(void *connection, splitplan_batch *batch, splitplan_error *error);

    /* Ends the query. If rows were left unread, only `disconnect` need work afterwards. */
    void (*finish)(void *connection);

    /*
     * Optional, and called from another thread: makes the call in progress fail soon, and stops its
     * query on the server. Only `finish` and `disconnect` need work afterwards.
     */
    void (*interrupt)(void *connection);
} splitplan_driver;

SPLITPLAN_END_DECLS

#endif

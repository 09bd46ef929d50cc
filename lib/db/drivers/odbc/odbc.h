/*
 * The parts of the driver that uses unixODBC. Their calls block. Only the narrow API is used:
 * mixing in the wide one makes drivers encode text twice.
 */
#ifndef SP_DB_DRIVERS_ODBC_ODBC_H
#define SP_DB_DRIVERS_ODBC_ODBC_H

#include "base/text.h"
#include "db/drivers/batcher.h"
#include "db/drivers/transport.h"
#include "sql/syntax.h"

#include <sql.h>
#include <sqlext.h>

typedef struct sp_odbc_diagnostic {
    char state[SQL_SQLSTATE_SIZE + 1];
    unsigned code;
    char text[1024];
} sp_odbc_diagnostic;

/* For which columns the reported type and size bound the length of a value. */
typedef enum sp_odbc_trust {
    SP_ODBC_TRUST_FIXED_TYPES,
    SP_ODBC_TRUST_NOTHING,
    SP_ODBC_TRUST_DECLARED_SIZES
} sp_odbc_trust;

typedef enum sp_odbc_stop {
    SP_ODBC_CANCEL,
    SP_ODBC_CANCEL_SPARE, /* SQLCancel also closes its statement, so it gets one that is unused */
    SP_ODBC_KILL          /* MySQL's way, from a second connection */
} sp_odbc_stop;

/* What one ODBC driver needs beyond the standard. Any text but the first may be NULL. */
typedef struct sp_odbc_product {
    const char *names;        /* "a|b": in the name of the driver, its library or its database */
    const char *install_hint; /* how to install it */

    const char *required;         /* settings that override the user's */
    const char *defaults;         /* settings that do not */
    const char *password_special; /* more characters that need braces */
    const char *amended;          /* the name of a setting that `amend` builds on the user's */
    const char *(*amend)(sp_arena *arena, const char *value);
    splitplan_status (*check)(splitplan_error *error); /* before a login */
    const char *setup;

    const sp_syntax *syntax; /* set if the driver would run a second statement */
    bool (*is_transient)(const sp_odbc_diagnostic *record);
    bool (*is_harmless)(const sp_odbc_diagnostic *record); /* in a call that did not fail */
    bool lacks_native_codes; /* the driver makes up numbers, as its server has none */
    sp_odbc_trust trust;
    bool rereads;       /* SQLGetData gives the whole of a bound value that was cut */
    bool needs_cursor;  /* the driver's own streaming is unsafe, so we declare and fetch */
    bool needs_prepare; /* SQLExecDirect crashes if the connection is cut at the wrong byte */
    bool buffers_results;
    const char *streams_since; /* the SQL_DRIVER_VER from which our settings end that buffering */
    bool opens_file;           /* the setting Database names it, in SQLite's way */

    sp_odbc_stop stop;

    /* Two statements whose success, or failure, shows that a transaction is open. */
    const char *probe[2];
    bool probe_passes_inside;
} sp_odbc_product;

/* Finds the product that `name` mentions, or else one that only follows the standard. */
const sp_odbc_product *sp_odbc_product_find(const char *name);

/* How to log in again. */
typedef struct sp_odbc_address {
    const char *connection_string;
    const char *verifying; /* NULL, or one to try first, which shows that the server has TLS */
    const char *excused;   /* "a|b": in the failures of that one after which the other is tried */
} sp_odbc_address;

/* Zero-initialise it. */
typedef struct sp_odbc_connection {
    const sp_odbc_product *product;
    sp_odbc_address address; /* empty if the connection is the host's */
    SQLHENV environment;     /* NULL if the connection is the host's */
    SQLHDBC handle;
    bool is_connected;
    SQLHSTMT statement;
} sp_odbc_connection;

/* login.c */

/* Logs in, or takes the host's connection, and describes the server. The results are in `arena`. */
splitplan_status sp_odbc_open(sp_odbc_connection *odbc, sp_arena *arena,
                              const splitplan_login *login, splitplan_server *server,
                              splitplan_error *error);

/* Logs in with the product and address of another connection. */
splitplan_status sp_odbc_reopen(sp_odbc_connection *odbc, splitplan_error *error);

/* connection.c */

/* Makes one more statement handle. */
splitplan_status sp_odbc_new_statement(sp_odbc_connection *odbc, SQLHSTMT *statement,
                                       splitplan_error *error);

/* Frees the handles, but leaves a host's connection open. */
void sp_odbc_close(sp_odbc_connection *odbc);

/* Starts a statement, after closing the last. */
splitplan_status sp_odbc_start(sp_odbc_connection *odbc, const char *sql, splitplan_error *error);

/* Counts the columns of the open result: 0 for a statement without rows. */
splitplan_status sp_odbc_count_columns(sp_odbc_connection *odbc, size_t *count,
                                       splitplan_error *error);

/* After the last row: waits for the end of the statement, which may still bring an error. */
splitplan_status sp_odbc_conclude(sp_odbc_connection *odbc, splitplan_error *error);

/* Runs a statement, and drops any rows. */
splitplan_status sp_odbc_execute(sp_odbc_connection *odbc, const char *sql, splitplan_error *error);

/* diagnostics.c */

/* Turns the result of a call on the connection's statement into a status. SQL_NO_DATA may pass. */
splitplan_status sp_odbc_check(const sp_odbc_connection *odbc, SQLRETURN result,
                               splitplan_error *error);

/* Likewise, for a call that fills buffers. If `*was_short`, the caller handles the cut value. */
splitplan_status sp_odbc_check_filled(const sp_odbc_connection *odbc, SQLRETURN result,
                                      bool *was_short, splitplan_error *error);

/* Fails with the reason that a handle of this kind has on record. */
splitplan_status sp_odbc_failure(const sp_odbc_connection *odbc, SQLSMALLINT kind, SQLHANDLE handle,
                                 splitplan_error *error);

/* columns.c, for the result that the statement has open. */

splitplan_status sp_odbc_describe(sp_odbc_connection *odbc, sp_arena *arena,
                                  const splitplan_column **columns, size_t *count,
                                  splitplan_error *error);

/* How to fetch a column. No value has more than `*longest` bytes, unless that is 0. */
splitplan_status sp_odbc_shape_of(sp_odbc_connection *odbc, size_t index, SQLSMALLINT *c_type,
                                  size_t *longest, splitplan_error *error);

/* reader.c */

/* Reads a query's rows, through our own cursor where the driver cannot stream safely. */
typedef struct sp_odbc_reader {
    sp_odbc_connection *odbc; /* set it, and zero the rest */
    sp_batcher batcher;
    bool has_cursor;

    /* The open result, which is one page of a cursor. */
    size_t page_rows; /* asked of the cursor, or 0 without one */
    size_t rows_seen;
    size_t bytes_seen;
    sp_arena arena;
    struct sp_odbc_binding *bindings;
    size_t column_count;
    size_t block_rows;
    SQLUSMALLINT *statuses; /* NULL if rows come one at a time */
    SQLULEN fetched;        /* rows in the block */
    size_t next;
    bool ended;
    bool measures; /* values may be huge, so each is measured before it is read */
} sp_odbc_reader;

/* Starts a query. Whatever the outcome, the reader stays in place until sp_odbc_reader_close. */
splitplan_status sp_odbc_reader_open(sp_odbc_reader *reader, const char *sql, bool bulk,
                                     splitplan_error *error);

/* Fills the batcher, which has no rows at the end. */
splitplan_status sp_odbc_reader_next(sp_odbc_reader *reader, splitplan_error *error);

void sp_odbc_reader_close(sp_odbc_reader *reader);

/* ODBC takes an integer attribute in the place of a pointer. */
static inline SQLPOINTER sp_odbc_number(uintptr_t number)
{
    return (SQLPOINTER)number; // NOLINT(performance-no-int-to-ptr)
}

/* ODBC does not change the text that it is given, but does not say so. */
static inline SQLCHAR *sp_odbc_text(const char *text)
{
    return sp_odbc_number((uintptr_t)text);
}

#endif

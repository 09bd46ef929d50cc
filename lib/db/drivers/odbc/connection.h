/*
 * An ODBC connection, with calls that block. Only the narrow API is used: mixing in the wide one
 * makes drivers encode text twice.
 */
#ifndef SP_DB_DRIVERS_ODBC_CONNECTION_H
#define SP_DB_DRIVERS_ODBC_CONNECTION_H

#include "db/drivers/odbc/products.h"

#include <splitplan/driver.h>
#include <sql.h>
#include <sqlext.h>

/* Zero-initialise it. */
typedef struct sp_odbc_connection {
    const sp_odbc_product *product;
    SQLHENV environment; /* NULL if the connection is the host's */
    SQLHDBC handle;
    bool is_connected;
    SQLHSTMT statement;
} sp_odbc_connection;

/* Makes the handles that come before a login. */
splitplan_status sp_odbc_allocate(sp_odbc_connection *odbc, splitplan_error *error);

splitplan_status sp_odbc_connect(sp_odbc_connection *odbc, const char *connection_string,
                                 unsigned seconds, splitplan_error *error);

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

/* The start of the last value in a query's first row; empty if there is none. */
splitplan_status sp_odbc_ask(sp_odbc_connection *odbc, const char *sql, char *answer, size_t size,
                             splitplan_error *error);

/* diagnostics.c */

/* Turns the result of a call on the connection's statement into a status. SQL_NO_DATA may pass. */
splitplan_status sp_odbc_check(const sp_odbc_connection *odbc, SQLRETURN result,
                               splitplan_error *error);

/* Likewise, for a call that fills buffers. The caller answers for a buffer that `*was_short`. */
splitplan_status sp_odbc_check_filled(const sp_odbc_connection *odbc, SQLRETURN result,
                                      bool *was_short, splitplan_error *error);

/* Why a call on the connection failed. */
splitplan_status sp_odbc_connection_failure(const sp_odbc_connection *odbc, splitplan_error *error);

/* columns.c, for the result that the statement has open. */

splitplan_status sp_odbc_describe(sp_odbc_connection *odbc, sp_arena *arena,
                                  const splitplan_column **columns, size_t *count,
                                  splitplan_error *error);

/* How to fetch a column. */
typedef struct sp_odbc_shape {
    bool is_binary;
    size_t longest; /* bytes that no value exceeds, or 0 if there is no such promise */
} sp_odbc_shape;

splitplan_status sp_odbc_shape_of(sp_odbc_connection *odbc, size_t index, sp_odbc_shape *shape,
                                  splitplan_error *error);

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

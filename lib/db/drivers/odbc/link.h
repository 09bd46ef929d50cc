/*
 * An ODBC connection, with calls that block. Only the narrow API is used: mixing in the wide one
 * makes drivers encode text twice.
 */
#ifndef SP_DB_DRIVERS_ODBC_LINK_H
#define SP_DB_DRIVERS_ODBC_LINK_H

#include "db/drivers/odbc/products.h"

#include <splitplan/driver.h>
#include <sql.h>
#include <sqlext.h>

/* Zero-initialise it. */
typedef struct sp_odbc_link {
    const sp_odbc_product *product;
    SQLHENV environment; /* NULL if the connection is the host's */
    SQLHDBC connection;
    bool is_connected;
    SQLHSTMT statement;
} sp_odbc_link;

/* Makes the handles that come before a login. */
splitplan_status sp_odbc_allocate(sp_odbc_link *link, splitplan_error *error);

splitplan_status sp_odbc_connect(sp_odbc_link *link, const char *connection_string,
                                 unsigned seconds, splitplan_error *error);

/* One more statement handle. */
splitplan_status sp_odbc_new_statement(sp_odbc_link *link, SQLHSTMT *statement,
                                       splitplan_error *error);

/* Leaves a host's connection open. */
void sp_odbc_close(sp_odbc_link *link);

/* Starts a statement, after closing the last. */
splitplan_status sp_odbc_start(sp_odbc_link *link, const char *sql, splitplan_error *error);

/* Of the open result; 0 for a statement without rows. */
splitplan_status sp_odbc_count_columns(sp_odbc_link *link, size_t *count, splitplan_error *error);

/* After the last row: waits for the end of the statement, which may still bring an error. */
splitplan_status sp_odbc_conclude(sp_odbc_link *link, splitplan_error *error);

/* Runs a statement, and drops any rows. */
splitplan_status sp_odbc_execute(sp_odbc_link *link, const char *sql, splitplan_error *error);

/* The start of the last value in a query's first row; empty if there is none. */
splitplan_status sp_odbc_ask(sp_odbc_link *link, const char *sql, char *answer, size_t size,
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

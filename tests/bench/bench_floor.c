/*
 * The server's own limit: bare connections, one for each query, that read their rows and drop them.
 *
 *   bench-floor URL QUERY...
 */
#include "support/support.h"

#include <libpq-fe.h>
#include <mysql.h>
#include <pthread.h>
#include <sql.h>
#include <sqlext.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_QUERIES = 64,
    BLOCK_ROWS = 500,
    VALUE_BYTES = 128
};

typedef struct {
    bool (*drain)(void *handle, const char *query);
    void *handle;
    const char *query;
    pthread_t thread;
    bool succeeded;
} drain_thread;

static bool drain_copy(void *handle, const char *query)
{
    PQclear(PQexec(handle, query));
    char *row = NULL;
    while (PQgetCopyData(handle, &row, 0) > 0)
        PQfreemem(row);
    PGresult *result = PQgetResult(handle);
    const bool whole = PQresultStatus(result) == PGRES_COMMAND_OK;
    PQclear(result);
    return whole;
}

static bool drain_mariadb(void *handle, const char *query)
{
    MYSQL_RES *result = mysql_query(handle, query) == 0 ? mysql_use_result(handle) : NULL;
    while (result && mysql_fetch_row(result))
        continue;
    mysql_free_result(result);
    return mysql_errno(handle) == 0;
}

static bool drain_sqlite(void *handle, const char *query)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(handle, query, -1, &statement, NULL);
    while (sqlite3_step(statement) == SQLITE_ROW)
        continue;
    return statement && sqlite3_finalize(statement) == SQLITE_OK;
}

static bool drain_odbc(void *handle, const char *query)
{
    SQLHSTMT statement = NULL;
    SQLSMALLINT columns = 0;
    SQLAllocHandle(SQL_HANDLE_STMT, handle, &statement);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): ODBC passes numbers as pointers. */
    SQLSetStmtAttr(statement, SQL_ATTR_ROW_ARRAY_SIZE, (SQLPOINTER)BLOCK_ROWS, 0);
    SQLExecDirect(statement, (SQLCHAR *)query, SQL_NTS);
    SQLNumResultCols(statement, &columns);

    struct {
        char values[BLOCK_ROWS][VALUE_BYTES];
        SQLLEN sizes[BLOCK_ROWS];
    } *blocks = calloc((size_t)columns + 1, sizeof *blocks);
    for (SQLSMALLINT c = 0; blocks && c < columns; c++)
        SQLBindCol(statement, (SQLUSMALLINT)(c + 1), SQL_C_CHAR, blocks[c].values, VALUE_BYTES,
                   blocks[c].sizes);
    SQLRETURN outcome = SQL_SUCCESS;
    while (SQL_SUCCEEDED(outcome))
        outcome = SQLFetch(statement);
    SQLFreeHandle(SQL_HANDLE_STMT, statement);
    free(blocks);
    return outcome == SQL_NO_DATA;
}

static void *read_all(void *argument)
{
    drain_thread *self = argument;
    self->succeeded = self->drain(self->handle, self->query);
    return NULL;
}

int main(int argc, char **argv)
{
    static drain_thread readers[MOST_QUERIES];
    const int count = argc - 2;
    if (count < 1 || count > MOST_QUERIES)
        return 2;
    const char *url = argv[1];
    for (int i = 0; i < count; i++) {
        drain_thread *one = &readers[i];
        one->handle = test_connection_handle(test_connect(url));
        one->query = argv[i + 2];
        if (strncmp(url, "postgresql:", strlen("postgresql:")) == 0) {
            one->drain = drain_copy;
            one->query = test_format("COPY (%s) TO STDOUT", one->query);
        } else if (strncmp(url, "odbc:", strlen("odbc:")) == 0) {
            one->drain = drain_odbc;
        } else {
            one->drain =
                strncmp(url, "sqlite:", strlen("sqlite:")) == 0 ? drain_sqlite : drain_mariadb;
        }
        pthread_create(&one->thread, NULL, read_all, one);
    }
    bool succeeded = true;
    for (int i = 0; i < count; i++) {
        pthread_join(readers[i].thread, NULL);
        succeeded &= readers[i].succeeded;
    }
    return succeeded ? 0 : 1;
}

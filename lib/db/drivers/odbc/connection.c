#include "db/drivers/odbc/connection.h"

/* psqlODBC leaks the name of the encoding at each login. A leak checker need not hear of it. */
extern void pause_leak_check(void) __asm__("__lsan_disable") __attribute__((weak));
extern void resume_leak_check(void) __asm__("__lsan_enable") __attribute__((weak));

splitplan_status sp_odbc_allocate(sp_odbc_connection *odbc, splitplan_error *error)
{
    if (SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_ENV, SQL_NULL_HANDLE, &odbc->environment)) &&
        SQL_SUCCEEDED(SQLSetEnvAttr(odbc->environment, SQL_ATTR_ODBC_VERSION,
                                    sp_odbc_number(SQL_OV_ODBC3), 0)) &&
        SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_DBC, odbc->environment, &odbc->handle)))
        return SPLITPLAN_OK;
    return sp_out_of_memory(error);
}

splitplan_status sp_odbc_new_statement(sp_odbc_connection *odbc, SQLHSTMT *statement,
                                       splitplan_error *error)
{
    if (SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_STMT, odbc->handle, statement)))
        return SPLITPLAN_OK;
    *statement = NULL;
    return sp_odbc_connection_failure(odbc, error);
}

splitplan_status sp_odbc_connect(sp_odbc_connection *odbc, const char *connection_string,
                                 unsigned seconds, splitplan_error *error)
{
    SQLSetConnectAttr(odbc->handle, SQL_ATTR_LOGIN_TIMEOUT, sp_odbc_number(seconds), 0);
    if (pause_leak_check)
        pause_leak_check();
    odbc->is_connected =
        SQL_SUCCEEDED(SQLDriverConnect(odbc->handle, NULL, sp_odbc_text(connection_string), SQL_NTS,
                                       NULL, 0, NULL, SQL_DRIVER_NOPROMPT));
    if (resume_leak_check)
        resume_leak_check();
    if (!odbc->is_connected)
        return sp_odbc_connection_failure(odbc, error);
    return sp_odbc_new_statement(odbc, &odbc->statement, error);
}

void sp_odbc_close(sp_odbc_connection *odbc)
{
    if (odbc->statement)
        SQLFreeHandle(SQL_HANDLE_STMT, odbc->statement);
    if (!odbc->environment)
        return;
    if (odbc->is_connected && !SQL_SUCCEEDED(SQLDisconnect(odbc->handle))) {
        SQLEndTran(SQL_HANDLE_DBC, odbc->handle, SQL_ROLLBACK);
        SQLDisconnect(odbc->handle);
    }
    if (odbc->handle)
        SQLFreeHandle(SQL_HANDLE_DBC, odbc->handle);
    SQLFreeHandle(SQL_HANDLE_ENV, odbc->environment);
}

splitplan_status sp_odbc_start(sp_odbc_connection *odbc, const char *sql, splitplan_error *error)
{
    SQLHSTMT statement = odbc->statement;
    SQLFreeStmt(statement, SQL_CLOSE);
    if (!odbc->product->needs_prepare)
        return sp_odbc_check(odbc, SQLExecDirect(statement, sp_odbc_text(sql), SQL_NTS), error);
    SP_TRY(sp_odbc_check(odbc, SQLPrepare(statement, sp_odbc_text(sql), SQL_NTS), error));
    return sp_odbc_check(odbc, SQLExecute(statement), error);
}

splitplan_status sp_odbc_count_columns(sp_odbc_connection *odbc, size_t *count,
                                       splitplan_error *error)
{
    SQLSMALLINT reported = 0;
    SP_TRY(sp_odbc_check(odbc, SQLNumResultCols(odbc->statement, &reported), error));
    *count = (size_t)reported;
    return SPLITPLAN_OK;
}

splitplan_status sp_odbc_conclude(sp_odbc_connection *odbc, splitplan_error *error)
{
    SQLUSMALLINT can_ask = SQL_TRUE;
    SQLGetFunctions(odbc->handle, SQL_API_SQLMORERESULTS, &can_ask);
    if (!can_ask)
        return SPLITPLAN_OK;
    for (size_t columns = 0; columns == 0;) {
        const SQLRETURN result = SQLMoreResults(odbc->statement);
        SP_TRY(sp_odbc_check(odbc, result, error));
        if (result == SQL_NO_DATA)
            return SPLITPLAN_OK;
        SP_TRY(sp_odbc_count_columns(odbc, &columns, error));
    }
    return sp_fail(error, SPLITPLAN_ERROR_DATABASE, "the statement gave more than one result");
}

/* A driver that streams may not run a statement at all until its rows are asked for. */
static splitplan_status drain(sp_odbc_connection *odbc, splitplan_error *error)
{
    size_t columns = 0;
    SP_TRY(sp_odbc_count_columns(odbc, &columns, error));
    for (SQLRETURN result = SQL_SUCCESS; columns > 0 && result != SQL_NO_DATA;) {
        result = SQLFetch(odbc->statement);
        SP_TRY(sp_odbc_check(odbc, result, error));
    }
    return sp_odbc_conclude(odbc, error);
}

splitplan_status sp_odbc_execute(sp_odbc_connection *odbc, const char *sql, splitplan_error *error)
{
    SP_TRY(sp_odbc_start(odbc, sql, error));
    const splitplan_status status = drain(odbc, error);
    SQLFreeStmt(odbc->statement, SQL_CLOSE);
    return status;
}

static splitplan_status read_answer(sp_odbc_connection *odbc, char *answer, size_t size,
                                    splitplan_error *error)
{
    size_t last = 0;
    SP_TRY(sp_odbc_count_columns(odbc, &last, error));
    SQLRETURN result = SQLFetch(odbc->statement);
    SP_TRY(sp_odbc_check(odbc, result, error));
    if (result == SQL_NO_DATA)
        return SPLITPLAN_OK;
    SQLLEN length = 0;
    bool was_short = false;
    result =
        SQLGetData(odbc->statement, (SQLUSMALLINT)last, SQL_C_CHAR, answer, (SQLLEN)size, &length);
    return sp_odbc_check_filled(odbc, result, &was_short, error);
}

splitplan_status sp_odbc_ask(sp_odbc_connection *odbc, const char *sql, char *answer, size_t size,
                             splitplan_error *error)
{
    *answer = '\0';
    SP_TRY(sp_odbc_start(odbc, sql, error));
    const splitplan_status status = read_answer(odbc, answer, size, error);
    SQLFreeStmt(odbc->statement, SQL_CLOSE);
    return status;
}

/* Statements on an ODBC connection. */
#include "db/drivers/odbc/odbc.h"

splitplan_status sp_odbc_new_statement(sp_odbc_connection *odbc, SQLHSTMT *statement,
                                       splitplan_error *error)
{
    if (SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_STMT, odbc->handle, statement)))
        return SPLITPLAN_OK;
    *statement = NULL;
    return sp_odbc_failure(odbc, SQL_HANDLE_DBC, odbc->handle, error);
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

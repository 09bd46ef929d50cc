/* The columns of a result: their types, and how long their values can be. */
#include "db/drivers/odbc/odbc.h"

enum {
    /* SQL Server's own types. */
    SQL_SS_TIME2 = -154,
    SQL_SS_TIMESTAMPOFFSET = -155,

    LONGEST_SCALAR = 127,
    LONGEST_FLOAT = 383, /* a driver may round a float to fit, or write 308 zeros */
    LONGEST_TRUSTED_SIZE = 4000,
    BYTES_PER_CHARACTER = 4
};

typedef struct type_entry {
    SQLSMALLINT code;
    splitplan_type type;
    uint32_t bits;
    bool is_sized; /* its size is its precision */
} type_entry;

static const type_entry types[] = {
    {SQL_BIT, SPLITPLAN_TYPE_BOOLEAN, 0, false},
    {SQL_TINYINT, SPLITPLAN_TYPE_INTEGER, 8, false},
    {SQL_SMALLINT, SPLITPLAN_TYPE_INTEGER, 16, false},
    {SQL_INTEGER, SPLITPLAN_TYPE_INTEGER, 32, false},
    {SQL_BIGINT, SPLITPLAN_TYPE_INTEGER, 64, false},
    {SQL_DECIMAL, SPLITPLAN_TYPE_DECIMAL, 0, true},
    {SQL_NUMERIC, SPLITPLAN_TYPE_DECIMAL, 0, true},
    {SQL_REAL, SPLITPLAN_TYPE_FLOAT, 32, false},
    {SQL_FLOAT, SPLITPLAN_TYPE_FLOAT, 64, false},
    {SQL_DOUBLE, SPLITPLAN_TYPE_FLOAT, 64, false},
    {SQL_CHAR, SPLITPLAN_TYPE_TEXT, 0, true},
    {SQL_VARCHAR, SPLITPLAN_TYPE_TEXT, 0, true},
    {SQL_WCHAR, SPLITPLAN_TYPE_TEXT, 0, true},
    {SQL_WVARCHAR, SPLITPLAN_TYPE_TEXT, 0, true},
    {SQL_LONGVARCHAR, SPLITPLAN_TYPE_TEXT, 0, false},
    {SQL_WLONGVARCHAR, SPLITPLAN_TYPE_TEXT, 0, false},
    {SQL_BINARY, SPLITPLAN_TYPE_BINARY, 0, true},
    {SQL_VARBINARY, SPLITPLAN_TYPE_BINARY, 0, true},
    {SQL_LONGVARBINARY, SPLITPLAN_TYPE_BINARY, 0, false},
    {SQL_TYPE_DATE, SPLITPLAN_TYPE_DATE, 0, false},
    {SQL_DATE, SPLITPLAN_TYPE_DATE, 0, false},
    {SQL_TYPE_TIME, SPLITPLAN_TYPE_TIME, 0, false},
    {SQL_TIME, SPLITPLAN_TYPE_TIME, 0, false},
    {SQL_SS_TIME2, SPLITPLAN_TYPE_TIME, 0, false},
    {SQL_TYPE_TIMESTAMP, SPLITPLAN_TYPE_TIMESTAMP, 0, false},
    {SQL_TIMESTAMP, SPLITPLAN_TYPE_TIMESTAMP, 0, false},
    {SQL_SS_TIMESTAMPOFFSET, SPLITPLAN_TYPE_TIMESTAMP_TZ, 0, false},
    {SQL_GUID, SPLITPLAN_TYPE_UUID, 0, false},
};

typedef struct reported {
    char name[1024];
    type_entry entry;
    SQLULEN size;
    SQLSMALLINT digits;
} reported;

static splitplan_status ask(sp_odbc_connection *odbc, size_t index, reported *column,
                            splitplan_error *error)
{
    *column = (reported){0};
    SQLSMALLINT code = 0;
    SQLSMALLINT name_size = 0;
    SQLSMALLINT nullable = 0;
    bool was_short = false;
    const SQLRETURN result = SQLDescribeCol(
        odbc->statement, (SQLUSMALLINT)(index + 1), (SQLCHAR *)column->name, sizeof column->name,
        &name_size, &code, &column->size, &column->digits, &nullable);
    SP_TRY(sp_odbc_check_filled(odbc, result, &was_short, error));
    if (was_short || name_size >= (SQLSMALLINT)sizeof column->name)
        return sp_refuse(error, "the name of column %zu is longer than the limit of %zu bytes",
                         index + 1, sizeof column->name - 1);
    for (size_t i = 0; i < SP_COUNT(types); i++) {
        if (types[i].code == code)
            column->entry = types[i];
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_odbc_describe(sp_odbc_connection *odbc, sp_arena *arena,
                                  const splitplan_column **columns, size_t *count,
                                  splitplan_error *error)
{
    SP_TRY(sp_odbc_count_columns(odbc, count, error));
    splitplan_column *described = sp_arena_array(arena, *count, sizeof *described);
    for (size_t i = 0; described && i < *count; i++) {
        reported found;
        SP_TRY(ask(odbc, i, &found, error));
        const SQLUSMALLINT number = (SQLUSMALLINT)(i + 1);
        char type_name[256] = "";
        SQLSMALLINT size = 0;
        SQLLEN is_unsigned = SQL_FALSE;
        SQLColAttribute(odbc->statement, number, SQL_DESC_TYPE_NAME, type_name, sizeof type_name,
                        &size, NULL);
        if (found.entry.bits > 0 || found.entry.type == SPLITPLAN_TYPE_DECIMAL)
            SQLColAttribute(odbc->statement, number, SQL_DESC_UNSIGNED, NULL, 0, NULL,
                            &is_unsigned);

        described[i] = (splitplan_column){.name = sp_arena_text(arena, found.name),
                                          .native_type = sp_lower_case(arena, type_name),
                                          .type = found.entry.type,
                                          .precision = found.entry.bits,
                                          .scale = found.digits,
                                          .is_unsigned = is_unsigned == SQL_TRUE};
        if (found.entry.is_sized && found.size <= INT32_MAX)
            described[i].precision = (uint32_t)found.size;
    }
    *columns = described;
    return sp_arena_check(arena, error);
}

static size_t longest_value(const reported *column, sp_odbc_trust trust)
{
    const splitplan_type type = column->entry.type;
    if (trust == SP_ODBC_TRUST_NOTHING || type == SPLITPLAN_TYPE_OTHER)
        return 0;
    if (type == SPLITPLAN_TYPE_FLOAT)
        return LONGEST_FLOAT;
    if (type != SPLITPLAN_TYPE_DECIMAL && type != SPLITPLAN_TYPE_TEXT &&
        type != SPLITPLAN_TYPE_BINARY)
        return LONGEST_SCALAR;
    if (trust != SP_ODBC_TRUST_DECLARED_SIZES || !column->entry.is_sized || column->size == 0 ||
        column->size > LONGEST_TRUSTED_SIZE)
        return 0;
    return type == SPLITPLAN_TYPE_DECIMAL ? LONGEST_FLOAT : column->size * BYTES_PER_CHARACTER;
}

splitplan_status sp_odbc_shape_of(sp_odbc_connection *odbc, size_t index, SQLSMALLINT *c_type,
                                  size_t *longest, splitplan_error *error)
{
    reported column;
    SP_TRY(ask(odbc, index, &column, error));
    *c_type = column.entry.type == SPLITPLAN_TYPE_BINARY ? SQL_C_BINARY : SQL_C_CHAR;
    *longest = longest_value(&column, odbc->product->trust);
    return SPLITPLAN_OK;
}

/* Each literal has its key's own type, since SQL Server would otherwise convert the key instead. */
#include "db/dialects/sqlserver/sqlserver.h"

#include <stdio.h>
#include <string.h>

enum {
    DATE_SIZE = 10,
    DATETIME_SIZE = 23 /* that type refuses a longer fraction */
};

/*
 * Under the SQL_ collations varchar and nvarchar sort differently, so a varchar key never meets an
 * N string. No line break is quoted, since one that follows a backslash would vanish.
 */
static void write_text(sp_buffer *sql, const splitplan_column *column, const splitplan_value *value)
{
    const bool is_narrow = sp_has_native_type(column, "char|varchar|text");
    if (is_narrow && sp_is_ascii(value)) {
        sp_write_spliced(sql, value, &(sp_splicing){"", " + ", "CHAR", ' '});
        return;
    }
    sp_buffer_add(sql, is_narrow ? "CAST(" : "");
    sp_write_spliced(sql, value, &(sp_splicing){"N", " + ", "NCHAR", ' '});
    sp_buffer_add(sql, is_narrow ? " AS varchar(8000))" : "");
}

/* NULL for a type whose literals need no cast. */
static const char *cast_name(const splitplan_column *column)
{
    switch (column->type) {
    case SPLITPLAN_TYPE_DATE:
        return "date";
    case SPLITPLAN_TYPE_TIME:
        return "time";
    case SPLITPLAN_TYPE_TIMESTAMP:
        return sp_has_native_type(column, "datetime|smalldatetime") ? "datetime" : "datetime2";
    case SPLITPLAN_TYPE_TIMESTAMP_TZ:
        return "datetimeoffset";
    case SPLITPLAN_TYPE_UUID:
        return "uniqueidentifier";
    default:
        return NULL;
    }
}

/* Only with a T and a time after its date is a datetime read the same in every language. */
static void write_cast(sp_buffer *sql, const splitplan_value *value, const char *type)
{
    char moment[DATETIME_SIZE + 1];
    splitplan_value text = *value;
    if (strcmp(type, "datetime") == 0) {
        (void)snprintf(moment, sizeof moment, "%.*s%s", (int)value->size, value->data,
                       value->size == DATE_SIZE ? " 00:00:00" : "");
        text = (splitplan_value){.data = moment, .size = (uint32_t)strlen(moment)};
    }
    sp_buffer_add(sql, "CAST(");
    const size_t start = sql->size + strlen("'");
    sp_write_string(sql, &text);
    if (!sql->failed && sql->size > start + DATE_SIZE && sql->data[start + DATE_SIZE] == ' ')
        sql->data[start + DATE_SIZE] = 'T';
    sp_buffer_printf(sql, " AS %s)", type);
}

void sp_sqlserver_write_literal(sp_buffer *sql, const sp_key_part *part,
                                const splitplan_value *value)
{
    const splitplan_column *column = &part->column;
    if (sp_type_is_number(column->type) && sp_is_numeral(value))
        sp_write_numeral(sql, column->type, value);
    else if (column->type == SPLITPLAN_TYPE_BOOLEAN)
        sp_buffer_add(sql, value->size > 0 && value->data[0] == 't' ? "1" : "0");
    else if (column->type == SPLITPLAN_TYPE_BINARY)
        sp_write_hex(sql, "0x", value, "");
    else if (cast_name(column))
        write_cast(sql, value, cast_name(column));
    else
        write_text(sql, column, value);
}

/* Closes the space in 13:14:15.25 +05:30. */
static size_t decode_instant(splitplan_value *value, char *scratch)
{
    size_t size = 0;
    for (size_t i = 0; i < value->size; i++) {
        if (value->data[i] != ' ' || i == DATE_SIZE)
            scratch[size++] = value->data[i];
    }
    return sp_decoded(value, scratch, size);
}

/* Style 3 gives 17 digits, and style 121 is ISO's with a space, at the column's own precision. */
sp_column_read sp_sqlserver_read_column(const sp_connection *connection, sp_arena *arena,
                                        const char *expression, splitplan_column *column)
{
    static const char as_iso[] = "CONVERT(varchar(40), @, 121)";
    if (!connection->server.alters_values)
        return (sp_column_read){0};
    switch (column->type) {
    case SPLITPLAN_TYPE_BOOLEAN:
        return (sp_column_read){NULL, {.decode = sp_decode_boolean}};
    case SPLITPLAN_TYPE_DECIMAL:
        return (sp_column_read){NULL, {.decode = sp_decode_decimal}};
    case SPLITPLAN_TYPE_UUID:
        return (sp_column_read){NULL, {.decode = sp_decode_lower_case}};
    case SPLITPLAN_TYPE_FLOAT:
        return (sp_column_read){
            sp_fill(arena, "CONVERT(varchar(40), CAST(@ AS float), 3)", expression),
            {.decode = sp_decode_double}};
    case SPLITPLAN_TYPE_DATE:
    case SPLITPLAN_TYPE_TIME:
    case SPLITPLAN_TYPE_TIMESTAMP:
        return (sp_column_read){sp_fill(arena, as_iso, expression), {.decode = NULL}};
    case SPLITPLAN_TYPE_TIMESTAMP_TZ:
        return (sp_column_read){sp_fill(arena, as_iso, expression), {.decode = decode_instant}};
    default:
        return (sp_column_read){0};
    }
}

/* These arrive as text or bytes, but have no order. */
void sp_sqlserver_adapt_key(const sp_connection *connection, sp_arena *arena, sp_key_part *part)
{
    (void)connection, (void)arena;
    if (sp_has_native_type(&part->column, "text|ntext|image|xml"))
        part->column.type = SPLITPLAN_TYPE_OTHER;
}

/* A sum of plain ints would overflow. */
void sp_sqlserver_write_size(sp_buffer *sql, const char *expression, const splitplan_column *column)
{
    (void)column;
    sp_buffer_printf(sql, "CAST(DATALENGTH(%s) AS bigint)", expression);
}

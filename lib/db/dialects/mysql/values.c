/* Bringing back the values that the server, or its ODBC driver, would print inexactly. */
#include "db/dialects/mysql/mysql.h"

#include "values/number.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_EXACT_POWER = 22 /* of ten, in a double */
};

/* ODBC calls an ENUM or a SET a CHAR. On MariaDB, adding 0 to one gives an integer. */
static splitplan_status find_enums(sp_connection *connection, sp_arena *arena, const char *sql,
                                   splitplan_column *columns, size_t count, splitplan_error *error)
{
    sp_buffer sums = {0};
    for (size_t i = 0; i < count; i++) {
        if (sp_has_native_type(&columns[i], "char"))
            sp_buffer_printf(&sums, "%ssp_c%zu + 0", sums.size > 0 ? ", " : "", i);
    }
    const char *list = sp_arena_take(arena, &sums);
    if (!*list)
        return sp_arena_check(arena, error);

    sp_buffer query = {0};
    splitplan_column *added = NULL;
    size_t added_count = 0;
    bool worked = false; /* Nothing can be added to a UUID, which is a CHAR as well. */
    connection->dialect->write_renamed(&query, list, sql, count);
    SP_TRY(sp_unless_refused(sp_connection_describe_raw(connection, arena,
                                                        sp_arena_take(arena, &query), &added,
                                                        &added_count, error),
                             &worked));
    /* A key is described alone, and must not be cut as text would be. */
    if (!worked && count == 1)
        columns[0] = (splitplan_column){.name = columns[0].name, .native_type = ""};
    for (size_t i = 0, next = 0; worked && i < count && next < added_count; i++) {
        if (sp_has_native_type(&columns[i], "char") && added[next++].type == SPLITPLAN_TYPE_INTEGER)
            columns[i].native_type = "enum";
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_mysql_refine_columns(sp_connection *connection, sp_arena *arena,
                                         const char *sql, splitplan_column *columns, size_t count,
                                         splitplan_error *error)
{
    if (connection->server.alters_values)
        SP_TRY(find_enums(connection, arena, sql, columns, count, error));
    return sp_mysql_note_character_sets(connection, arena, sql, columns, count, error);
}

static size_t decode_zerofill(splitplan_value *value,
                              char *scratch) // NOLINT(*-non-const-parameter)
{
    (void)scratch;
    while (value->size > 1 && value->data[0] == '0' && value->data[1] >= '0' &&
           value->data[1] <= '9')
        sp_value_skip(value, 1);
    return 0;
}

/* Shortens a float's 0.10000000149011612 to 0.1, many times faster than sp_format_float. */
static size_t decode_float(splitplan_value *value, char *scratch)
{
    double exact = 0;
    if (!sp_parse_double(value->data, value->size, &exact) || !isnormal(exact))
        return 0;
    const int magnitude = (int)floor(log10(fabs(exact))) + 1;
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        const int places = digits - magnitude;
        if (abs(places) > LARGEST_EXACT_POWER)
            break;
        const double scale = pow(10, abs(places));
        const double rounded =
            places < 0 ? round(exact / scale) * scale : round(exact * scale) / scale;
        if (!islessgreater((double)(float)rounded, exact))
            return sp_decoded(value, scratch, sp_format_double(rounded, scratch));
    }
    return 0;
}

static sp_column_read read_bits(sp_arena *arena, const char *expression, splitplan_column *column)
{
    const bool is_flag = column->precision <= 1;
    column->type = is_flag ? SPLITPLAN_TYPE_BOOLEAN : SPLITPLAN_TYPE_INTEGER;
    column->precision = is_flag ? 1 : column->precision;
    column->is_unsigned = !is_flag;
    return (sp_column_read){sp_fill(arena, "CAST(@ AS UNSIGNED)", expression),
                            {.decode = is_flag ? sp_decode_boolean : NULL}};
}

sp_column_read sp_mysql_read_column(const sp_connection *connection, sp_arena *arena,
                                    const char *expression, splitplan_column *column)
{
    const char *character_set = sp_mysql_take_character_set(arena, column);
    if (character_set)
        return sp_mysql_read_text(arena, expression, character_set);
    if (sp_type_has_date(column->type))
        return sp_mysql_read_date(connection, arena, expression, column);
    if (sp_has_native_type(column, "bit"))
        return read_bits(arena, expression, column);

    /* The server prints a FLOAT to six digits. */
    const bool is_float = sp_has_native_type(column, "float|float zerofill");
    if (is_float || sp_has_native_type(column, SP_MYSQL_WIDENED_FLOAT))
        return (sp_column_read){sp_fill(arena, "(@ * 1e0)", expression),
                                {.decode = is_float ? decode_float : NULL}};

    /* ODBC does not say which columns are ZEROFILL, but no signed integer is. */
    const bool may_be_filled = connection->server.alters_values
                                   ? column->is_unsigned || column->type != SPLITPLAN_TYPE_INTEGER
                                   : strstr(column->native_type, "zerofill") != NULL;
    const bool strips =
        sp_type_is_number(column->type) && (may_be_filled || sp_has_native_type(column, "year"));
    return (sp_column_read){NULL, {.decode = strips ? decode_zerofill : NULL}};
}

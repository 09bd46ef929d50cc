/*
 * Literals are the server's own text, quoted and left untyped, so that each takes the type and the
 * collation of the key that it meets.
 */
#include "db/dialects/postgres/postgres.h"

#include "db/drivers/transport.h"
#include "values/number.h"

#include <limits.h>
#include <string.h>

enum {
    ODBC_DEFAULT_PRECISION = 28, /* what psqlODBC reports for a numeric of any size */
    SCALE_RANGE = 2048           /* it also reads a negative scale's 11 bits as unsigned */
};

static bool needs_escape(char c)
{
    return (unsigned char)c < ' ' || c == '\\' || c == '\x7f';
}

/*
 * An E string means the same whatever standard_conforming_strings is. Its backslashes are written
 * in hex, which stays harmless even in an encoding whose characters can swallow one.
 */
static void write_string(sp_buffer *sql, const splitplan_value *value)
{
    size_t plain = 0;
    while (plain < value->size && !needs_escape(value->data[plain]))
        plain++;
    sp_buffer_add(sql, plain < value->size ? "E'" : "'");
    for (size_t i = 0; i < value->size; i++) {
        const char c = value->data[i];
        if (needs_escape(c))
            sp_buffer_printf(sql, "\\x%02x", (unsigned)c);
        else if (c == '\'')
            sp_buffer_add(sql, "''");
        else
            sp_buffer_add_char(sql, c);
    }
    sp_buffer_add_char(sql, '\'');
}

void sp_postgres_write_literal(sp_buffer *sql, const sp_key_part *part,
                               const splitplan_value *value)
{
    const splitplan_type type = part->column.type;
    /* A bare 0.1 is not the real 0.1, so floats are quoted. */
    if ((type == SPLITPLAN_TYPE_INTEGER || type == SPLITPLAN_TYPE_DECIMAL) && sp_is_numeral(value))
        sp_buffer_append(sql, value->data, value->size);
    else if (type == SPLITPLAN_TYPE_BINARY)
        sp_write_hex(sql, "decode('", value, "', 'hex')");
    else
        write_string(sql, value);

    /* All composite types share their operators, which cannot tell a literal its type. */
    const bool may_be_row = type == SPLITPLAN_TYPE_OTHER && !part->is_address && value->size > 0 &&
                            value->data[0] == '(';
    if (may_be_row && *part->column.native_type) {
        sp_buffer_add(sql, "::");
        const char *name = part->column.native_type;
        sp_buffer_add_quoted(sql, '"', '"', name, strlen(name));
    }
}

/* IS NULL is also true of a row of NULLs, which compares like any other row. */
void sp_postgres_write_is_null(sp_buffer *sql, const sp_key_part *part)
{
    sp_buffer_printf(sql, "%s %s", part->expression,
                     part->column.type == SPLITPLAN_TYPE_OTHER ? "IS NOT DISTINCT FROM NULL"
                                                               : "IS NULL");
}

static void write_element(sp_buffer *array, splitplan_type type, const splitplan_value *value)
{
    if (type == SPLITPLAN_TYPE_BINARY) {
        sp_write_hex(array, "\"\\\\x", value, "\"");
        return;
    }
    sp_buffer_add_char(array, '"');
    for (size_t i = 0; i < value->size; i++) {
        if (value->data[i] == '"' || value->data[i] == '\\')
            sp_buffer_add_char(array, '\\');
        sp_buffer_add_char(array, value->data[i]);
    }
    sp_buffer_add_char(array, '"');
}

/*
 * Among the other types are arrays, which have no array type. The server steps through an array of
 * timetz without aligning its elements, and gives wrong answers.
 */
bool sp_postgres_write_bucket(sp_buffer *sql, const sp_key_part *part, const splitplan_bound *cuts,
                              size_t cut_count)
{
    const splitplan_type type = part->column.type;
    if (type == SPLITPLAN_TYPE_OTHER || type == SPLITPLAN_TYPE_TIME_TZ)
        return false;

    sp_buffer array = {0};
    sp_buffer_add_char(&array, '{');
    for (size_t i = 0; i < cut_count; i++) {
        if (i > 0)
            sp_buffer_add_char(&array, ',');
        write_element(&array, type, cuts[i].values);
    }
    sp_buffer_add_char(&array, '}');

    sp_buffer_printf(sql, "pg_catalog.width_bucket(%s, ", part->expression);
    write_string(sql, &(splitplan_value){.data = array.data, .size = (uint32_t)array.size});
    sp_buffer_add_char(sql, ')');
    sql->failed |= array.failed;
    sp_buffer_free(&array);
    return true;
}

static void set_type(splitplan_column *column, const char *name)
{
    const splitplan_column reported = *column;
    *column = (splitplan_column){.name = reported.name, .native_type = name};
    const sp_postgres_type *known = sp_postgres_types;
    while (known->name && !sp_has_native_type(column, known->name))
        known++;
    column->type = known->type;
    column->is_unsigned = known->is_unsigned;
    const bool is_unlimited =
        sp_has_native_type(column, "text|name|bytea") ||
        (column->type == SPLITPLAN_TYPE_DECIMAL && reported.precision == ODBC_DEFAULT_PRECISION);
    if (column->type == reported.type && !is_unlimited) {
        column->precision = reported.precision;
        column->scale = reported.scale - (reported.scale >= SCALE_RANGE / 2 ? SCALE_RANGE : 0);
    }
}

/*
 * ODBC calls most types text. COALESCE turns a domain into its base type. OFFSET keeps the query
 * apart from the join, in which version 18 would lock every partition though no row is wanted.
 */
splitplan_status sp_postgres_refine_columns(sp_connection *connection, sp_arena *arena,
                                            const char *sql, splitplan_column *columns,
                                            size_t count, splitplan_error *error)
{
    if (!connection->server.alters_values)
        return SPLITPLAN_OK;

    sp_buffer query = {0};
    sp_buffer_add(&query, "SELECT t.typname FROM (SELECT ARRAY[");
    for (size_t i = 0; i < count; i++)
        sp_buffer_printf(&query, "%spg_catalog.pg_typeof(COALESCE(sp_c%zu, NULL))",
                         i > 0 ? ", " : "", i);
    sp_buffer_printf(&query,
                     "] AS ids FROM (SELECT 1) sp_one"
                     " LEFT JOIN (SELECT * FROM (%s\n) sp_query OFFSET 0) sp_source ",
                     sql);
    sp_write_column_names(&query, count);
    sp_buffer_add(&query, " ON false) found, pg_catalog.unnest(ids) WITH ORDINALITY c (id, place)"
                          " JOIN pg_catalog.pg_type t ON t.oid = c.id ORDER BY place");

    sp_rows names;
    SP_TRY(sp_connection_rows(connection, arena, sp_arena_take(arena, &query), &names, error));
    for (size_t i = 0; i < count; i++)
        set_type(&columns[i], sp_rows_string(&names, i, 0));
    return SPLITPLAN_OK;
}

/* Line breaks and padding have no place among the digits, and are passed over. */
static size_t decode_base64(const splitplan_value *value, char *bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    unsigned char places[UCHAR_MAX + 1] = {0}; /* from 1 */
    for (size_t i = 0; digits[i]; i++)
        places[(unsigned char)digits[i]] = (unsigned char)(i + 1);

    size_t size = 0;
    unsigned bits = 0;
    unsigned bit_count = 0;
    for (size_t i = 0; i < value->size; i++) {
        const unsigned place = places[(unsigned char)value->data[i]];
        if (place == 0)
            continue;
        bits = (bits & 0xFF) << 6 | (place - 1);
        bit_count += 6;
        if (bit_count >= CHAR_BIT) {
            bit_count -= CHAR_BIT;
            bytes[size++] = (char)(bits >> bit_count);
        }
    }
    return size;
}

static size_t decode_bytea(splitplan_value *value, char *scratch)
{
    const bool is_base64 = value->size > 0 && value->data[0] == 'b';
    sp_value_skip(value, value->size > 0);
    if (is_base64)
        return sp_decoded(value, scratch, decode_base64(value, scratch));
    (void)sp_decode_hex(value->data, value->size, scratch);
    return sp_decoded(value, scratch, value->size / 2);
}

/* Hex is faster, but the client holds two copies of the text. Past 1 MiB, base64 saves a third. */
#define ENCODED_BYTEA                                                                         \
    "CASE WHEN pg_catalog.octet_length(@) <= 1048576 THEN 'x' || pg_catalog.encode(@, 'hex')" \
    " ELSE 'b' || pg_catalog.encode(@, 'base64') END"

/* Nine digits are too far from the middle between two floats for a double to round them wrongly. */
static size_t decode_float(splitplan_value *value, char *scratch)
{
    double number = 0;
    if (!sp_parse_double(value->data, value->size, &number))
        return 0;
    return sp_decoded(value, scratch, sp_format_float((float)number, scratch));
}

/*
 * concat() calls the type's output function, as COPY does; a cast to text would not for booleans
 * and addresses. IS NULL would also be true of a row of NULLs.
 */
sp_column_read sp_postgres_read_column(const sp_connection *connection, sp_arena *arena,
                                       const char *expression, splitplan_column *column)
{
    if (column->type == SPLITPLAN_TYPE_BINARY)
        return (sp_column_read){sp_fill(arena, ENCODED_BYTEA, expression),
                                {.decode = decode_bytea, .works_in_place = true}};
    sp_column_read read = {.expression =
                               sp_postgres_restyled(connection, arena, expression, column)};
    const bool arrives_whole = sp_type_is_number(column->type) ||
                               column->type == SPLITPLAN_TYPE_TEXT ||
                               !connection->server.alters_values;
    if (!arrives_whole && !read.expression)
        read.expression = sp_fill(
            arena, "CASE WHEN @ IS DISTINCT FROM NULL THEN pg_catalog.concat(@) END", expression);
    if (column->type == SPLITPLAN_TYPE_FLOAT && connection->version < SP_POSTGRES_SHORTEST_FLOATS)
        read.decoder.decode =
            sp_has_native_type(column, "float4") ? decode_float : sp_decode_double;
    return read;
}

/* Neither function fetches a value that is stored out of line. */
const char *sp_postgres_size_pattern(const splitplan_column *column)
{
    const bool is_string = sp_has_native_type(column, "text|varchar|bpchar|bytea");
    return is_string ? "pg_catalog.octet_length(@)" : "pg_catalog.pg_column_size(@)";
}

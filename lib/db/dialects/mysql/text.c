/*
 * Text in a character set that does not always convert. The server puts a question mark, without a
 * warning, for bytes that have no Unicode form, and gives one form to some pairs of characters.
 */
#include "db/dialects/mysql/mysql.h"

#include <string.h>

#define NOTE " character set "

/* Three noncharacters, which are sent in place of a value that does not convert. */
#define SENTINEL "\xf4\x8f\xbf\xbf\xef\xbf\xbe\xf4\x8f\xbf\xbe"

static bool is_text(const splitplan_column *column)
{
    return column->type == SPLITPLAN_TYPE_TEXT || column->type == SPLITPLAN_TYPE_JSON ||
           sp_has_native_type(column, "enum|set");
}

static const char *list_character_sets(const sp_connection *connection, sp_arena *arena,
                                       const splitplan_column *columns, size_t count, bool by_name)
{
    sp_buffer list = {0};
    for (size_t i = 0; i < count; i++) {
        if (!is_text(&columns[i]))
            continue;
        sp_buffer_add(&list, list.size > 0 ? ", CHARSET(MAX(" : "CHARSET(MAX(");
        if (by_name)
            connection->dialect->write_name(&list, columns[i].name);
        else
            sp_buffer_printf(&list, "sp_c%zu", i);
        sp_buffer_add(&list, "))");
    }
    return sp_arena_take(arena, &list);
}

/*
 * An aggregate of no rows makes one row and reads nothing, whereas for an outer join MariaDB scans
 * the table. The columns' own names are tried first, since renaming takes an old server a temporary
 * table, which not every row fits.
 */
static splitplan_status ask_character_sets(sp_connection *connection, sp_arena *arena,
                                           const char *sql, const splitplan_column *columns,
                                           size_t count, sp_rows *found, splitplan_error *error)
{
    const char *list = list_character_sets(connection, arena, columns, count, true);
    if (!*list)
        return sp_arena_check(arena, error);
    SP_TRY(sp_try_fetch_rows(connection, arena, found, error,
                             "SELECT %s FROM (%s) sp_named WHERE 1=0", list, sql));
    if (found->row_count > 0)
        return SPLITPLAN_OK;

    sp_buffer query = {0};
    connection->dialect->write_renamed(
        &query, list_character_sets(connection, arena, columns, count, false), sql, count);
    return sp_fetch_rows(connection, arena, found, error, "%s WHERE 1=0",
                         sp_arena_take(arena, &query));
}

splitplan_status sp_mysql_note_character_sets(sp_connection *connection, sp_arena *arena,
                                              const char *sql, splitplan_column *columns,
                                              size_t count, splitplan_error *error)
{
    sp_rows found = {0};
    SP_TRY(ask_character_sets(connection, arena, sql, columns, count, &found, error));
    for (size_t i = 0, next = 0; i < count; i++) {
        if (!is_text(&columns[i]))
            continue;
        const char *name = sp_rows_string(&found, 0, next++);
        if (!*name || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789")])
            return sp_fail(error, SPLITPLAN_ERROR_DATABASE,
                           "the server does not name the character set of column \"%s\"",
                           columns[i].name);
        /* The server's latin1 has a character for each of the 256 bytes. */
        if (!sp_is_one_of(name, "utf8mb4|utf8mb3|utf8|utf16|utf16le|latin1|binary"))
            columns[i].native_type =
                sp_arena_printf(arena, "%s" NOTE "%s", columns[i].native_type, name);
    }
    return sp_arena_check(arena, error);
}

const char *sp_mysql_take_character_set(sp_arena *arena, splitplan_column *column)
{
    const char *note = strstr(column->native_type, NOTE);
    if (!note)
        return NULL;
    column->native_type =
        sp_arena_printf(arena, "%.*s", (int)(note - column->native_type), column->native_type);
    return note + strlen(NOTE);
}

static size_t refuse_high_bytes(splitplan_value *value,
                                char *scratch) // NOLINT(*-non-const-parameter)
{
    (void)scratch;
    return sp_is_ascii(value) ? 0 : SP_DECODE_REFUSED;
}

static size_t refuse_sentinel(splitplan_value *value,
                              char *scratch) // NOLINT(*-non-const-parameter)
{
    (void)scratch;
    return sp_slice_equal(sp_value_text(value), sp_slice_of(SENTINEL)) ? SP_DECODE_REFUSED : 0;
}

/* The server sends a value only if it comes back the same from UTF-16, which has no surrogates. */
static const char *round_trip(sp_arena *arena, const char *character_set)
{
    const splitplan_value sentinel = {.data = SENTINEL, .size = sizeof SENTINEL - 1};
    sp_buffer pattern = {0};
    sp_buffer_printf(&pattern,
                     "IF(CONVERT(CONVERT(CONVERT(@ USING utf16) USING %s) USING binary)"
                     " <=> CONVERT(@ USING binary), CONVERT(@ USING utf8mb4), ",
                     character_set);
    sp_write_hex(&pattern, "_utf8mb4 X'", &sentinel, "')");
    return sp_arena_take(arena, &pattern);
}

/* ASCII is common enough to deserve a cheaper way: its bytes come as they are, and are checked. */
sp_column_read sp_mysql_read_text(sp_arena *arena, const char *expression,
                                  const char *character_set)
{
    const bool is_ascii = strcmp(character_set, "ascii") == 0;
    const char *pattern = is_ascii ? "CONVERT(CONVERT(@ USING binary) USING latin1)"
                                   : round_trip(arena, character_set);
    return (sp_column_read){
        sp_fill(arena, pattern, expression),
        {.decode = is_ascii ? refuse_high_bytes : refuse_sentinel,
         .refusal = "holds bytes that do not convert exactly from its character set to Unicode",
         .hint = "to copy its bytes, use CONVERT(column USING binary) in its place, in a --query "
                 "or in --split-by"}};
}

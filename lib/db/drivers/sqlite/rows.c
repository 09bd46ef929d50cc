/* The columns and rows of a prepared statement. */
#include "db/drivers/sqlite/sqlite.h"

#include "base/text.h"
#include "values/number.h"

#include <string.h>

const splitplan_column *sp_sqlite_columns(sqlite3_stmt *statement, sp_arena *arena)
{
    const int count = sqlite3_column_count(statement);
    splitplan_column *columns = sp_arena_array(arena, (size_t)count, sizeof *columns);
    for (int i = 0; columns && i < count; i++) {
        const char *declared = sqlite3_column_decltype(statement, i);
        columns[i].name = sp_arena_text(arena, sqlite3_column_name(statement, i));
        columns[i].native_type = sp_lower_case(arena, declared ? declared : "");
        columns[i].is_dynamic = true;
        if (!columns[i].name)
            return NULL;
    }
    return arena->failed ? NULL : columns;
}

static inline bool add_number(sqlite3_value *number, int class, size_t column, sp_batcher *batcher,
                              splitplan_value *value)
{
    char *text = sp_batcher_room(batcher, SP_DOUBLE_TEXT_SIZE, column);
    if (!text)
        return false;
    const bool whole = class == SQLITE_INTEGER;
    const size_t size = whole ? sp_format_integer(sqlite3_value_int64(number), text)
                              : sp_format_with_point(sqlite3_value_double(number), text);
    batcher->size += size;
    *value = (splitplan_value){text, (uint32_t)size,
                               whole ? SPLITPLAN_TYPE_INTEGER : SPLITPLAN_TYPE_FLOAT};
    return true;
}

static inline bool add_bytes(sqlite3_value *string, int class, bool is_utf8, size_t column,
                             sp_batcher *batcher, splitplan_value *value)
{
    /* Asking for a blob spares the library from terminating the text. */
    const bool as_stored = is_utf8 || class == SQLITE_BLOB;
    const void *data = as_stored ? sqlite3_value_blob(string) : sqlite3_value_text(string);
    const size_t size = (size_t)sqlite3_value_bytes(string);
    char *copy = sp_batcher_room(batcher, size, column);
    if (!copy || (!data && (size > 0 || !as_stored)))
        return false;
    if (data)
        memcpy(copy, data, size);
    batcher->size += size;
    *value = (splitplan_value){copy, (uint32_t)size,
                               class == SQLITE_BLOB ? SPLITPLAN_TYPE_BINARY : SPLITPLAN_TYPE_TEXT};
    return true;
}

/* One sqlite3_column_value and then sqlite3_value_* calls skip most of the checks on each value. */
bool sp_sqlite_add_row(sqlite3_stmt *statement, bool is_utf8, sp_batcher *batcher)
{
    splitplan_value *row = sp_batcher_row(batcher);
    const size_t count = batcher->column_count;
    for (size_t c = 0; c < count; c++) {
        sqlite3_value *value = sqlite3_column_value(statement, (int)c);
        const int class = sqlite3_value_type(value);
        if (class == SQLITE_NULL)
            row[c] = (splitplan_value){0};
        else if (!(class == SQLITE_INTEGER || class == SQLITE_FLOAT
                       ? add_number(value, class, c, batcher, &row[c])
                       : add_bytes(value, class, is_utf8, c, batcher, &row[c])))
            return false;
    }
    batcher->row_count++;
    return true;
}

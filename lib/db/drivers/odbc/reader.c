/*
 * A value that is cut short within a block of rows cannot be had again: drivers answer SQLSetPos
 * with nothing, or with another row. So rows come in blocks only if every column has a length that
 * can be believed. Otherwise they come one at a time, still into bound buffers where the driver
 * allows, and SQLGetData fetches what does not fit.
 *
 * The indicators tell that a value was cut, in cases that return codes and row statuses miss. A
 * warning of truncation that no indicator accounts for is believed too.
 */
#include "db/drivers/odbc/odbc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CURSOR "splitplan_rows"

enum {
    BLOCK_BYTES = 512 * 1024,
    MOST_BLOCK_ROWS = 1024,
    FIRST_WIDTH = 384,
    WIDEST_BINDING = 8 * 1024,
    HUGE_VALUE = 1024 * 1024,
    FIRST_PIECE = 4096,
    LONGEST_CHARACTER = 4,
    SHORT_VALUE = 32, /* copied whole, which is quicker than by its length */

    /* The driver holds a whole page, so its size follows the rows, from a careful start. */
    PAGE_BYTES = 2 * 1024 * 1024,
    BYTES_PER_VALUE = 48, /* what the driver spends beside the text */
    FIRST_PAGE_ROWS = 1,
    PAGE_GROWTH = 16,
    MOST_PAGE_ROWS = 10000
};

typedef struct sp_odbc_binding {
    SQLSMALLINT c_type;
    size_t width; /* of a value, with a byte for the driver's terminator; 0 if it is not bound */
    char *values;
    SQLLEN *lengths;
} binding;

static splitplan_status attach(const sp_odbc_reader *reader, size_t column, splitplan_error *error)
{
    const binding *self = &reader->bindings[column];
    return sp_odbc_check(reader->odbc,
                         SQLBindCol(reader->odbc->statement, (SQLUSMALLINT)(column + 1),
                                    self->c_type, self->values, (SQLLEN)self->width, self->lengths),
                         error);
}

static splitplan_status bind(sp_odbc_reader *reader, size_t column, splitplan_error *error)
{
    binding *self = &reader->bindings[column];
    self->values =
        sp_arena_array(&reader->arena, reader->block_rows * self->width + SHORT_VALUE, 1);
    self->lengths = sp_arena_array(&reader->arena, reader->block_rows, sizeof *self->lengths);
    SP_TRY(sp_arena_check(&reader->arena, error));
    return attach(reader, column, error);
}

/* The standard allows SQLGetData only past the last bound column. */
static splitplan_status lay_out(sp_odbc_reader *reader, splitplan_error *error)
{
    bool all_bounded = true;
    size_t row_width = 0;
    for (size_t c = 0; c < reader->column_count; c++) {
        binding *self = &reader->bindings[c];
        size_t longest = 0;
        SP_TRY(sp_odbc_shape_of(reader->odbc, c, &self->c_type, &longest, error));
        all_bounded &= longest > 0;
        if (all_bounded || (reader->odbc->product->rereads && !reader->measures))
            self->width = longest > 0 ? longest + 1 : FIRST_WIDTH;
        row_width += self->width;
    }
    const size_t rows = all_bounded ? 1 + BLOCK_BYTES / (row_width + 1) : 1;
    reader->block_rows = rows < MOST_BLOCK_ROWS ? rows : MOST_BLOCK_ROWS;
    return SPLITPLAN_OK;
}

/* Has rows fetched in the reader's blocks or, if that is NULL, one at a time. */
static SQLRETURN set_block(sp_odbc_connection *odbc, sp_odbc_reader *reader)
{
    SQLHSTMT statement = odbc->statement;
    SQLRETURN result =
        SQLSetStmtAttr(statement, SQL_ATTR_ROWS_FETCHED_PTR, reader ? &reader->fetched : NULL, 0);
    if (SQL_SUCCEEDED(result))
        result =
            SQLSetStmtAttr(statement, SQL_ATTR_ROW_STATUS_PTR, reader ? reader->statuses : NULL, 0);
    if (SQL_SUCCEEDED(result))
        result = SQLSetStmtAttr(statement, SQL_ATTR_ROW_ARRAY_SIZE,
                                sp_odbc_number(reader ? reader->block_rows : 1), 0);
    return result;
}

/* Binds the columns of the result that the statement has open. */
static splitplan_status bind_columns(sp_odbc_reader *reader, splitplan_error *error)
{
    SP_TRY(sp_odbc_count_columns(reader->odbc, &reader->column_count, error));
    reader->ended = reader->column_count == 0;
    if (reader->ended)
        return sp_odbc_conclude(reader->odbc, error);
    reader->bindings = sp_arena_array(&reader->arena, reader->column_count, sizeof(binding));
    SP_TRY(sp_arena_check(&reader->arena, error));

    SP_TRY(lay_out(reader, error));
    if (reader->block_rows > 1) {
        reader->statuses = sp_arena_array(&reader->arena, reader->block_rows, sizeof(SQLUSMALLINT));
        SP_TRY(sp_arena_check(&reader->arena, error));
        SP_TRY(sp_odbc_check(reader->odbc, set_block(reader->odbc, reader), error));
    }
    for (size_t c = 0; c < reader->column_count && reader->bindings[c].width > 0; c++)
        SP_TRY(bind(reader, c, error));
    return SPLITPLAN_OK;
}

static splitplan_status cut_short(size_t column, splitplan_error *error)
{
    return sp_fail(error, SPLITPLAN_ERROR_VALUE, "the ODBC driver cut short a value in column %zu",
                   column + 1);
}

/* A driver that converts text may end a piece early, so as not to split a character. */
static size_t terminated_size(const char *piece, size_t room)
{
    const size_t sure = room > LONGEST_CHARACTER ? room - LONGEST_CHARACTER + 1 : 0;
    return sure + strnlen(piece + sure, room - sure);
}

/* What one call of SQLGetData gave. */
typedef struct piece {
    size_t size;
    SQLLEN rest; /* the bytes still to come, SQL_NO_TOTAL, or SQL_NULL_DATA for a NULL */
} piece;

/* `room` holds `wanted` bytes and, for text, a terminator. */
static splitplan_status get_piece(sp_odbc_connection *odbc, size_t column, SQLSMALLINT c_type,
                                  char *room, size_t wanted, bool may_be_over, piece *got,
                                  splitplan_error *error)
{
    const bool is_text = c_type == SQL_C_CHAR;
    const bool converts = is_text && !odbc->product->rereads;
    SQLLEN left = 0;
    bool was_short = false;
    const SQLRETURN result = SQLGetData(odbc->statement, (SQLUSMALLINT)(column + 1), c_type, room,
                                        (SQLLEN)(wanted + is_text), &left);
    SP_TRY(sp_odbc_check_filled(odbc, result, &was_short, error));
    *got = (piece){.rest = left == SQL_NULL_DATA ? SQL_NULL_DATA : 0};
    if (result == SQL_NO_DATA)
        return may_be_over ? SPLITPLAN_OK : cut_short(column, error);
    if (left == SQL_NULL_DATA)
        return SPLITPLAN_OK;

    const bool fits = left >= 0 && (size_t)left <= wanted;
    if (fits && !was_short) {
        got->size = (size_t)left;
        /* A driver that counts characters in place of bytes has its terminator further on. */
        return converts && left > 0 && room[left] ? cut_short(column, error) : SPLITPLAN_OK;
    }
    /* A length that fits contradicts the warning, so only the piece itself can tell. */
    if (fits && !converts)
        return cut_short(column, error);
    if (fits)
        got->size = strnlen(room, wanted);
    else
        got->size = converts ? terminated_size(room, wanted) : wanted;
    got->rest = left < 0 || fits ? SQL_NO_TOTAL : left - (SQLLEN)got->size;
    return SPLITPLAN_OK;
}

/* Reads a whole value into the batch, in as few pieces as the driver's estimates allow. */
static splitplan_status get_whole(sp_odbc_reader *reader, size_t column, SQLLEN expected,
                                  splitplan_error *error)
{
    sp_batcher *batcher = &reader->batcher;
    const size_t start = batcher->size;
    piece got = {.rest = expected};
    bool may_be_over = false;
    do {
        const size_t so_far = batcher->size - start;
        const size_t wanted = got.rest > 0 ? (size_t)got.rest : so_far / 2 + FIRST_PIECE;
        if (so_far + wanted > INT32_MAX)
            return sp_fail(error, SPLITPLAN_ERROR_VALUE,
                           "a value in column %zu is longer than the limit of 2 GB", column + 1);
        char *room = sp_batcher_room(batcher, wanted + 1, column);
        if (!room)
            return sp_out_of_memory(error);
        SP_TRY(get_piece(reader->odbc, column, reader->bindings[column].c_type, room, wanted,
                         may_be_over, &got, error));
        batcher->size += got.size;
        /* A driver that did not know the total may find that a full piece was all of it. */
        may_be_over = got.rest == SQL_NO_TOTAL && got.size + LONGEST_CHARACTER > wanted;
    } while (got.rest != 0 && got.rest != SQL_NULL_DATA);

    sp_batcher_row(batcher)[column] =
        (splitplan_value){.data = got.rest == SQL_NULL_DATA ? NULL : batcher->bytes + start,
                          .size = (uint32_t)(batcher->size - start)};
    return SPLITPLAN_OK;
}

/* Asks for the length first, as psqlODBC copies a whole value if the buffer is too small. */
static splitplan_status get_measured(sp_odbc_reader *reader, size_t column, splitplan_error *error)
{
    char none = 0;
    SQLLEN length = 0;
    bool was_short = false;
    const SQLRETURN result = SQLGetData(reader->odbc->statement, (SQLUSMALLINT)(column + 1),
                                        reader->bindings[column].c_type, &none, 0, &length);
    SP_TRY(sp_odbc_check_filled(reader->odbc, result, &was_short, error));
    if (length != 0 && length != SQL_NULL_DATA)
        return get_whole(reader, column, length, error);
    const char *empty = length == 0 ? reader->batcher.bytes : NULL;
    sp_batcher_row(&reader->batcher)[column] = (splitplan_value){.data = empty};
    return SPLITPLAN_OK;
}

/* psqlODBC keeps a copy of a value that it has cut short, until the columns are unbound. */
static splitplan_status drop_drivers_copy(const sp_odbc_reader *reader, splitplan_error *error)
{
    SP_TRY(sp_odbc_check(reader->odbc, SQLFreeStmt(reader->odbc->statement, SQL_UNBIND), error));
    for (size_t c = 0; c < reader->column_count; c++)
        SP_TRY(attach(reader, c, error));
    return SPLITPLAN_OK;
}

/* A column that had one long value is likely to have more, so its buffer grows. */
static splitplan_status get_cut_value(sp_odbc_reader *reader, size_t column, SQLLEN length,
                                      splitplan_error *error)
{
    binding *self = &reader->bindings[column];
    if (reader->block_rows > 1 || !reader->odbc->product->rereads)
        return sp_fail(error, SPLITPLAN_ERROR_VALUE,
                       "a value in column %zu is longer than the ODBC driver said it could be",
                       column + 1);
    if (length > HUGE_VALUE && reader->odbc->product->needs_cursor)
        SP_TRY(drop_drivers_copy(reader, error));
    SP_TRY(get_whole(reader, column, length, error));
    if (self->width >= WIDEST_BINDING)
        return SPLITPLAN_OK;
    self->width *= 4;
    return bind(reader, column, error);
}

static splitplan_status add_row(sp_odbc_reader *reader, splitplan_error *error)
{
    sp_batcher *batcher = &reader->batcher;
    const size_t row = reader->next++;
    splitplan_value *values = sp_batcher_row(batcher);
    for (size_t c = 0; c < reader->column_count; c++) {
        const binding *self = &reader->bindings[c];
        const SQLLEN length = self->width > 0 ? self->lengths[row] : SQL_NO_TOTAL;
        if ((size_t)length < self->width) {
            char *copy = sp_batcher_room(batcher, (size_t)length + SHORT_VALUE, c);
            if (!copy)
                return sp_out_of_memory(error);
            if (length <= SHORT_VALUE)
                memcpy(copy, self->values + row * self->width, SHORT_VALUE);
            else
                memcpy(copy, self->values + row * self->width, (size_t)length);
            batcher->size += (size_t)length;
            values[c] = (splitplan_value){.data = copy, .size = (uint32_t)length};
        } else if (length == SQL_NULL_DATA) {
            values[c] = (splitplan_value){0};
        } else if (self->width == 0 && reader->measures) {
            SP_TRY(get_measured(reader, c, error));
        } else {
            SP_TRY(self->width > 0 ? get_cut_value(reader, c, length, error)
                                   : get_whole(reader, c, length, error));
        }
    }
    batcher->row_count++;
    return SPLITPLAN_OK;
}

/* Whether an indicator shows which value of the block did not fit. */
static bool shows_a_cut(const sp_odbc_reader *reader)
{
    for (size_t c = 0; c < reader->column_count; c++) {
        const binding *self = &reader->bindings[c];
        for (size_t row = 0; self->width > 0 && row < reader->fetched; row++) {
            if (self->lengths[row] != SQL_NULL_DATA && (size_t)self->lengths[row] >= self->width)
                return true;
        }
    }
    return false;
}

static splitplan_status fetch_block(sp_odbc_reader *reader, splitplan_error *error)
{
    reader->next = 0;
    reader->fetched = 1;
    bool was_short = false;
    const SQLRETURN result = SQLFetch(reader->odbc->statement);
    SP_TRY(sp_odbc_check_filled(reader->odbc, result, &was_short, error));
    reader->ended = result == SQL_NO_DATA;
    if (reader->ended)
        reader->fetched = 0;
    if (was_short && !shows_a_cut(reader))
        return sp_fail(error, SPLITPLAN_ERROR_VALUE,
                       "the ODBC driver cut a value short, and did not say which");
    for (size_t row = 0; reader->statuses && row < reader->fetched; row++) {
        if (reader->statuses[row] == SQL_ROW_ERROR)
            return sp_odbc_check(reader->odbc, SQL_ERROR, error);
    }
    return reader->ended ? sp_odbc_conclude(reader->odbc, error) : SPLITPLAN_OK;
}

static void close_page(sp_odbc_reader *reader)
{
    SQLFreeStmt(reader->odbc->statement, SQL_CLOSE);
    SQLFreeStmt(reader->odbc->statement, SQL_UNBIND);
    if (reader->block_rows > 1)
        set_block(reader->odbc, NULL);
    sp_arena_free(&reader->arena);
    *reader = (sp_odbc_reader){
        .odbc = reader->odbc, .batcher = reader->batcher, .has_cursor = reader->has_cursor};
}

static splitplan_status open_page(sp_odbc_reader *reader, size_t rows, splitplan_error *error)
{
    char sql[64];
    snprintf(sql, sizeof sql, "FETCH %zu FROM " CURSOR, rows);
    close_page(reader);
    reader->page_rows = rows;
    reader->measures = rows == 1;
    SP_TRY(sp_odbc_start(reader->odbc, sql, error));
    return bind_columns(reader, error);
}

static size_t next_page_rows(const sp_odbc_reader *reader)
{
    const size_t fitting = 1 + PAGE_BYTES / (1 + reader->bytes_seen / reader->page_rows);
    const size_t grown = reader->page_rows * PAGE_GROWTH;
    const size_t rows = fitting < grown ? fitting : grown;
    return rows < MOST_PAGE_ROWS ? rows : MOST_PAGE_ROWS;
}

splitplan_status sp_odbc_reader_open(sp_odbc_reader *reader, const char *sql, bool bulk,
                                     splitplan_error *error)
{
    if (!bulk || !reader->odbc->product->needs_cursor) {
        SP_TRY(sp_odbc_start(reader->odbc, sql, error));
        return bind_columns(reader, error);
    }
    /* WITH HOLD lets the cursor work outside a transaction, and costs nothing within one. */
    char *declare = NULL;
    if (asprintf(&declare, "DECLARE " CURSOR " NO SCROLL CURSOR WITH HOLD FOR %s", sql) < 0)
        return sp_out_of_memory(error);
    const splitplan_status status = sp_odbc_execute(reader->odbc, declare, error);
    free(declare);
    reader->has_cursor = status == SPLITPLAN_OK;
    return reader->has_cursor ? open_page(reader, FIRST_PAGE_ROWS, error) : status;
}

splitplan_status sp_odbc_reader_next(sp_odbc_reader *reader, splitplan_error *error)
{
    sp_batcher *batcher = &reader->batcher;
    SP_TRY(sp_batcher_start(batcher, reader->column_count, error));
    while (!sp_batcher_is_full(batcher)) {
        if (!reader->ended)
            SP_TRY(reader->next < reader->fetched ? add_row(reader, error)
                                                  : fetch_block(reader, error));
        else if (batcher->row_count == 0 && reader->has_cursor &&
                 reader->rows_seen == reader->page_rows)
            SP_TRY(open_page(reader, next_page_rows(reader), error));
        else
            break;
    }
    reader->rows_seen += batcher->row_count;
    reader->bytes_seen +=
        batcher->size + batcher->row_count * batcher->column_count * BYTES_PER_VALUE;
    return SPLITPLAN_OK;
}

void sp_odbc_reader_close(sp_odbc_reader *reader)
{
    close_page(reader);
    splitplan_error ignored; /* a failed transaction has dropped the cursor */
    if (reader->has_cursor)
        sp_odbc_execute(reader->odbc, "CLOSE " CURSOR, &ignored);
    reader->has_cursor = false;
}

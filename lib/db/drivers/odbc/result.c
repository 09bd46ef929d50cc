#include "db/drivers/odbc/result.h"

#include <stdio.h>

#define CURSOR "splitplan_rows"

enum {
    /* The driver holds a page, so its size follows the rows, from a careful start. */
    PAGE_BYTES = 2 * 1024 * 1024,
    BYTES_PER_VALUE = 48, /* what the driver spends beside the text */
    FIRST_PAGE_ROWS = 1,
    PAGE_GROWTH = 16,
    MOST_PAGE_ROWS = 10000
};

static splitplan_status open_page(sp_odbc_result *result, sp_odbc_connection *odbc, size_t rows,
                                  splitplan_error *error)
{
    char sql[64];
    snprintf(sql, sizeof sql, "FETCH %zu FROM " CURSOR, rows);
    result->page_rows = rows;
    result->rows_seen = 0;
    result->bytes_seen = 0;
    sp_odbc_reader_close(&result->reader, odbc);
    SP_TRY(sp_odbc_start(odbc, sql, error));
    result->reader.measures = rows == 1;
    return sp_odbc_reader_open(&result->reader, odbc, error);
}

static size_t next_page_rows(const sp_odbc_result *result)
{
    const size_t fitting = 1 + PAGE_BYTES / (1 + result->bytes_seen / result->page_rows);
    const size_t grown = result->page_rows * PAGE_GROWTH;
    const size_t rows = fitting < grown ? fitting : grown;
    return rows < MOST_PAGE_ROWS ? rows : MOST_PAGE_ROWS;
}

/* WITH HOLD lets it work outside a transaction, and costs nothing within one. */
static splitplan_status declare(sp_odbc_result *result, sp_odbc_connection *odbc,
                                const char *select, splitplan_error *error)
{
    sp_buffer sql = {0};
    sp_buffer_printf(&sql, "DECLARE " CURSOR " NO SCROLL CURSOR WITH HOLD FOR %s", select);
    const char *text = sp_buffer_text(&sql);
    const splitplan_status status =
        sql.failed ? sp_out_of_memory(error) : sp_odbc_execute(odbc, text, error);
    sp_buffer_free(&sql);
    result->has_cursor = status == SPLITPLAN_OK;
    return status;
}

splitplan_status sp_odbc_result_open(sp_odbc_result *result, sp_odbc_connection *odbc,
                                     const char *sql, bool bulk, splitplan_error *error)
{
    if (bulk && odbc->product->needs_cursor) {
        SP_TRY(declare(result, odbc, sql, error));
        return open_page(result, odbc, FIRST_PAGE_ROWS, error);
    }
    SP_TRY(sp_odbc_start(odbc, sql, error));
    return sp_odbc_reader_open(&result->reader, odbc, error);
}

splitplan_status sp_odbc_result_next(sp_odbc_result *result, sp_odbc_connection *odbc,
                                     sp_batcher *batcher, splitplan_error *error)
{
    SP_TRY(sp_batcher_start(batcher, result->reader.column_count, error));
    SP_TRY(sp_odbc_reader_read(&result->reader, odbc, batcher, error));
    if (batcher->row_count == 0 && result->has_cursor && result->rows_seen == result->page_rows) {
        SP_TRY(open_page(result, odbc, next_page_rows(result), error));
        SP_TRY(sp_odbc_reader_read(&result->reader, odbc, batcher, error));
    }
    result->rows_seen += batcher->row_count;
    result->bytes_seen +=
        batcher->size + batcher->row_count * batcher->column_count * BYTES_PER_VALUE;
    return SPLITPLAN_OK;
}

void sp_odbc_result_close(sp_odbc_result *result, sp_odbc_connection *odbc)
{
    sp_odbc_reader_close(&result->reader, odbc);
    splitplan_error ignored; /* a failed transaction has dropped the cursor */
    if (result->has_cursor)
        sp_odbc_execute(odbc, "CLOSE " CURSOR, &ignored);
    result->has_cursor = false;
}

#include "db/rows.h"

#include "values/number.h"

#include <math.h>
#include <string.h>

const char *sp_rows_text(const sp_rows *rows, size_t row, size_t column)
{
    if (row >= rows->row_count || column >= rows->column_count)
        return NULL;
    return rows->values[row * rows->column_count + column].data;
}

double sp_rows_number(const sp_rows *rows, size_t row, size_t column)
{
    const char *text = sp_rows_text(rows, row, column);
    double number = 0;
    return text && sp_parse_double(text, strlen(text), &number) ? number : 0;
}

const char *sp_rows_string(const sp_rows *rows, size_t row, size_t column)
{
    const char *text = sp_rows_text(rows, row, column);
    return text ? text : "";
}

bool sp_rows_flag(const sp_rows *rows, size_t row, size_t column)
{
    return fabs(sp_rows_number(rows, row, column)) > 0;
}

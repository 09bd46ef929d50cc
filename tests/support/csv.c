#include "support/csv.h"

#include "support/check.h"
#include "support/files.h"

#include <stdlib.h>
#include <string.h>

/* Reads a private copy of the text, in which quoted fields are undone in place. */
typedef struct {
    char *start;
    char *at;
    char *end;
    test_value *fields;
    size_t capacity;
} csv_reader;

static _Noreturn void refuse(const csv_reader *in, const char *problem)
{
    test_fail("bad CSV at byte %td: %s", in->at - in->start, problem);
}

static test_value read_quoted(csv_reader *in)
{
    char *first = ++in->at;
    char *out = first;
    for (;;) {
        if (in->at == in->end)
            refuse(in, "a quote is never closed");
        char byte = *in->at++;
        if (byte == '"') {
            if (in->at == in->end || *in->at != '"')
                return (test_value){first, (size_t)(out - first)};
            in->at++;
        }
        *out++ = byte;
    }
}

static test_value read_bare(csv_reader *in)
{
    const char *first = in->at;
    for (; in->at < in->end && *in->at != ',' && *in->at != '\n'; in->at++) {
        if (*in->at == '"' || *in->at == '\r')
            refuse(in, "a quote or CR in an unquoted field");
    }
    return (test_value){in->at == first ? NULL : first, (size_t)(in->at - first)};
}

/* Fills in->fields and returns their number. */
static size_t read_record(csv_reader *in)
{
    for (size_t count = 1;; count++) {
        if (count > in->capacity) {
            in->capacity = 2 * count;
            in->fields = test_resize(in->fields, in->capacity * sizeof *in->fields);
        }
        in->fields[count - 1] =
            in->at < in->end && *in->at == '"' ? read_quoted(in) : read_bare(in);
        if (in->at == in->end)
            refuse(in, "the last line has no end");
        char separator = *in->at++;
        if (separator == '\n')
            return count;
        if (separator != ',')
            refuse(in, "text after a closing quote");
    }
}

static void read_header(csv_reader *in, test_rows *rows)
{
    rows->columns = read_record(in);
    const char **names = test_keep(test_resize(NULL, rows->columns * sizeof *names));
    for (size_t i = 0; i < rows->columns; i++) {
        test_value name = in->fields[i];
        names[i] = test_format("%.*s", (int)name.size, name.data ? name.data : "");
    }
    rows->names = names;
}

test_rows test_csv_parse(const char *data, size_t size, bool header)
{
    char *copy = memcpy(test_resize(NULL, size), data, size);
    csv_reader in = {.start = copy, .at = copy, .end = copy + size};
    test_rows rows = {0};
    if (header)
        read_header(&in, &rows);
    while (in.at < in.end) {
        size_t count = read_record(&in);
        test_rows_add(&rows, in.fields, count);
    }
    free(in.fields);
    free(copy);
    return rows;
}

test_rows test_csv_rows(const char *text)
{
    return test_csv_parse(text, strlen(text), false);
}

test_rows test_csv_read_file(const char *path, bool header)
{
    size_t size = 0;
    const char *data = test_read_file(path, &size);
    return test_csv_parse(data, size, header);
}

test_rows test_csv_read_parts(const char *directory, bool header)
{
    test_files parts = test_list_files(directory, "part-*");
    if (parts.count == 0)
        test_fail("%s has no part files", directory);
    test_rows rows = {0};
    for (size_t i = 0; i < parts.count; i++) {
        test_rows part = test_csv_read_file(parts.paths[i], header);
        if (rows.names) {
            assert_int_equal(part.columns, rows.columns);
            for (size_t column = 0; column < rows.columns; column++)
                assert_string_equal(part.names[column], rows.names[column]);
        }
        test_rows_move(&rows, &part);
    }
    return rows;
}

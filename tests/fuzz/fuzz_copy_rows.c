/* The splitter of COPY rows, against one that takes a byte at a time. */
#include "db/drivers/postgres/copy.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool matches(const uint8_t *raw, size_t size, const splitplan_value *value)
{
    static const char letters[] = "bfnrtv";
    if (size == 2 && raw[0] == '\\' && raw[1] == 'N')
        return value->data == NULL;
    size_t done = 0;
    for (size_t i = 0; i < size; i++, done++) {
        char c = (char)raw[i];
        if (c == '\\' && i + 1 < size) {
            c = (char)raw[++i];
            const char *letter = memchr(letters, c, strlen(letters));
            if (letter)
                c = "\b\f\n\r\t\v"[letter - letters];
        }
        if (done >= value->size || value->data[done] != c)
            return false;
    }
    return value->data && done == value->size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = malloc(size + SP_COPY_BLOCK);
    splitplan_value *values = malloc((size + SP_COPY_BLOCK) * sizeof *values);
    if (!text || !values)
        abort();
    memcpy(text, data, size);
    const size_t count = sp_copy_split(text, size, values, size);

    size_t seen = 0;
    for (size_t start = 0, i = 0; i < size; i++) {
        if (data[i] != '\t' && data[i] != '\n')
            continue;
        if (seen == count || !matches(data + start, i - start, &values[seen++]))
            abort();
        start = i + 1;
    }
    if (seen != count)
        abort();
    free(values);
    free(text);
    return 0;
}

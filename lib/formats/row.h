/* Measuring a row, and quoting one of its values in a message. */
#ifndef SP_FORMATS_ROW_H
#define SP_FORMATS_ROW_H

#include "base/slice.h"
#include "base/utf8.h"

#include <splitplan/batch.h>

#include <stdio.h>

enum {
    SP_LONGEST_EXCERPT = 80
};

static inline size_t sp_row_size(const splitplan_value *row, size_t column_count)
{
    size_t size = 0;
    for (size_t c = 0; c < column_count; c++)
        size += row[c].data ? row[c].size : 0;
    return size;
}

/* The start of a value in double quotes, cut between characters. */
typedef struct sp_excerpt {
    char text[SP_LONGEST_EXCERPT + sizeof "\"...\""];
} sp_excerpt;

static inline sp_excerpt sp_excerpt_of(sp_slice value)
{
    sp_excerpt excerpt;
    const size_t size = sp_utf8_valid_size(
        value.data, value.size < SP_LONGEST_EXCERPT ? value.size : SP_LONGEST_EXCERPT);
    (void)snprintf(excerpt.text, sizeof excerpt.text, "\"%.*s%s\"", (int)size, value.data,
                   size < value.size ? "..." : "");
    return excerpt;
}

#endif

/* Lent bytes, which may hold NUL. */
#ifndef SP_BASE_SLICE_H
#define SP_BASE_SLICE_H

#include <stdbool.h>
#include <string.h>

typedef struct sp_slice {
    const char *data;
    size_t size;
} sp_slice;

/* NULL gives an empty slice. */
static inline sp_slice sp_slice_of(const char *text)
{
    return text ? (sp_slice){text, strlen(text)} : (sp_slice){"", 0};
}

static inline bool sp_slice_equal(sp_slice a, sp_slice b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool sp_slice_starts_with(sp_slice text, const char *prefix)
{
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static inline bool sp_slice_holds(sp_slice whole, sp_slice part)
{
    return part.size > 0 && memmem(whole.data, whole.size, part.data, part.size);
}

static inline sp_slice sp_slice_trim(sp_slice text)
{
    while (text.size > 0 && strchr(" \t\n\v\f\r", text.data[text.size - 1]))
        text.size--;
    while (text.size > 0 && strchr(" \t\n\v\f\r", text.data[0]))
        text = (sp_slice){text.data + 1, text.size - 1};
    return text;
}

#endif

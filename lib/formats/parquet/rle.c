#include "formats/parquet/rle.h"

#include "formats/varint.h"

#include <string.h>

enum {
    GROUP = 8 /* numbers are packed eight at a time */
};

void sp_rle_add_repeat(sp_buffer *out, uint32_t number, size_t count, unsigned bits)
{
    char *start = sp_buffer_reserve(out, SP_LONGEST_VARINT + sizeof number);
    if (!start)
        return;
    char *at = sp_put_varint(start, count << 1);
    memcpy(at, &number, sizeof number);
    out->size += (size_t)(at - start) + (bits + 7) / 8;
}

/* Zeros fill up the last group, so only the final run may end inside one. */
static void add_packed(sp_buffer *out, const uint32_t *numbers, size_t count, unsigned bits)
{
    const size_t groups = (count + GROUP - 1) / GROUP;
    char *start = sp_buffer_reserve(out, SP_LONGEST_VARINT + groups * bits);
    if (!start || count == 0)
        return;
    char *at = sp_put_varint(start, groups << 1 | 1);
    out->size += (size_t)(at - start) + groups * bits;

    uint64_t word = 0;
    unsigned filled = 0;
    for (size_t i = 0; i < groups * GROUP; i++) {
        word |= (uint64_t)(i < count ? numbers[i] : 0) << filled;
        filled += bits;
        if (filled >= 32) {
            memcpy(at, &word, 4);
            at += 4;
            word >>= 32;
            filled -= 32;
        }
    }
    memcpy(at, &word, 4);
}

void sp_rle_add(sp_buffer *out, const uint32_t *numbers, size_t count, unsigned bits)
{
    /* A shorter repeat would save less than the two headers that it costs. */
    const size_t shortest_repeat = GROUP + 24 / bits;
    size_t written = 0;
    for (size_t at = 0; at + shortest_repeat <= count;) {
        size_t end = at + 1;
        if (numbers[at + shortest_repeat - 1] == numbers[at])
            while (end < count && numbers[end] == numbers[at])
                end++;
        if (end - at < shortest_repeat) {
            at += GROUP;
            continue;
        }
        add_packed(out, numbers + written, at - written, bits);
        sp_rle_add_repeat(out, numbers[at], end - at, bits);
        at = end;
        written = end;
    }
    add_packed(out, numbers + written, count - written, bits);
}

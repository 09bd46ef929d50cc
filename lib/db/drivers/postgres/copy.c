/*
 * The server escapes every tab and line end within a value, so the raw ones are exactly the ends of
 * values. They are found a block at a time, as bit masks, and so are the backslashes: a value with
 * none is never looked at.
 */
#include "db/drivers/postgres/copy.h"

#include <limits.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

sp_copy_masks sp_copy_scan_portably(const char block[SP_COPY_BLOCK])
{
    sp_copy_masks masks = {0};
    for (unsigned i = 0; i < SP_COPY_BLOCK; i++) {
        masks.ends |= (uint64_t)(block[i] == '\t' || block[i] == '\n') << i;
        masks.backslashes |= (uint64_t)(block[i] == '\\') << i;
    }
    return masks;
}

static inline sp_copy_masks scan(const char *block)
{
#ifdef __SSE2__
    sp_copy_masks masks = {0};
#pragma GCC unroll 4
    for (unsigned i = 0; i < SP_COPY_BLOCK; i += 16) {
        const __m128i bytes = _mm_loadu_si128((const __m128i *)(const void *)(block + i));
        const __m128i ends = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('\t')),
                                          _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\n')));
        const __m128i backslashes = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'));
        masks.ends |= (uint64_t)(unsigned)_mm_movemask_epi8(ends) << i;
        masks.backslashes |= (uint64_t)(unsigned)_mm_movemask_epi8(backslashes) << i;
    }
    return masks;
#else
    return sp_copy_scan_portably(block);
#endif
}

sp_copy_masks sp_copy_scan(const char block[SP_COPY_BLOCK])
{
    return scan(block);
}

/* COPY TO never writes the octal and hex escapes that COPY FROM accepts. */
static char escaped(char letter)
{
    static const char controls[UCHAR_MAX + 1] = {
        ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t', ['v'] = '\v'};
    const char control = controls[(unsigned char)letter];
    return (char)(control ? control : letter);
}

static splitplan_value unescape(char *start, const char *end)
{
    char *out = start;
    for (const char *in = start; in < end;) {
        const char *backslash = memchr(in, '\\', (size_t)(end - in - 1));
        const size_t plain = (size_t)((backslash ? backslash : end) - in);
        if (out != in)
            memmove(out, in, plain);
        out += plain;
        if (!backslash)
            break;
        *out++ = escaped(backslash[1]);
        in = backslash + 2;
    }
    return (splitplan_value){.data = start, .size = (uint32_t)(out - start)};
}

static inline splitplan_value decode(char *start, const char *end)
{
    if (end - start == 2 && start[0] == '\\' && start[1] == 'N')
        return (splitplan_value){0};
    return unescape(start, end);
}

size_t sp_copy_split(char *text, size_t size, splitplan_value *values, size_t most)
{
    memset(text + size, 0, SP_COPY_BLOCK);
    splitplan_value *value = values;
    char *start = text;
    bool has_escape = false; /* in what earlier blocks hold of the value at `start` */

    for (char *block = text; block < text + size && value <= values + most;
         block += SP_COPY_BLOCK) {
        sp_copy_masks masks = scan(block);
        /* First the values up to the last backslash, and then the rest without any test. */
        while (masks.ends && (masks.backslashes || has_escape)) {
            char *end = block + __builtin_ctzll(masks.ends);
            const uint64_t within = masks.ends ^ (masks.ends - 1);
            *value++ = has_escape || (masks.backslashes & within)
                           ? decode(start, end)
                           : (splitplan_value){.data = start, .size = (uint32_t)(end - start)};
            start = end + 1;
            has_escape = false;
            masks.backslashes &= ~within;
            masks.ends &= masks.ends - 1;
        }
        for (; masks.ends; masks.ends &= masks.ends - 1) {
            char *end = block + __builtin_ctzll(masks.ends);
            *value++ = (splitplan_value){.data = start, .size = (uint32_t)(end - start)};
            start = end + 1;
        }
        has_escape |= masks.backslashes != 0;
    }
    return (size_t)(value - values);
}

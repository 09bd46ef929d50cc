/*
 * Copying text while looking for the bytes that may need escaping.
 *
 * The candidates are three single bytes, and one range that starts at 0x00 or at 0x80. They may
 * include bytes that need no escape, which costs only time.
 */
#ifndef SP_FORMATS_TEXT_SCAN_H
#define SP_FORMATS_TEXT_SCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define SP_INLINE static inline __attribute__((always_inline))
#define SP_NOINLINE static __attribute__((noinline))
#define SP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

enum {
    SP_SCAN_SINGLES = 3,
    SP_SCAN_STEP = 16 /* how far past the end a copy may read and write */
};

/* Each byte is repeated, so that it can be loaded as a vector. */
typedef struct sp_scanner {
    uint8_t singles[SP_SCAN_SINGLES][SP_SCAN_STEP];
    uint8_t bias[SP_SCAN_STEP]; /* a byte is in the range if (byte ^ bias) <= last, when signed */
    uint8_t last[SP_SCAN_STEP];
} sp_scanner;

/* The tightest scanner that matches every byte for which `wanted` is true. */
static inline void sp_scanner_init(sp_scanner *scanner, const bool wanted[256])
{
    /* A range from 0x80 wraps round, and takes in the control characters after the high bytes. */
    const unsigned start = wanted[0x80] ? 0x80 : 0;
    memset(scanner, (int)start, sizeof *scanner);
    memset(scanner->bias, (int)(start ^ 0x80), sizeof scanner->bias);
    memset(scanner->last, 0x80, sizeof scanner->last);

    size_t singles = 0;
    for (unsigned step = 255; step > 0; step--) {
        const unsigned byte = (start + step) & 0xff;
        if (!wanted[byte])
            continue;
        if (singles == SP_SCAN_SINGLES) {
            memset(scanner->last, (int)(step ^ 0x80), sizeof scanner->last);
            return;
        }
        memset(scanner->singles[singles++], (int)byte, SP_SCAN_STEP);
    }
}

SP_INLINE bool sp_scanner_matches(const sp_scanner *scanner, uint8_t byte)
{
    return (int8_t)(byte ^ scanner->bias[0]) <= (int8_t)scanner->last[0] ||
           byte == scanner->singles[0][0] || byte == scanner->singles[1][0] ||
           byte == scanner->singles[2][0];
}

/* A bit for each of the next SP_SCAN_STEP bytes that is no candidate. */
SP_INLINE unsigned sp_plain_bytes_portable(const sp_scanner *scanner, const char *in)
{
    unsigned plain = 0;
    for (unsigned i = 0; i < SP_SCAN_STEP; i++)
        plain |= (unsigned)!sp_scanner_matches(scanner, (uint8_t)in[i]) << i;
    return plain;
}

#ifdef __SSE2__

SP_INLINE __m128i sp_load(const void *bytes)
{
    return _mm_loadu_si128(bytes);
}

SP_INLINE unsigned sp_plain_bytes(const sp_scanner *scanner, const char *in)
{
    const __m128i bytes = sp_load(in);
    const __m128i singles =
        _mm_or_si128(_mm_or_si128(_mm_cmpeq_epi8(bytes, sp_load(scanner->singles[0])),
                                  _mm_cmpeq_epi8(bytes, sp_load(scanner->singles[1]))),
                     _mm_cmpeq_epi8(bytes, sp_load(scanner->singles[2])));
    const __m128i above =
        _mm_cmpgt_epi8(_mm_xor_si128(bytes, sp_load(scanner->bias)), sp_load(scanner->last));
    return (unsigned)_mm_movemask_epi8(_mm_andnot_si128(singles, above));
}

#else
#define sp_plain_bytes sp_plain_bytes_portable
#endif

SP_INLINE unsigned sp_copy_vector(const sp_scanner *scanner, char *restrict out,
                                  const char *restrict in)
{
    memcpy(out, in, SP_SCAN_STEP);
    return sp_plain_bytes(scanner, in);
}

/* Whether all of it was copied. The branches follow the size, and not what lies past the end. */
SP_INLINE bool sp_copy_if_plain(const sp_scanner *scanner, char *out, const char *in, size_t size)
{
    static const uint32_t first_bits[SP_SCAN_STEP + 1] = {
        0x0,   0x1,   0x3,   0x7,   0xf,    0x1f,   0x3f,   0x7f,  0xff,
        0x1ff, 0x3ff, 0x7ff, 0xfff, 0x1fff, 0x3fff, 0x7fff, 0xffff};
    for (; size > SP_SCAN_STEP; size -= SP_SCAN_STEP, in += SP_SCAN_STEP, out += SP_SCAN_STEP) {
        if (SP_UNLIKELY(sp_copy_vector(scanner, out, in) != 0xffff))
            return false;
    }
    return (~sp_copy_vector(scanner, out, in) & first_bits[size]) == 0;
}

/* memcpy for short padded text. */
SP_INLINE char *sp_copy_short(char *out, const char *in, size_t size)
{
    memcpy(out, in, SP_SCAN_STEP);
    for (size_t done = SP_SCAN_STEP; SP_UNLIKELY(done < size); done += SP_SCAN_STEP)
        memcpy(out + done, in + done, SP_SCAN_STEP);
    return out + size;
}

#endif

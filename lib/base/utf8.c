#include "base/utf8.h"

#include <stdint.h>
#include <string.h>

static inline size_t character_size(const char *text, size_t size)
{
    const unsigned lead = (unsigned char)text[0];
    if (lead < 0x80)
        return 1;
    if (lead < 0xc2 || lead > 0xf4 || size < 2 || !sp_utf8_is_continuation(text[1]))
        return 0;
    if (lead < 0xe0)
        return 2;

    /* The first two bytes decide whether a code point is overlong, a surrogate or too high. */
    const unsigned start = lead << 8 | (unsigned char)text[1];
    if (size < 3 || !sp_utf8_is_continuation(text[2]))
        return 0;
    if (lead < 0xf0)
        return start < 0xe0a0 || (start >= 0xeda0 && start < 0xee00) ? 0 : 3;
    if (size < 4 || !sp_utf8_is_continuation(text[3]))
        return 0;
    return start < 0xf090 || start >= 0xf490 ? 0 : 4;
}

size_t sp_utf8_character_size(const char *text, size_t size)
{
    return character_size(text, size);
}

static inline bool is_ascii(const char *sixteen_bytes)
{
    uint64_t words[2];
    memcpy(words, sixteen_bytes, sizeof words);
    return ((words[0] | words[1]) & UINT64_C(0x8080808080808080)) == 0;
}

bool sp_utf8_is_valid(const char *text, size_t size)
{
    size_t at = 0;
    while (at < size) {
        while (size - at > 16 && is_ascii(text + at))
            at += 16;
        const size_t stop = size - at > 16 ? at + 16 : size;
        while (at < stop) {
            const size_t step = character_size(text + at, size - at);
            if (step == 0)
                return false;
            at += step;
        }
    }
    return true;
}

size_t sp_utf8_valid_size(const char *text, size_t size)
{
    size_t valid = 0;
    for (size_t step = 1; step > 0 && valid < size; valid += step)
        step = character_size(text + valid, size - valid);
    return valid;
}

/* By the number of bytes that follow the first. */
static const uint32_t least_code_point[] = {0, 0x80, 0x800, 0x10000};
static const uint32_t lead_mark[] = {0, 0xc0, 0xe0, 0xf0};

size_t sp_utf8_decode(const char *text, size_t size, uint32_t *code_point)
{
    const size_t length = character_size(text, size);
    *code_point = length > 0 ? (unsigned char)text[0] - lead_mark[length - 1] : 0;
    for (size_t i = 1; i < length; i++)
        *code_point = *code_point << 6 | ((unsigned char)text[i] & 0x3fU);
    return length;
}

void sp_buffer_add_code_point(sp_buffer *buffer, uint32_t code_point)
{
    size_t following = 0;
    while (following < 3 && code_point >= least_code_point[following + 1])
        following++;
    sp_buffer_add_char(buffer, (char)(lead_mark[following] | code_point >> (6 * following)));
    while (following-- > 0)
        sp_buffer_add_char(buffer, (char)(0x80 | (code_point >> (6 * following) & 0x3f)));
}

void sp_buffer_add_readable(sp_buffer *buffer, const char *text, size_t size)
{
    for (size_t at = 0; at < size;) {
        const size_t length = text[at] ? character_size(text + at, size - at) : 0;
        if (length > 0)
            sp_buffer_append(buffer, text + at, length);
        else
            sp_buffer_printf(buffer, "\\x%02x", (unsigned char)text[at]);
        at += length > 0 ? length : 1;
    }
}

#include "base/text.h"

#include "base/slice.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    LONGEST_COMPARED_NAME = 128
};

bool sp_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *sp_skip_bom(const char *text)
{
    static const char mark[] = "\xEF\xBB\xBF";
    return text + (sp_starts_with(text, mark) ? strlen(mark) : 0);
}

const char *sp_trimmed(sp_arena *arena, const char *text, size_t size)
{
    const sp_slice trimmed = sp_slice_trim((sp_slice){text, size});
    return sp_arena_bytes(arena, trimmed.data, trimmed.size);
}

int sp_word_index(const char *words, const char *word, size_t size)
{
    for (int index = 0; *words; index++) {
        const size_t length = strcspn(words, "|");
        if (length == size && strncasecmp(words, word, size) == 0)
            return index;
        words += length + (words[length] == '|');
    }
    return -1;
}

bool sp_is_one_of(const char *word, const char *words)
{
    return word && words && sp_word_index(words, word, strlen(word)) >= 0;
}

bool sp_mentions(const char *text, const char *words)
{
    while (*words) {
        const size_t size = strcspn(words, "|");
        for (const char *at = text; *at; at++) {
            if (strncasecmp(at, words, size) == 0)
                return true;
        }
        words += size + (words[size] == '|');
    }
    return false;
}

const char *sp_lower_case(sp_arena *arena, const char *text)
{
    if (!text)
        return NULL;
    sp_buffer lower = {0};
    for (; *text; text++)
        sp_buffer_add_char(&lower,
                           (char)(*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text));
    return sp_arena_take(arena, &lower);
}

static unsigned hex_value(char digit)
{
    const unsigned decimal = (unsigned char)digit - (unsigned)'0';
    const unsigned letter = ((unsigned char)digit | 0x20U) - (unsigned)'a';
    if (decimal < 10)
        return decimal;
    return letter < 6 ? letter + 10 : 16;
}

bool sp_decode_hex(const char *digits, size_t size, char *bytes)
{
    unsigned seen = 0;
    for (size_t i = 0; i < size / 2; i++) {
        const unsigned high = hex_value(digits[2 * i]);
        const unsigned low = hex_value(digits[2 * i + 1]);
        seen |= high | low;
        bytes[i] = (char)(high << 4 | low);
    }
    return size % 2 == 0 && seen < 16;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Levenshtein's, ignoring case. */
static size_t edit_distance(const char *a, const char *b)
{
    const size_t width = strnlen(b, LONGEST_COMPARED_NAME);
    size_t row[LONGEST_COMPARED_NAME + 1];
    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (size_t i = 0; a[i] && i < LONGEST_COMPARED_NAME; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            const bool differs = tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]);
            const size_t replaced = diagonal + differs;
            diagonal = row[j];
            row[j] = smaller(replaced, smaller(row[j], row[j - 1]) + 1);
        }
    }
    return row[width];
}

void sp_nearest_offer(sp_nearest *nearest, const char *candidate)
{
    const size_t distance = edit_distance(nearest->typed, candidate);
    const size_t length = strlen(nearest->typed);
    const bool close = distance <= 1 + length / 3 && distance < length;
    if (close && (!nearest->best || distance < nearest->distance)) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}

void sp_buffer_add_count(sp_buffer *buffer, uint64_t count)
{
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            sp_buffer_add_char(buffer, ',');
        sp_buffer_add_char(buffer, digits[i]);
    }
}

void sp_texts_add(sp_arena *arena, sp_texts *texts, const char *text)
{
    if (texts->count + 1 >= texts->capacity) {
        const size_t capacity = 2 * texts->capacity + 16;
        const char **items = sp_arena_array(arena, capacity, sizeof *items);
        if (!items)
            return;
        if (texts->count > 0)
            memcpy((void *)items, (const void *)texts->items, texts->count * sizeof *items);
        *texts = (sp_texts){items, texts->count, capacity};
    }
    texts->items[texts->count++] = text;
}

/* Small jobs on text that several folders need. */
#ifndef SP_BASE_TEXT_H
#define SP_BASE_TEXT_H

#include "base/arena.h"

bool sp_starts_with(const char *text, const char *prefix);

/* The text after any UTF-8 byte-order mark. */
const char *sp_skip_bom(const char *text);

/* A copy of the slice, without the white space around it. */
const char *sp_trimmed(sp_arena *arena, const char *text, size_t size);

/* The index of `word` in "a|b|c", whatever its case, or -1. */
int sp_word_index(const char *words, const char *word, size_t size);

/* Whether `word` is one of "a|b|c", whatever its case. False if either is NULL. */
bool sp_is_one_of(const char *word, const char *words);

/* Whether one of "a|b|c" is anywhere in `text`, whatever its case. */
bool sp_mentions(const char *text, const char *words);

/* A copy with its ASCII letters in lower case. NULL stays NULL. */
const char *sp_lower_case(sp_arena *arena, const char *text);

/* Decodes `size` hex digits into size / 2 bytes; `bytes` may be `digits`. False if they are not. */
bool sp_decode_hex(const char *digits, size_t size, char *bytes);

/* Finds the likeliest meaning of a mistyped name: set `typed`, then offer each candidate. */
typedef struct sp_nearest {
    const char *typed;
    const char *best; /* NULL while nothing is close */
    size_t distance;
} sp_nearest;

void sp_nearest_offer(sp_nearest *nearest, const char *candidate);

/* 1234567 as "1,234,567". */
void sp_buffer_add_count(sp_buffer *buffer, uint64_t count);

/* A growing list of texts in an arena. Zero-initialise it. Its items end with NULL. */
typedef struct sp_texts {
    const char **items;
    size_t count;
    size_t capacity;
} sp_texts;

/* Keeps the pointer. If memory runs out, the arena remembers it. */
void sp_texts_add(sp_arena *arena, sp_texts *texts, const char *text);

#endif

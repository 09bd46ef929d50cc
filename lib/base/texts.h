/* A growing list of texts in an arena. Zero-initialise it. Its items end with NULL. */
#ifndef SP_BASE_TEXTS_H
#define SP_BASE_TEXTS_H

#include "base/arena.h"

typedef struct sp_texts {
    const char **items;
    size_t count;
    size_t capacity;
} sp_texts;

/* Keeps the pointer. If memory runs out, the arena remembers it. */
void sp_texts_add(sp_arena *arena, sp_texts *texts, const char *text);

#endif

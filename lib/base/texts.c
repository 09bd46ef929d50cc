#include "base/texts.h"

#include <string.h>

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

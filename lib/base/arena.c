#include "base/arena.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_SIZE = 16 * 1024
};

struct sp_arena_block {
    struct sp_arena_block *next;
    size_t used;
    size_t capacity;
    alignas(max_align_t) char bytes[];
};

static struct sp_arena_block *add_block(sp_arena *arena, size_t size)
{
    const size_t capacity = size > BLOCK_SIZE ? size : BLOCK_SIZE;
    struct sp_arena_block *block = calloc(1, sizeof *block + capacity);
    if (block) {
        block->next = arena->blocks;
        block->capacity = capacity;
        arena->blocks = block;
    }
    return block;
}

void *sp_arena_array(sp_arena *arena, size_t count, size_t item_size)
{
    if (item_size > 0 && count > SIZE_MAX / 2 / item_size) {
        arena->failed = true;
        return NULL;
    }
    const size_t size =
        (count * item_size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    struct sp_arena_block *block = arena->blocks;
    if (!block || size > block->capacity - block->used)
        block = add_block(arena, size);
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->used += size;
    return block->bytes + block->used - size;
}

const char *sp_arena_bytes(sp_arena *arena, const char *bytes, size_t size)
{
    char *copy = sp_arena_array(arena, size + 1, 1);
    if (!copy)
        return "";
    if (size > 0)
        memcpy(copy, bytes, size);
    return copy;
}

const char *sp_arena_text(sp_arena *arena, const char *text)
{
    return text ? sp_arena_bytes(arena, text, strlen(text)) : NULL;
}

const char *sp_arena_printf(sp_arena *arena, const char *format, ...)
{
    sp_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    sp_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    return sp_arena_take(arena, &text);
}

const char *sp_arena_take(sp_arena *arena, sp_buffer *buffer)
{
    arena->failed |= buffer->failed;
    const char *text = buffer->failed ? "" : sp_arena_bytes(arena, buffer->data, buffer->size);
    sp_buffer_free(buffer);
    return text;
}

splitplan_status sp_arena_check(const sp_arena *arena, splitplan_error *error)
{
    return arena->failed ? sp_out_of_memory(error) : SPLITPLAN_OK;
}

void sp_arena_free(sp_arena *arena)
{
    while (arena->blocks) {
        struct sp_arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    arena->failed = false;
}

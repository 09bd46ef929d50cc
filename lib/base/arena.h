/*
 * Many allocations with one lifetime. Zero-initialise it.
 *
 * When memory runs out the arena remembers it, and the functions that return text return "". Code
 * that builds text therefore calls sp_arena_check once, before it acts on the result.
 */
#ifndef SP_BASE_ARENA_H
#define SP_BASE_ARENA_H

#include "base/buffer.h"

typedef struct sp_arena {
    struct sp_arena_block *blocks;
    bool failed;
} sp_arena;

/* Zeroed, or NULL. */
void *sp_arena_array(sp_arena *arena, size_t count, size_t item_size);

/* A terminated copy. */
const char *sp_arena_bytes(sp_arena *arena, const char *bytes, size_t size);

/* A copy; NULL stays NULL. */
const char *sp_arena_text(sp_arena *arena, const char *text);

const char *sp_arena_printf(sp_arena *arena, const char *format, ...) SP_PRINTF(2, 3);

/* Moves a buffer's bytes into the arena, aligned and terminated, and frees the buffer. */
const char *sp_arena_take(sp_arena *arena, sp_buffer *buffer);

splitplan_status sp_arena_check(const sp_arena *arena, splitplan_error *error);

/* Leaves it empty and ready for use. */
void sp_arena_free(sp_arena *arena);

#endif

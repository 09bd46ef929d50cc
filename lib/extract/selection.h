/* The "split" option. */
#ifndef SP_EXTRACT_SELECTION_H
#define SP_EXTRACT_SELECTION_H

#include "base/arena.h"

/* Reads a list such as "3, 4" into rising numbers below `split_count`, each once. */
splitplan_status sp_selection_parse(const char *text, size_t split_count, sp_arena *arena,
                                    const size_t **splits, size_t *count, splitplan_error *error);

/* A flag for each split: those listed or, if `splits` is NULL, all. NULL if memory runs out. */
bool *sp_selection_flags(const size_t *splits, size_t count, size_t split_count, sp_arena *arena);

#endif

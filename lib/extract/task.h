/* A task is a run of some splits of a saved plan: which those are, and whether they may be read. */
#ifndef SP_EXTRACT_TASK_H
#define SP_EXTRACT_TASK_H

#include "extract/reader.h"
#include "targets/target.h"

/* Reads a list such as "3, 4" into rising numbers below `split_count`, each once. */
splitplan_status sp_task_parse_splits(const char *text, size_t split_count, sp_arena *arena,
                                      const size_t **splits, size_t *count, splitplan_error *error);

/* A flag for each split: those listed or, if `splits` is NULL, all. NULL if memory runs out. */
bool *sp_split_flags(const size_t *splits, size_t count, size_t split_count, sp_arena *arena);

/* Refuses a plan whose splits cannot be read apart under this token, which may be NULL. */
splitplan_status sp_task_check_plan(const sp_reader *reader, const char *token,
                                    splitplan_error *error);

/* Says where parts come from: the tasks of this token or, if that is NULL, the database. */
splitplan_status sp_task_find_origin(const sp_reader *reader, const char *token, sp_arena *arena,
                                     sp_origin *origin, splitplan_error *error);

#endif

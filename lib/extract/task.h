/* What a coordinator and its tasks must agree on. */
#ifndef SP_EXTRACT_TASK_H
#define SP_EXTRACT_TASK_H

#include "extract/reader.h"
#include "targets/target.h"

/* Refuses a plan whose splits cannot be read apart under this token, which may be NULL. */
splitplan_status sp_task_check_plan(const sp_reader *reader, const char *token,
                                    splitplan_error *error);

/* Says where parts come from: the tasks of this token or, if that is NULL, the database. */
splitplan_status sp_task_find_origin(const sp_reader *reader, const char *token, sp_arena *arena,
                                     sp_origin *origin, splitplan_error *error);

#endif

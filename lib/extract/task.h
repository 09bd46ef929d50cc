/* What a coordinator and its tasks must agree on. */
#ifndef SP_EXTRACT_TASK_H
#define SP_EXTRACT_TASK_H

#include "extract/reader.h"
#include "targets/target.h"

/*
 * The token for a coordinator's tasks. Where there is no snapshot to share, it only marks their
 * parts as this coordinator's, and names its server.
 */
const char *sp_task_new_token(const sp_reader *reader, sp_arena *arena);

/* Whether the token, which may be NULL, names a snapshot that a task can join. */
bool sp_task_token_is_snapshot(const char *token);

/* Fails, as a lost connection does, on another server than the one that the token came from. */
splitplan_status sp_task_check_server(const sp_reader *reader, const char *token,
                                      splitplan_error *error);

/* Refuses a plan whose splits cannot be read apart under this token, which may be NULL. */
splitplan_status sp_task_check_plan(const sp_reader *reader, const char *token,
                                    splitplan_error *error);

/* Says where parts come from: the tasks of this token or, if that is NULL, the database. */
splitplan_status sp_task_find_origin(const sp_reader *reader, const char *token, sp_arena *arena,
                                     sp_origin *origin, splitplan_error *error);

/* Refuses what only splitplan_job_run would honour, and reads an empty "snapshot" as none. */
splitplan_status sp_task_settle_options(sp_config *config, splitplan_error *error);

#endif

/* An increment: the rows that are new since a job's last run, and the state file that says so. */
#ifndef SP_EXTRACT_INCREMENT_INCREMENT_H
#define SP_EXTRACT_INCREMENT_INCREMENT_H

#include "extract/increment/state.h"
#include "extract/reader.h"
#include "targets/publisher.h"

/* Set `config`, and zero the rest. It must not move. Without "incremental", the calls do nothing.
 */
typedef struct sp_increment {
    const sp_config *config;
    bool is_preview;        /* nothing will be read, so nothing is locked, written or waited for */
    const char *condition;  /* SQL for the new rows */
    const char *last_value; /* the next run's; NULL if there has never been a row */
    bool is_empty;
    sp_commit_log log; /* for the target; its path is NULL if there is no state file */
    sp_state state;
    sp_arena arena;
} sp_increment;

/* Locks and reads the state file, and finishes any run that it notes as pending. */
splitplan_status sp_increment_open(sp_increment *increment, const struct sp_hadoop *hadoop,
                                   splitplan_error *error);

/* Finds the new rows, and waits for the transactions that could still add to them. */
splitplan_status sp_increment_find(sp_increment *increment, const sp_reader *reader,
                                   splitplan_error *error);

/* After the commit: advances the state file, unless the target has done so through the log. */
splitplan_status sp_increment_finish(sp_increment *increment, splitplan_error *error);

void sp_increment_close(sp_increment *increment);

#endif

/*
 * An increment: the rows that are new since a job's last run.
 *
 *     open, then for each attempt: prepare, find, begin_read, conclude, and after the commit finish
 *
 * Without "incremental", the calls do nothing.
 */
#ifndef SP_EXTRACT_INCREMENT_INCREMENT_H
#define SP_EXTRACT_INCREMENT_INCREMENT_H

#include "extract/increment/stateful.h"
#include "extract/increment/stateless.h"
#include "extract/reader.h"

/* The caller sets the first two members, and zeroes the rest. It must not move. */
typedef struct sp_increment {
    const sp_config *config;
    bool is_preview; /* nothing will be read, so nothing is locked, written or waited for */

    const char *condition;           /* SQL for the rows to read */
    const char *last_value;          /* to report */
    bool is_empty;                   /* there are no rows to read */
    bool is_small;                   /* as in sp_window */
    const sp_hidden_columns *hidden; /* to read after each row's own, or NULL */
    const sp_commit_log *log;        /* for the target, or NULL */
    sp_target *left_out; /* the digests of the rows that were read but are not new, or NULL */

    bool is_open;
    bool is_first_load;
    bool is_committed;
    sp_check_column column;
    sp_stateless stateless;
    sp_stateful stateful;
    sp_commit_log own_log;
    splitplan_sink sink;
    sp_arena arena;
} sp_increment;

/* Locks and reads the state file, and finishes any run that it notes as pending. Once is enough. */
splitplan_status sp_increment_open(sp_increment *increment, const struct sp_hadoop *hadoop,
                                   splitplan_error *error);

/* Before the snapshot begins: looks at the check column and at the open transactions. */
splitplan_status sp_increment_prepare(sp_increment *increment, const sp_reader *reader,
                                      splitplan_error *error);

/* Begins the snapshot if need be, and finds the rows to read in it. */
splitplan_status sp_increment_find(sp_increment *increment, const sp_reader *reader,
                                   splitplan_error *error);

/* Puts a filter before the target, which has begun, if the read includes rows that are not new. */
splitplan_status sp_increment_begin_read(sp_increment *increment, const sp_target *target,
                                         sp_exec_request *request, splitplan_error *error);

/* After the read has been checked, and before the commit. */
splitplan_status sp_increment_conclude(sp_increment *increment, splitplan_error *error);

/* Advances the state file, unless the target has done so through the log. */
splitplan_status sp_increment_finish(sp_increment *increment, splitplan_error *error);

/* Before the attempt's target is closed. */
void sp_increment_end_read(sp_increment *increment);

void sp_increment_close(sp_increment *increment);

#endif

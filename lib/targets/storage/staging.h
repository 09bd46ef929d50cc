/*
 * The staging: a hidden local directory in which output is put together. Its locks die with their
 * process.
 *
 *     lock        held alone by a run, and shared by tasks and their coordinator
 *     publisher   held alone by the coordinator
 *     journal     what a resumed run needs
 *     parts/      parts as they are written, and the tasks' journals
 *     new/        the directory as it will be published
 *     work/       files on their way to or from a target that is not local, or into a merge
 *     previous    the old directory, where it cannot be exchanged in one step
 *     moving      the names of files on their way into a directory that stays
 */
#ifndef SP_TARGETS_STORAGE_STAGING_H
#define SP_TARGETS_STORAGE_STAGING_H

#include "base/files.h"
#include "targets/target.h"

#define SP_STAGED_JOURNAL "journal"
#define SP_STAGED_PARTS "parts"
#define SP_TASK_JOURNAL_PREFIX "receipt-"
#define SP_STAGED_NEW "new"
#define SP_STAGED_WORK "work"
#define SP_STAGED_PREVIOUS "previous"
#define SP_STAGED_MOVING "moving"

typedef struct sp_staging {
    const char *path;  /* absolute */
    const char *model; /* the local target, whose access it takes; if NULL, it is private */
    size_t kept_size;  /* how much of `path` names directories that this run must not remove */
    bool needs_repair; /* it holds what the next run needs to repair the target */
    bool is_publisher; /* new/ and work/ are this process's own */
    bool is_locked;    /* the descriptors are open */
    int directory;
    int lock;
    int coordinator_lock;
} sp_staging;

/* Places the staging of a target that is not local among the temporary files. */
splitplan_status sp_staging_place(sp_staging *staging, const char *target, sp_arena *arena,
                                  splitplan_error *error);

/* Makes it and its parents, if they are missing. Messages call the target `shown`. */
splitplan_status sp_staging_lock(sp_staging *staging, sp_role role, const char *shown,
                                 splitplan_error *error);

/* Removes the journal and every part. */
splitplan_status sp_staging_clear(const sp_staging *staging, splitplan_error *error);

/* Makes an empty directory in the staging, in place of any that is there, and gives its path. */
splitplan_status sp_staging_renew(const sp_staging *staging, const char *name, sp_arena *arena,
                                  const char **path, splitplan_error *error);

/* Whether it holds nothing of use and has no other user. If so, it can get none until unlocked. */
bool sp_staging_is_idle(const sp_staging *staging);

/* Does nothing unless it is locked. One that needs repair is never removed. */
void sp_staging_unlock(sp_staging *staging, bool remove);

#endif

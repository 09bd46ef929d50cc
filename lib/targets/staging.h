/*
 * The hidden directory in which output is put together. Its locks die with their process.
 *
 *     lock        held alone by a run, and shared by tasks and their publisher
 *     publisher   held alone by whoever will publish the tasks' parts
 *     journal     what a resumed run needs
 *     parts/      parts as they are written, and the tasks' receipts
 *     new/        the directory as it will be published
 *     previous    the old directory, where it cannot be exchanged in one step
 *     moving      the names of files on their way into a directory that stays
 */
#ifndef SP_TARGETS_STAGING_H
#define SP_TARGETS_STAGING_H

#include "targets/directory.h"
#include "targets/store.h"

#define SP_STAGED_JOURNAL "journal"
#define SP_STAGED_PARTS "parts"
#define SP_RECEIPT_PREFIX "receipt-"
#define SP_STAGED_NEW "new"
#define SP_STAGED_PREVIOUS "previous"
#define SP_STAGED_MOVING "moving"

typedef struct sp_staging {
    const sp_directory *target; /* NULL unless it is locked */
    int directory;
    int lock;
    int publisher_lock;
} sp_staging;

/* Makes it, and the target's parents, if they are missing. */
splitplan_status sp_staging_lock(const sp_directory *target, sp_store_mode mode,
                                 sp_staging *staging, splitplan_error *error);

/* Removes the journal and every part. */
splitplan_status sp_staging_clear(const sp_staging *staging, splitplan_error *error);

/*
 * Makes new/ the target. An old directory that it `replaces` ends up as new/ or as previous, where
 * sp_publish_recover looks after a crash. A failure leaves its cause in errno.
 */
bool sp_staging_swap_in(int directory, const sp_directory *target, bool replaces);

/* Whether it holds nothing of use and has no other user. If so, it can get none until unlocked. */
bool sp_staging_is_idle(const sp_staging *staging);

void sp_staging_unlock(sp_staging *staging, bool remove);

#endif

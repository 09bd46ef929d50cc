/* Where the output goes, and whether what is there may be replaced. Nothing here writes. */
#ifndef SP_TARGETS_DIRECTORY_H
#define SP_TARGETS_DIRECTORY_H

#include "base/files.h"
#include "config/config.h"

#include <sys/types.h>

#define SP_INNER_STAGING_NAME ".splitplan"

typedef struct sp_directory {
    const char *shown; /* as the user wrote it */
    const char *path;  /* absolute, with no links in it */
    const char *parent;
    const char *staging;
    size_t existing_size;   /* how much of `path` was there at first */
    mode_t mode;            /* for the staging directory, which is no more open than the target */
    const char *fixed_role; /* why it cannot be renamed, such as "a mount point"; or NULL */
} sp_directory;

splitplan_status sp_directory_resolve(const char *directory, sp_arena *arena, sp_directory *target,
                                      splitplan_error *error);

/* What it holds now, but for its own staging. */
splitplan_status sp_directory_list(const sp_directory *target, sp_arena *arena, sp_listing *listing,
                                   splitplan_error *error);

/* Lists it, and refuses unless the options allow for that. */
splitplan_status sp_directory_check(const sp_directory *target, const sp_config *config,
                                    sp_arena *arena, sp_listing *listing, splitplan_error *error);

#endif

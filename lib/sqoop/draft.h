/* A set of options that is still being chosen. Like an arena, it remembers its first failure. */
#ifndef SP_SQOOP_DRAFT_H
#define SP_SQOOP_DRAFT_H

#include "config/options.h"

typedef struct sp_draft {
    splitplan_options *options; /* borrowed */
    sp_config config;           /* what the options say now, unchecked */
    splitplan_error failure;
} sp_draft;

void sp_draft_init(sp_draft *draft, splitplan_options *options);

/* NULL restores the default. */
void sp_draft_set(sp_draft *draft, const char *name, const char *value);
void sp_draft_set_flag(sp_draft *draft, const char *name, bool value);

/* Adds an item to an option that is a list with commas. */
void sp_draft_append(sp_draft *draft, sp_arena *arena, const char *name, const char *item);

/* Fails if any change has failed. */
splitplan_status sp_draft_check(const sp_draft *draft, splitplan_error *error);

#endif

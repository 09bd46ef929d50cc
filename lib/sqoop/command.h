/* A parsed command. */
#ifndef SP_SQOOP_COMMAND_H
#define SP_SQOOP_COMMAND_H

#include "sqoop/draft.h"

struct splitplan_sqoop {
    splitplan_sqoop_info info;
    sp_arguments arguments;
    uint64_t split_limit; /* 0 for none */
    sp_arena arena;
};

/* Where a table's parts go: --target-dir, or else a directory that is named after the table. */
const char *sp_sqoop_target(const sp_draft *draft, const char *table);

#endif

/* What a source's SQL reads and calls, through every view, for its snapshot to hold in place. */
#ifndef SP_SOURCE_DEPENDENCIES_H
#define SP_SOURCE_DEPENDENCIES_H

#include "source/source.h"

/* Both add to the source's snapshot. They take any SQL, and may find more than it really uses. */
splitplan_status sp_inspect_sql(sp_source *source, sp_span span, splitplan_error *error);
splitplan_status sp_inspect_table(sp_source *source, const sp_table *table, splitplan_error *error);

#endif

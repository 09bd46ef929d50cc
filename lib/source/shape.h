/* From the table or query that the user named to a shape. */
#ifndef SP_SOURCE_SHAPE_H
#define SP_SOURCE_SHAPE_H

#include "source/source.h"

/* Sets the source's description, shapes, numbering, tables and volatility. */
splitplan_status sp_find_shape(sp_source *source, splitplan_error *error);

/* Scans an option's SQL, and names the option if that fails. NULL gives an empty span. */
splitplan_status sp_scan_option(sp_source *source, const char *option, const char *sql,
                                sp_span *span, splitplan_error *error);

/* Keeps only the rows that meet a parenthesised condition, which may be NULL. */
void sp_narrow(sp_source *source, sp_shape *shape, const char *condition);

/* Rewrites `from`, which is one table, with what the dialect needs to read it in the snapshot. */
void sp_read_as_of(sp_source *source, const sp_snapshot *snapshot);

#endif

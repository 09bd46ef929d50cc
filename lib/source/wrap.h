/* A whole query as a derived table. */
#ifndef SP_SOURCE_WRAP_H
#define SP_SOURCE_WRAP_H

#include "source/source.h"

#define SP_WRAPPED_ALIAS "sp_source"

/* The FROM item, with `marker` in place of $CONDITIONS. */
const char *sp_wrap_query(sp_source *source, const char *marker);

/*
 * Mends the wrapped shape where a derived table would not return what the query does: its columns
 * may have to differ in name, and those of a UNION may be converted.
 */
splitplan_status sp_mend_wrapping(sp_source *source, splitplan_error *error);

#endif

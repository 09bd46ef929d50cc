/* What has to be checked of a source inside the snapshot in which it is read. */
#ifndef SP_SOURCE_RECHECK_H
#define SP_SOURCE_RECHECK_H

#include "source/rowset.h"

/* The source's columns, as the driver reports them now. */
splitplan_status sp_describe_source(sp_rowset *set, splitplan_column **columns, size_t *count,
                                    splitplan_error *error);

/* Fails if the columns or the functions are no longer those that the source was resolved with. */
splitplan_status sp_recheck_definitions(sp_rowset *set, splitplan_error *error);

/* Sets `*reason` to why the rows cannot be cut on the source's key, or NULL. It may scan them. */
splitplan_status sp_find_stream_reason(sp_rowset *set, const char **reason, splitplan_error *error);

#endif

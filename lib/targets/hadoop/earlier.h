/* Adding to what a directory on Hadoop holds from earlier runs. */
#ifndef SP_TARGETS_HADOOP_EARLIER_H
#define SP_TARGETS_HADOOP_EARLIER_H

#include "targets/append.h"
#include "targets/hadoop/hadoop.h"

/* The caller sets the first six fields. */
typedef struct sp_earlier {
    const sp_hadoop *hadoop;
    const sp_config *config;
    sp_arena *arena;
    const char *directory;          /* on Hadoop */
    const sp_hadoop_entry *entries; /* all that it holds */
    size_t count;

    const char *copies; /* a local directory with its manifest and a sample of its other files */
} sp_earlier;

/* Makes `copies` anew, inside the local directory `scratch`. */
splitplan_status sp_earlier_fetch(sp_earlier *earlier, const char *scratch, splitplan_error *error);

/* Fails unless parts of these columns, written as the options say, may join those that are there.
 */
splitplan_status sp_earlier_check(const sp_earlier *earlier, const splitplan_column *columns,
                                  size_t column_count, splitplan_error *error);

/* The same for files whose manifest, if they have one, is in the addition's local directory. */
splitplan_status sp_earlier_check_listing(const sp_addition *addition, const sp_listing *listing,
                                          splitplan_error *error);

/* Numbers the parts of the local extract `spool` after the earlier ones, and lists all in its
 * manifest. */
splitplan_status sp_earlier_continue(const sp_earlier *earlier, const char *spool,
                                     splitplan_error *error);

#endif

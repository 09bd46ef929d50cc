/* What remains of an extract's directory, local or on Hadoop, once a consumer has been at it. */
#ifndef SP_SQOOP_LEFTOVERS_H
#define SP_SQOOP_LEFTOVERS_H

#include "targets/hadoop/hadoop.h"

typedef struct sp_leftovers {
    bool has_parts;     /* anything that readers do not skip */
    bool has_markers;   /* _SUCCESS, the manifest and the like */
    bool has_strangers; /* other hidden files */
    bool is_in_doubt;   /* see sp_leftovers_mark_in_doubt */
} sp_leftovers;

splitplan_status sp_leftovers_find(const sp_hadoop *hadoop, const splitplan_options *options,
                                   sp_arena *arena, sp_place directory, sp_stopping stopping,
                                   sp_leftovers *leftovers, splitplan_error *error);

/* Fails unless its parts have these columns, and are written as the options say. */
splitplan_status sp_leftovers_check(const sp_hadoop *hadoop, const splitplan_options *options,
                                    sp_arena *arena, sp_place directory,
                                    const splitplan_column *columns, size_t column_count,
                                    splitplan_error *error);

/* Notes that the consumer may have copied the parts, which are still there. */
splitplan_status sp_leftovers_mark_in_doubt(const sp_hadoop *hadoop,
                                            const splitplan_options *options, sp_arena *arena,
                                            sp_place directory, splitplan_error *error);

/* The directory, and all in it. */
splitplan_status sp_leftovers_remove(const sp_hadoop *hadoop, const splitplan_options *options,
                                     sp_arena *arena, sp_place directory, splitplan_error *error);

#endif

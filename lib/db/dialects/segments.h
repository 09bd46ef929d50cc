/*
 * Sampling a table that is stored in the order of one integer, on which a range is a seek.
 *
 * A sample is one short segment of the integers, at random, from each equal stretch between the
 * least and the greatest. That is sound only if they are dense: otherwise most rows could lie
 * between two segments. The table's `blocks` is the number of integers in that span if they are,
 * and 0 if not.
 */
#ifndef SP_DB_DIALECTS_SEGMENTS_H
#define SP_DB_DIALECTS_SEGMENTS_H

#include "db/dialects/dialect.h"

typedef struct sp_segment_method {
    const char *integer; /* as SQL */

    /*
     * SELECT `list` FROM a join of the segments, in the outer loop, to `from`. There are at least
     * `count` segments, with the columns sp_segment, from 0, and sp_start, which `start` gives from
     * sp_segment.
     */
    void (*write_join)(sp_buffer *sql, const char *list, size_t count, const char *start,
                       const char *from);
} sp_segment_method;

/* Probes a few places. Sets `blocks` and `rows` if the integers are dense. */
splitplan_status sp_measure_density(sp_connection *connection, sp_arena *arena,
                                    sp_segment_method method, sp_table *table,
                                    splitplan_error *error);

/* Writes the sample of a table whose integers are dense. */
sp_sample_query sp_sample_segments(const sp_connection *connection, sp_arena *arena,
                                   sp_segment_method method, const sp_sampling *sampling);

#endif

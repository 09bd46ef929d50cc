/*
 * The check column of an incremental run, and watermarks: the values of that column at which one
 * increment ends and the next begins. A watermark reaches the server only as a dialect's literal.
 */
#ifndef SP_EXTRACT_WATERMARK_H
#define SP_EXTRACT_WATERMARK_H

#include "source/inspect.h"

/* The caller sets the first two members, and zeroes the rest. */
typedef struct sp_check_column {
    const sp_config *config;
    sp_rowset *set; /* its arena holds every text that the functions return */

    sp_key_part part;
    splitplan_column reported; /* as the driver describes it */

    /* Some servers ignore the offset in a literal, and read it in the session's zone. */
    bool ignores_offsets;
    int64_t offset; /* of that zone in seconds, where it never changes */

    /*
     * Where that zone may repeat an hour each year, this is the column as seconds since 1970.
     * Otherwise its expression is NULL.
     */
    sp_key_part seconds;
} sp_check_column;

/* Looks up "check-column", and refuses one whose values cannot rise with time. */
splitplan_status sp_check_column_find(sp_check_column *column, splitplan_error *error);

/* Reads text as a value of the column, or refuses it. The watermark's text is terminated. */
splitplan_status sp_watermark_parse(const sp_check_column *column, const char *text,
                                    splitplan_value *watermark, splitplan_error *error);

/* The SQL for COLUMN RELATION WATERMARK. */
const char *sp_watermark_condition(const sp_check_column *column, const char *relation,
                                   const splitplan_value *watermark);

/* The highest value among the rows that meet `condition`, which may be NULL; or NULL if none do. */
splitplan_status sp_watermark_highest(const sp_check_column *column, const char *condition,
                                      const char **highest, splitplan_error *error);

/* The database's clock, rounded down to what the column can hold. */
splitplan_status sp_watermark_now(const sp_check_column *column, const char **now,
                                  splitplan_error *error);

#endif

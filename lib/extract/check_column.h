/* An incremental run's check column, and marks: values that rows are compared with. */
#ifndef SP_EXTRACT_CHECK_COLUMN_H
#define SP_EXTRACT_CHECK_COLUMN_H

#include "extract/probe.h"

typedef struct sp_check {
    sp_probe *probe;
    sp_key_part part;
    splitplan_column reported; /* by the driver */

    bool ignores_offsets; /* the server compares instants by the session's clock alone */
    long offset;          /* of that clock in seconds, where it never changes */

    /*
     * Where instants are compared by a clock that repeats an hour each year, the column as seconds
     * since 1970. Otherwise its expression is NULL.
     */
    sp_key_part seconds;
} sp_check;

/* Refuses a column whose values do not rise with time. */
splitplan_status sp_check_find(sp_probe *probe, bool allow_numbers, sp_check *check,
                               splitplan_error *error);

/* Refuses text that is not a value of the column's kind. The mark is terminated. */
splitplan_status sp_check_read_mark(const sp_check *check, const char *text, splitplan_value *mark,
                                    splitplan_error *error);

/* The SQL for COLUMN RELATION MARK. */
const char *sp_check_compare(const sp_check *check, const char *relation,
                             const splitplan_value *mark);

/* Among the rows that meet `condition`, which may be NULL; NULL if there are none. */
splitplan_status sp_check_highest(const sp_check *check, const char *condition,
                                  const char **highest, splitplan_error *error);

/* The database's clock, cut down to what the column can hold. */
splitplan_status sp_check_clock(const sp_check *check, const char **now, splitplan_error *error);

#endif

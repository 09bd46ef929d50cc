/*
 * Small queries on a source, for those who must know something of it before it is read. Each runs
 * in the connection's transaction or, if it has none, in a plain one of its own.
 */
#ifndef SP_SOURCE_INSPECT_H
#define SP_SOURCE_INSPECT_H

#include "source/rowset.h"

/*
 * A column of the source's table or of its output, as typed, in the form in which a key compares
 * it. The rowset may change to the select form that has the column. If the source was resolved
 * with a `filter_column`, an output's name always means that output, here and in a filter.
 */
splitplan_status sp_inspect_column(sp_rowset *set, const char *typed, sp_key_part *part,
                                   splitplan_error *error);

/* An expression over the rows, as the driver reports it. */
splitplan_status sp_inspect_expression(sp_rowset *set, const char *expression,
                                       splitplan_column *column, splitplan_error *error);

/* FUNCTION(part) over the rows that meet `condition`, which may be NULL. The value is decoded. */
splitplan_status sp_inspect_aggregate(sp_rowset *set, const char *function, const sp_key_part *part,
                                      const char *condition, splitplan_value *value,
                                      splitplan_error *error);

/* Likewise, the part's value in the row that follows `offset` others as `order` falls. */
splitplan_status sp_inspect_descending(sp_rowset *set, const sp_key_part *part, const char *order,
                                       const char *condition, uint64_t offset,
                                       splitplan_value *value, splitplan_error *error);

/* Any query that has a small result. */
splitplan_status sp_inspect_rows(sp_rowset *set, const char *sql, sp_rows *rows,
                                 splitplan_error *error);

/* The database's clock, in the session zone. It is read as the column `like`, if one is given. */
splitplan_status sp_inspect_clock(sp_rowset *set, const splitplan_column *like,
                                  splitplan_value *now, splitplan_error *error);

#endif

/* What Sqoop asks of the database before it reads: names, bounds, and the number of splits. */
#ifndef SP_SQOOP_SOURCE_H
#define SP_SQOOP_SOURCE_H

#include "extract/probe.h"
#include "sqoop/command.h"

/* The tables of import-all-tables: for each, its name and then its name as SQL. */
splitplan_status sp_sqoop_list_tables(const splitplan_sqoop *command, sp_probe *probe,
                                      sp_text_list *tables, splitplan_error *error);

/* Completes the source and plan in `options`, which are the probe's own. */
splitplan_status sp_sqoop_settle_source(const splitplan_sqoop *command, sp_probe *probe,
                                        splitplan_options *options, splitplan_error *error);

#endif

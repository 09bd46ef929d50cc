/* What Sqoop asks of the database before it reads: names, bounds, and the number of splits. */
#ifndef SP_SQOOP_SOURCE_H
#define SP_SQOOP_SOURCE_H

#include "extract/probe.h"
#include "sqoop/command.h"
#include "sqoop/draft.h"

/* The tables of import-all-tables: for each, its name and then its name as SQL. */
splitplan_status sp_sqoop_list_tables(const splitplan_sqoop *command, sp_probe *probe,
                                      sp_texts *tables, splitplan_error *error);

/* Completes the options of the source and the plan. */
splitplan_status sp_sqoop_resolve_source(const splitplan_sqoop *command, sp_probe *probe,
                                         sp_draft *draft, splitplan_error *error);

#endif

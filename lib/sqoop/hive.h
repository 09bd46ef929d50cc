/* --hive-import: running Hive's client to look at a table, and to load the parts into it. */
#ifndef SP_SQOOP_HIVE_H
#define SP_SQOOP_HIVE_H

#include "sqoop/hive_load.h"

/* Finds the program that runs scripts, with its first arguments. */
splitplan_status sp_hive_find_program(const sp_draft *draft, sp_texts *command,
                                      splitplan_error *error);

/* Asks Hive about the table, and fits the options to it. `source_name` is NULL for a query. */
splitplan_status sp_hive_inspect(sp_hive_load *load, const char *source_name,
                                 splitplan_error *error);

/* Writes the script and checks the target, so that nothing is copied which Hive could not take. */
splitplan_status sp_hive_prepare(sp_hive_load *load, const splitplan_column *columns, size_t count,
                                 splitplan_error *error);

/* Runs the script, and fails without evidence that the table has the parts. */
splitplan_status sp_hive_run(sp_hive_load *load, splitplan_error *error);

#endif

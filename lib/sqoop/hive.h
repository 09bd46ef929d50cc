/* --hive-import: a script that creates a table and loads the parts, and a program that runs it. */
#ifndef SP_SQOOP_HIVE_H
#define SP_SQOOP_HIVE_H

#include "sqoop/arguments.h"
#include "sqoop/hive_table.h"

typedef struct sp_hive_name {
    const char *database; /* NULL if none is named */
    const char *table;
} sp_hive_name;

/* One table's way into Hive. The caller sets the fields down to `location`, and zeroes the rest. */
typedef struct sp_hive_load {
    sp_arena *arena;
    const sp_arguments *arguments;
    splitplan_options *options;
    const char *table; /* the source's name, which --hive-table overrides */
    const splitplan_column *columns;
    size_t column_count;
    sp_place target;
    const char *from;     /* the target's URI */
    const char *location; /* the URI of an external table, or NULL */

    sp_hive_name name;
    const sp_hive_table *existing; /* NULL unless Hive has described the table */
    bool is_in_place;              /* the target is the table's own directory */
    const char **types;            /* of the columns, in Hive */
    const char *script;
} sp_hive_load;

/* hive.c */

/* The program that runs scripts, and its first arguments. */
splitplan_status sp_hive_find_program(sp_arena *arena, const sp_arguments *arguments,
                                      sp_text_list *command, splitplan_error *error);

/* Asks Hive about the table, fits the options to it, and writes the script. Changes nothing there.
 */
splitplan_status sp_hive_prepare(sp_hive_load *load, splitplan_error *error);

/* Runs the script, and fails without evidence that the table has the parts. */
splitplan_status sp_hive_run(const sp_hive_load *load, splitplan_error *error);

/* hive_options.c */

/* Checks the Hive options against the rest, and adapts the format to Hive. Touches nothing. */
splitplan_status sp_hive_check(sp_arena *arena, const sp_arguments *arguments,
                               splitplan_options *options, splitplan_error *error);

/* Takes from the existing table what the command leaves open, and fails where the two disagree. */
splitplan_status sp_hive_match_storage(const sp_hive_load *load, splitplan_error *error);

/* hive_columns.c */

/* Sets `types`, and the options that make the format write those types. */
splitplan_status sp_hive_choose_types(sp_hive_load *load, splitplan_error *error);

/* hive_script.c */

/* Sets `name`, which the scripts need. */
splitplan_status sp_hive_name_table(sp_hive_load *load, splitplan_error *error);

const char *sp_hive_listing_script(const sp_hive_load *load);
const char *sp_hive_description_script(const sp_hive_load *load);
splitplan_status sp_hive_write_script(sp_hive_load *load, splitplan_error *error);

/* NULL if the table has no partitions. */
const char *sp_hive_partition_key(const sp_hive_load *load);

#endif

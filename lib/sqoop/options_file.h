/* The local files that stand in for arguments. */
#ifndef SP_SQOOP_OPTIONS_FILE_H
#define SP_SQOOP_OPTIONS_FILE_H

#include "base/texts.h"

/* Adds the arguments in an --options-file: one a line. */
splitplan_status sp_read_options_file(sp_arena *arena, const char *path, sp_texts *words,
                                      splitplan_error *error);

/* Adds a key and then its value for each entry of a file of Java properties. */
splitplan_status sp_read_properties_file(sp_arena *arena, const char *path, sp_texts *words,
                                         splitplan_error *error);

#endif

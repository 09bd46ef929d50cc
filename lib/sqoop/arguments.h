/* The grammar of Sqoop's command line: from words to named values. */
#ifndef SP_SQOOP_ARGUMENTS_H
#define SP_SQOOP_ARGUMENTS_H

#include "targets/hadoop/hadoop.h"

/* Zero-initialise it. Everything lives in the arena that it was parsed into. */
typedef struct sp_arguments {
    bool all_tables;
    sp_text_list names; /* each option once */
    sp_text_list values;
    sp_hadoop hadoop;
    bool *is_secret; /* for each of the words given */
} sp_arguments;

/* Warnings go to the options' log. */
splitplan_status sp_arguments_parse(const splitplan_options *options, sp_arena *arena,
                                    const char *const *words, size_t count, sp_arguments *arguments,
                                    splitplan_error *error);

/* The option's value, "true" for a flag, or NULL if it was not given. */
const char *sp_argument(const sp_arguments *arguments, const char *name);

#endif

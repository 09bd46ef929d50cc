/* What help, the manual page and the reference all say. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "cli.h"

#define CLI_TAGLINE "cut a SQL table or query into even ranges, and extract them in parallel"

typedef struct cli_entry {
    const char *name;
    const char *meaning;
} cli_entry;

/* Each ends with a NULL name. */
extern const cli_entry cli_exit_statuses[];
extern const cli_entry cli_variables[];

typedef struct cli_option_text {
    char usage[128];   /* -m, --num-mappers N */
    char meaning[512]; /* with the default */
} cli_option_text;

cli_option_text cli_describe_option(const splitplan_option_info *option);

#endif

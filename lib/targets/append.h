/* Whether new parts can be read together with those that a target holds already. */
#ifndef SP_TARGETS_APPEND_H
#define SP_TARGETS_APPEND_H

#include "base/files.h"
#include "targets/manifest.h"

typedef struct sp_addition {
    const sp_config *config;
    const splitplan_column *columns;
    size_t column_count;
    const char *shown;     /* the target, as the user wrote it */
    const char *directory; /* holds the target's files, or copies of some of them; may be NULL */
    const sp_format_spec *format; /* NULL for the one that the options choose */
} sp_addition;

/*
 * Refuses parts whose columns, format, delimiters, compression or header differ from the target's.
 * `manifest` may be NULL. A file that it does not list is judged by its name and, if it is in the
 * directory, by its contents.
 */
splitplan_status sp_append_check(const sp_addition *addition, const json_t *manifest,
                                 const sp_listing *listing, splitplan_error *error);

#endif

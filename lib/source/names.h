/*
 * Names as people type them: bare or in any kind of quotes, and in another case where only one
 * object matches. What is stored exactly as typed comes first.
 */
#ifndef SP_SOURCE_NAMES_H
#define SP_SOURCE_NAMES_H

#include "source/source.h"

/* The dialect's quoted form. */
const char *sp_quote(sp_source *source, const char *name);

splitplan_status sp_find_typed_table(sp_source *source, const char *typed, const sp_table **table,
                                     splitplan_error *error);

typedef struct sp_names {
    const char *const *items;
    size_t count;
} sp_names;

/* None for a NULL table. */
sp_names sp_table_column_names(sp_source *source, const sp_table *table);
sp_names sp_output_names(sp_source *source);
sp_names sp_column_names(sp_source *source, const splitplan_column *columns, size_t count);

/* The columns that can be named beside the present shape's FROM, as far as they are known. */
sp_names sp_names_in_scope(sp_source *source);

/* Whether the name at `index` is, in any case, also one of those before it. */
bool sp_is_repeat(sp_names names, size_t index);
bool sp_has_repeats(sp_names names);

/* The one name that `typed` means, or NULL. */
const char *sp_match_name(sp_source *source, sp_names names, const char *typed);

/* The failure for a column that matched none of `names`, or several. */
splitplan_status sp_refuse_column(sp_source *source, sp_names names, const char *typed,
                                  splitplan_error *error);

/* A table's select list, from "a, b". */
splitplan_status sp_list_columns(sp_source *source, const sp_table *table, const char *typed,
                                 const char **list, splitplan_error *error);

#endif

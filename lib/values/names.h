/* Names as users type them: lists such as `a, "b,c"` or `a=decimal(9,2)`, and finding one. */
#ifndef SP_VALUES_NAMES_H
#define SP_VALUES_NAMES_H

#include "base/slice.h"
#include "base/text.h"

#include <splitplan/batch.h>

/*
 * The items of a list, which may be NULL: trimmed, with their quotes, and without empty ones. A
 * comma does not end an item inside "", ``, (), or the <> of a type that follows an equals sign.
 */
sp_texts sp_split_names(sp_arena *arena, const char *list);

/* Cuts NAME=VALUE at its last equals sign outside quotes, and trims both. False if it has none. */
bool sp_split_pair(sp_arena *arena, const char *item, const char **name, const char **value);

/* A name without the "" or `` around it, and with each doubled quote inside them made single. */
const char *sp_unquote_name(sp_arena *arena, const char *name);

/*
 * A search for a name, in which exact matches hide those that differ in letter case. Set `wanted`,
 * zero the rest, and offer each candidate in turn. The name is found if `matches` is 1.
 */
typedef struct sp_lookup {
    const char *wanted;
    size_t offered;
    size_t matches;
    size_t index; /* of the first match */
    bool is_exact;
} sp_lookup;

/* NULL counts as a candidate, and matches nothing. */
void sp_lookup_offer(sp_lookup *lookup, const char *candidate);

/* Looks a column up in that way. The failure says that there is none, or more than one. */
splitplan_status sp_column_index(const splitplan_column *columns, size_t count, const char *name,
                                 size_t *index, splitplan_error *error);

/* A type as SQL spells it: a word, which may be followed by (SIZE) or (SIZE,SCALE). */
typedef struct sp_type_name {
    sp_slice word;
    bool has_brackets;
    bool is_well_formed;
    unsigned size;
    unsigned scale;
} sp_type_name;

sp_type_name sp_type_name_parse(sp_slice text);

#endif

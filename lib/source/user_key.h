/* The key that the user asked for: --split-by, a numbering's order, or a saved plan's. */
#ifndef SP_SOURCE_USER_KEY_H
#define SP_SOURCE_USER_KEY_H

#include "source/source.h"

/* Sets `asked`, in whichever of the source's shapes the key is valid in. */
splitplan_status sp_resolve_key(sp_source *source, splitplan_error *error);

/* A parenthesised condition for the rows within --key-min and --key-max, or NULL if there are none.
 */
const char *sp_within_bounds(sp_source *source, const sp_key_part *part);

#endif

/* Typed columns in Arrow's C data interface. Every node owns its memory, so each can be moved. */
#ifndef SP_FORMATS_ARROW_H
#define SP_FORMATS_ARROW_H

#include "formats/typed/vector.h"

#include <splitplan/arrow.h>

/* Both give a struct with a child for each field, and leave nothing to release if they fail. */

splitplan_status sp_arrow_export_schema(const sp_schema *schema, struct ArrowSchema *out,
                                        splitplan_error *error);

/* Takes the rows of the vectors, of which there is one at least, with no copy. */
splitplan_status sp_arrow_export_array(sp_vectors *vectors, struct ArrowArray *out,
                                       splitplan_error *error);

#endif

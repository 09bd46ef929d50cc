/* Values that their column's type cannot hold, and the options that will store them. */
#ifndef SP_FORMATS_TYPED_MISFITS_H
#define SP_FORMATS_TYPED_MISFITS_H

#include "formats/typed/field.h"

#include <stdatomic.h>

/*
 * Notes in `marks`, which has one for each column and starts as zeros, which columns hold such a
 * value. Returns whether the batch has any.
 */
bool sp_schema_mark_misfits(const sp_schema *schema, const splitplan_batch *batch,
                            atomic_uchar *marks);

/* Makes the error about one value name all the marked columns, and the remedy for them all. */
void sp_schema_explain_misfits(const sp_schema *schema, const sp_config *config,
                               const atomic_uchar *marks, splitplan_error *error);

#endif

/* Telling from its first records whether a text file is laid out as a new part would be. */
#ifndef SP_TARGETS_TEXT_SHAPE_H
#define SP_TARGETS_TEXT_SHAPE_H

#include "config/config.h"

#include <splitplan/batch.h>

typedef struct sp_text_shape {
    const sp_config *config; /* with the format and the codec under their usual names */
    const splitplan_column *columns;
    size_t column_count;
    const sp_buffer *header; /* even if the options leave it out; empty if the format has none */
} sp_text_shape;

/* `*difference` completes a sentence about the file, or is left alone if none is found. */
splitplan_status sp_text_compare_shape(const char *path, const sp_text_shape *shape,
                                       sp_arena *arena, const char **difference,
                                       splitplan_error *error);

#endif

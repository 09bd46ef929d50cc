/* The select lists that bring a source's columns back exactly. */
#ifndef SP_SOURCE_READINGS_H
#define SP_SOURCE_READINGS_H

#include "source/source.h"

/*
 * Corrects the columns' types, and returns the list that reads them as sp_c0, sp_c1 and so on, or
 * NULL if they need none. `decoders` may be NULL.
 */
const char *sp_plan_readings(sp_source *source, splitplan_column *columns, size_t count,
                             sp_decoder *decoders);

/* The shape's `exact_list`, from the columns as they were described; NULL if it can have none. */
const char *sp_plan_readings_in_place(sp_source *source, const splitplan_column *columns,
                                      size_t count);

#endif

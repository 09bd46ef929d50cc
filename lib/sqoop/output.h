/* From Sqoop's arguments to the format: its delimiters, NULL markers, codec and file names. */
#ifndef SP_SQOOP_OUTPUT_H
#define SP_SQOOP_OUTPUT_H

#include "sqoop/arguments.h"
#include "sqoop/draft.h"

splitplan_status sp_translate_output(sp_arena *arena, const sp_arguments *arguments,
                                     sp_draft *draft, splitplan_error *error);

#endif

/* The time zones that Sqoop's mappers and their JDBC driver would have had. */
#ifndef SP_SQOOP_ZONE_H
#define SP_SQOOP_ZONE_H

#include "extract/probe.h"
#include "sqoop/arguments.h"
#include "sqoop/draft.h"

#include <splitplan/sqoop.h>

/* Sets the zones that the command line decides, in the options and in `info`. */
splitplan_status sp_translate_zone(sp_arena *arena, const sp_arguments *arguments, sp_draft *draft,
                                   splitplan_sqoop_info *info, splitplan_error *error);

/* Sets the zone that only the server can tell. It is for text alone. */
splitplan_status sp_resolve_zone(sp_probe *probe, sp_draft *draft, splitplan_error *error);

#endif

/* The time zones that Sqoop's mappers and their JDBC driver would have had. */
#ifndef SP_SQOOP_ZONE_H
#define SP_SQOOP_ZONE_H

#include "extract/probe.h"
#include "sqoop/command.h"

/* Sets the zones in the options and the command's info. The format must have been chosen. */
splitplan_status sp_translate_zone(splitplan_sqoop *command, splitplan_options *options,
                                   splitplan_error *error);

/* Sets what only the server can tell. `options` are the probe's own. */
splitplan_status sp_settle_zone(sp_probe *probe, splitplan_options *options,
                                splitplan_error *error);

#endif

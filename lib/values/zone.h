/*
 * Time zones as values. The C library knows one zone for the whole process, and takes a name that
 * it does not know for UTC. Offsets are seconds east of Greenwich.
 */
#ifndef SP_VALUES_ZONE_H
#define SP_VALUES_ZONE_H

#include "base/arena.h"

typedef struct sp_zone sp_zone;

/* `name` is an offset such as +08:00, or as in TZ: Europe/Paris, a path, or a rule like GMT-8. */
splitplan_status sp_zone_load(sp_arena *arena, const char *name, const sp_zone **zone,
                              splitplan_error *error);

int32_t sp_zone_offset(const sp_zone *zone, int64_t instant);

/* The offset of a time on the zone's clock. Around a change it is the earlier one, as in Java. */
int32_t sp_zone_clock_offset(const sp_zone *zone, int64_t clock);

/* Whether two zones keep the same clock at every hour from 1970 to 2040. */
bool sp_zones_agree(const sp_zone *a, const sp_zone *b);

/* This process's zone. The result is a path only if the zone comes from a file that has no name. */
const char *sp_zone_local_name(sp_arena *arena);

/* Java's GMT+8, UTC+0800 and +08:00 lie east of Greenwich, which TZ writes as GMT-08:00. */
const char *sp_zone_from_java(sp_arena *arena, const char *name);

/* Likewise for a bare offset such as +08:00. Any other name, and NULL, stays as it is. */
const char *sp_zone_from_offset(sp_arena *arena, const char *name);

/* A zone of TZ's spelling as MySQL's time_zone takes it. An offset needs no tables there. */
const char *sp_zone_for_mysql(sp_arena *arena, const char *name);

#endif

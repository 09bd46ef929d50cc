/*
 * The zone that a part's local times are in. A format's record has that zone's offsets, by which
 * descriptions are compared, and a manifest or a receipt has its name beside the format.
 */
#ifndef SP_TARGETS_LOCAL_TIME_H
#define SP_TARGETS_LOCAL_TIME_H

#include "config/config.h"

#include <splitplan/batch.h>

#include <jansson.h>

typedef struct sp_local_time {
    const char *name;    /* NULL if it was not recorded */
    const char *offsets; /* in winter and in summer, as "+0100/+0200"; may be NULL with a name */
} sp_local_time;

/* Adds this process's offsets to a format's record if they shape the parts. Returns failures. */
int sp_local_time_describe(json_t *format, const sp_config *config, const splitplan_column *columns,
                           size_t count);

/* This process's zone, if the format depends on it and other machines can know it; else NULL. */
const char *sp_local_time_name(const json_t *format, sp_arena *arena);

/* From a format's record, and the name that was recorded with it, if any. */
sp_local_time sp_local_time_of(const json_t *format, const char *name);

/* Sets `*difference` to words such as "Asia/Tokyo (+0900/+0900), not UTC (+0000/+0000)", or NULL.
 */
splitplan_status sp_local_time_compare(sp_local_time found, sp_local_time wanted, sp_arena *arena,
                                       const char **difference, splitplan_error *error);

/* Makes `variant` write local times as the recorded parts have them, or fails. */
splitplan_status sp_local_time_adopt(const json_t *format, const char *name, sp_config *variant,
                                     splitplan_error *error);

#endif

#include "targets/local_time.h"

#include "values/zone.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define OFFSETS_KEY "time-zone"

static const time_t winter_and_summer[] = {1705320000, 1721044800};

typedef struct offsets {
    char text[64];
} offsets;

static offsets own_offsets(void)
{
    offsets own = {""};
    size_t size = 0;
    tzset();
    for (size_t i = 0; i < SP_COUNT(winter_and_summer); i++) {
        struct tm local;
        if (localtime_r(&winter_and_summer[i], &local))
            size +=
                strftime(own.text + size, sizeof own.text - size, i == 0 ? "%z" : "/%z", &local);
    }
    return own;
}

static const char *offsets_of(const sp_zone *zone, sp_arena *arena)
{
    sp_buffer text = {0};
    for (size_t i = 0; i < SP_COUNT(winter_and_summer); i++) {
        const int minutes = sp_zone_offset(zone, winter_and_summer[i]) / 60;
        sp_buffer_printf(&text, "%s%c%02d%02d", i == 0 ? "" : "/", minutes < 0 ? '-' : '+',
                         abs(minutes) / 60, abs(minutes) % 60);
    }
    return sp_arena_take(arena, &text);
}

static bool is_moved(const sp_config *config, splitplan_type type)
{
    const char *server = config->format.connection_zone;
    if (config->format.hive_parquet)
        return type == SPLITPLAN_TYPE_TIMESTAMP_TZ;
    if (strcmp(config->format.name, "sqoop") != 0 || (server && strcmp(server, "LOCAL") == 0))
        return false;
    return type == SPLITPLAN_TYPE_TIMESTAMP_TZ || type == SPLITPLAN_TYPE_TIME_TZ ||
           (server && type == SPLITPLAN_TYPE_TIMESTAMP);
}

int sp_local_time_describe(json_t *format, const sp_config *config, const splitplan_column *columns,
                           size_t count)
{
    bool moves = false;
    for (size_t i = 0; i < count; i++)
        moves |= is_moved(config, columns[i].type);
    if (!moves || config->format.utc || config->format.client_zone)
        return 0;
    const offsets own = own_offsets();
    return json_object_set_new(format, OFFSETS_KEY, json_string(own.text));
}

const char *sp_local_time_name(const json_t *format, sp_arena *arena)
{
    const char *name = json_object_get(format, OFFSETS_KEY) ? sp_zone_local_name(arena) : NULL;
    return name && *name != '/' ? name : NULL;
}

sp_local_time sp_local_time_of(const json_t *format, const char *name)
{
    const char *chosen = json_is_true(json_object_get(format, "utc"))
                             ? "UTC"
                             : json_string_value(json_object_get(format, "client-zone"));
    return (sp_local_time){chosen ? chosen : name,
                           json_string_value(json_object_get(format, OFFSETS_KEY))};
}

/* `*zone` stays NULL if there is no name. */
static splitplan_status load(sp_local_time *time, sp_arena *arena, const sp_zone **zone,
                             splitplan_error *error)
{
    if (!time->name)
        return SPLITPLAN_OK;
    SP_TRY(sp_zone_load(arena, time->name, zone, error));
    time->offsets = offsets_of(*zone, arena);
    return sp_arena_check(arena, error);
}

splitplan_status sp_local_time_compare(sp_local_time found, sp_local_time wanted, sp_arena *arena,
                                       const char **difference, splitplan_error *error)
{
    *difference = NULL;
    if (found.name && wanted.name && strcmp(found.name, wanted.name) == 0)
        return SPLITPLAN_OK;
    const sp_zone *a = NULL;
    const sp_zone *b = NULL;
    SP_TRY(load(&found, arena, &a, error));
    SP_TRY(load(&wanted, arena, &b, error));
    if (!found.offsets || !wanted.offsets ||
        (a && b ? sp_zones_agree(a, b) : strcmp(found.offsets, wanted.offsets) == 0))
        return SPLITPLAN_OK;
    *difference = sp_arena_printf(arena, "%s (%s), not %s (%s)", a ? found.name : "one zone",
                                  found.offsets, b ? wanted.name : "another", wanted.offsets);
    return sp_arena_check(arena, error);
}

splitplan_status sp_local_time_adopt(const json_t *format, const char *name, sp_config *variant,
                                     splitplan_error *error)
{
    const char *recorded = json_string_value(json_object_get(format, OFFSETS_KEY));
    if (recorded && name)
        variant->format.client_zone = name;
    const offsets own = own_offsets();
    if (!recorded || name || strcmp(recorded, own.text) == 0)
        return SPLITPLAN_OK;
    sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                    "the parts hold local times of another time zone, whose offsets are %s",
                    recorded);
    return sp_hint(error, "set TZ as it was when they were written");
}

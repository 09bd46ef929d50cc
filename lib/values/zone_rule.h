/* POSIX's rule for a time zone, such as CET-1CEST,M3.5.0,M10.5.0/3. */
#ifndef SP_VALUES_ZONE_RULE_H
#define SP_VALUES_ZONE_RULE_H

#include "values/cursor.h"

#include <stdint.h>

/* When in each year the clock changes. */
typedef struct sp_zone_change {
    int month; /* 0 if `day` counts from the start of the year */
    int week;  /* 5 is the last */
    int day;   /* of the week, from Sunday; or of the year, from 0 */
    bool skips_leap_day;
    int32_t seconds; /* after that day's midnight */
} sp_zone_change;

typedef struct sp_zone_rule {
    int32_t standard; /* seconds east of Greenwich, as is the next */
    int32_t summer;
    sp_zone_change start;
    sp_zone_change end;
} sp_zone_rule;

bool sp_zone_rule_parse(sp_cursor text, sp_zone_rule *rule);

int32_t sp_zone_rule_offset(const sp_zone_rule *rule, int64_t instant);

#endif

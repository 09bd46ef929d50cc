#include "db/drivers/mysql/mark.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

#define NAME "'splitplan %016" PRIx64 "%016" PRIx64 "'"

sp_mysql_mark sp_mysql_new_mark(void)
{
    /* Without a name that is surely unique, no query is stopped. */
    sp_mysql_mark mark = {"DO 0", "DO 0"};
    uint64_t name[2];
    if (getentropy(name, sizeof name) == 0) {
        (void)snprintf(mark.set, sizeof mark.set, "DO GET_LOCK(" NAME ", 0)", name[0], name[1]);
        (void)snprintf(mark.kill, sizeof mark.kill, "KILL QUERY IS_USED_LOCK(" NAME ")", name[0],
                       name[1]);
    }
    return mark;
}

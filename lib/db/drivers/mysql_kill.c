#include "db/drivers/mysql_kill.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

#define NAME "'splitplan %016" PRIx64 "%016" PRIx64 "'"

sp_mysql_kill sp_mysql_new_kill(void)
{
    /* Without a name that is surely unique, no query is stopped. */
    sp_mysql_kill kill = {"DO 0", "DO 0"};
    uint64_t name[2];
    if (getentropy(name, sizeof name) == 0) {
        (void)snprintf(kill.take_lock, sizeof kill.take_lock, "DO GET_LOCK(" NAME ", 0)", name[0],
                       name[1]);
        (void)snprintf(kill.stop_query, sizeof kill.stop_query, "KILL QUERY IS_USED_LOCK(" NAME ")",
                       name[0], name[1]);
    }
    return kill;
}

/* The codes and types of MySQL and PostgreSQL, for their own drivers and for ODBC alike. */
#include "base/text.h"
#include "db/drivers/transport.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

#define LOCK_NAME "'splitplan %016" PRIx64 "%016" PRIx64 "'"

bool sp_is_among(unsigned code, const unsigned *codes)
{
    while (*codes && *codes != code)
        codes++;
    return *codes != 0;
}

bool sp_mysql_is_transient(unsigned code)
{
    static const unsigned codes[] = {
        1040, 1203, 1226,                   /* too many connections */
        1053, 1152, 1927, 3169, 4031,       /* shut down, killed or idle for too long */
        1158, 1159, 1160, 1161,             /* the server's reads and writes */
        2002, 2003, 2005, 2006, 2013, 2055, /* not reached, or lost */
        2027,                               /* a packet that was cut short */
        0,
    };
    return sp_is_among(code, codes);
}

sp_mysql_kill sp_mysql_new_kill(void)
{
    /* Without a name that is surely unique, no query is stopped. */
    sp_mysql_kill kill = {"DO 0", "DO 0"};
    uint64_t name[2];
    if (getentropy(name, sizeof name) == 0) {
        (void)snprintf(kill.take_lock, sizeof kill.take_lock, "DO GET_LOCK(" LOCK_NAME ", 0)",
                       name[0], name[1]);
        (void)snprintf(kill.stop_query, sizeof kill.stop_query,
                       "KILL QUERY IS_USED_LOCK(" LOCK_NAME ")", name[0], name[1]);
    }
    return kill;
}

/* These are shutdowns, timeouts of a session, too many connections, and conflicts on a standby. */
bool sp_postgres_is_transient(const char *sqlstate)
{
    return sp_starts_with(sqlstate, "08") ||
           sp_is_one_of(sqlstate, "57P01|57P02|57P03|57P05|25P03|25P04|53300|40001|40P01");
}

const sp_postgres_type sp_postgres_types[] = {
    {"bool", 16, SPLITPLAN_TYPE_BOOLEAN, 0, false},
    {"bytea", 17, SPLITPLAN_TYPE_BINARY, 0, false},
    {"name", 19, SPLITPLAN_TYPE_TEXT, 0, false},
    {"int8", 20, SPLITPLAN_TYPE_INTEGER, 64, false},
    {"int2", 21, SPLITPLAN_TYPE_INTEGER, 16, false},
    {"int4", 23, SPLITPLAN_TYPE_INTEGER, 32, false},
    {"text", 25, SPLITPLAN_TYPE_TEXT, 0, false},
    {"oid", 26, SPLITPLAN_TYPE_INTEGER, 32, true},
    {"tid", 27, SPLITPLAN_TYPE_OTHER, 0, false},
    {"json", 114, SPLITPLAN_TYPE_JSON, 0, false},
    {"float4", 700, SPLITPLAN_TYPE_FLOAT, 32, false},
    {"float8", 701, SPLITPLAN_TYPE_FLOAT, 64, false},
    {"bpchar", 1042, SPLITPLAN_TYPE_TEXT, 0, false},
    {"varchar", 1043, SPLITPLAN_TYPE_TEXT, 0, false},
    {"date", 1082, SPLITPLAN_TYPE_DATE, 0, false},
    {"time", 1083, SPLITPLAN_TYPE_TIME, 0, false},
    {"timestamp", 1114, SPLITPLAN_TYPE_TIMESTAMP, 0, false},
    {"timestamptz", 1184, SPLITPLAN_TYPE_TIMESTAMP_TZ, 0, false},
    {"timetz", 1266, SPLITPLAN_TYPE_TIME_TZ, 0, false},
    {"numeric", 1700, SPLITPLAN_TYPE_DECIMAL, 0, false},
    {"uuid", 2950, SPLITPLAN_TYPE_UUID, 0, false},
    {"jsonb", 3802, SPLITPLAN_TYPE_JSON, 0, false},
    {0},
};

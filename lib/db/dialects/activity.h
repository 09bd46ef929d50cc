/* The part of a dialect that tells an incremental job what else the server is doing. */
#ifndef SP_DB_DIALECTS_ACTIVITY_H
#define SP_DB_DIALECTS_ACTIVITY_H

#include "db/dialects/snapshot.h"

/* What an open transaction has done so far. Each level includes those before it. */
typedef enum sp_involvement {
    SP_IS_OPEN,
    SP_HAS_WRITTEN,
    SP_HAS_WRITTEN_SOURCE /* or the server does not say what it has written */
} sp_involvement;

/* The columns of a list of transactions. */
enum {
    SP_TRANSACTION_ID,          /* lasts as long as it does; it may be listed under several */
    SP_TRANSACTION_INVOLVEMENT, /* an sp_involvement */
    SP_TRANSACTION_AGE          /* in seconds, or NULL if the user may not know */
};

typedef struct sp_activity {
    const char *database; /* its name; "" if it has none */
    const char *cluster;  /* is the same on a server's standbys, and after a restart */
    const char *server;   /* tells one server of a cluster from another */
    double now;           /* the server's clock, in seconds since 1970 */
    double zone_offset;   /* of the session's zone, in seconds east of UTC */
    double replayed;      /* what was committed before this time can be read here */
    sp_rows transactions; /* those of other connections that are open */
    bool is_complete;     /* the list is shown to lack none */
} sp_activity;

/* Optional. It is called outside a transaction. `reads` has the source's tables. */
typedef splitplan_status sp_observe_fn(sp_connection *connection, sp_arena *arena,
                                       const sp_snapshot *reads, sp_activity *activity,
                                       splitplan_error *error);

/* Fills in the members before `transactions`, from one row that has them in their order. */
static inline void sp_activity_read(sp_activity *activity, const sp_rows *row)
{
    *activity = (sp_activity){sp_rows_string(row, 0, 0), sp_rows_string(row, 0, 1),
                              sp_rows_string(row, 0, 2), sp_rows_number(row, 0, 3),
                              sp_rows_number(row, 0, 4), .replayed = sp_rows_number(row, 0, 5)};
}

#endif

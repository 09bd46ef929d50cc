/* Small questions to a source before it is read, on a connection of their own. */
#ifndef SP_EXTRACT_PROBE_H
#define SP_EXTRACT_PROBE_H

#include "source/inspect.h"

/* The caller sets the first two fields. It connects when it is first needed. */
typedef struct sp_probe {
    const sp_config *config;
    sp_arena *arena;
    sp_connection *connection;
    const sp_source *source;
    sp_rowset set;
} sp_probe;

/* Sets `connection`. */
splitplan_status sp_probe_connect(sp_probe *probe, splitplan_error *error);

/* Sets `connection` and `source`. */
splitplan_status sp_probe_open(sp_probe *probe, splitplan_error *error);

/* Starts a plain transaction, which has the session's settings. The dialect's `end` ends it. */
splitplan_status sp_probe_begin(sp_probe *probe, splitplan_error *error);

/* A small query, in a transaction of its own. */
splitplan_status sp_probe_rows(sp_probe *probe, const char *sql, sp_rows *rows,
                               splitplan_error *error);

/* FUNCTION(part) over the source's rows that meet `condition`, which may be NULL. */
splitplan_status sp_probe_aggregate(sp_probe *probe, const char *function, const sp_key_part *part,
                                    const char *condition, splitplan_value *value,
                                    splitplan_error *error);

const char *sp_probe_quote(const sp_probe *probe, const char *name);

/* An expression over the source, as the driver reports it. */
splitplan_status sp_probe_describe(sp_probe *probe, const char *expression,
                                   splitplan_column *column, splitplan_error *error);

/* The database's clock, in its session's zone; read as the column `like`, unless that is NULL. */
splitplan_status sp_probe_clock(sp_probe *probe, const splitplan_column *like, splitplan_value *now,
                                splitplan_error *error);

/* Leaves it ready for use. */
void sp_probe_close(sp_probe *probe);

/* Both conditions; either may be NULL. */
const char *sp_both_conditions(sp_arena *arena, const char *first, const char *second);

#endif

/* One stay at a source: its connections, its snapshot, its plan and the read plan through it. */
#ifndef SP_EXTRACT_READER_H
#define SP_EXTRACT_READER_H

#include "exec/executor.h"

typedef struct sp_reader_request {
    const splitplan_plan *saved; /* NULL to plan the source that the options name */
    size_t connections;          /* at most */
    const size_t *splits;        /* as in sp_planner_request */
    size_t split_count;
    size_t least_queries;
} sp_reader_request;

/* Zero-initialise it, and do not move it. */
typedef struct sp_reader {
    const sp_config *config;
    double started;
    sp_pool *pool;
    sp_source *source;
    const sp_source_info *info;
    sp_snapshot snapshot;
    splitplan_plan *plan;
    const sp_read_plan *read_plan;
    bool is_rejected; /* a check has found that what was read must not be used */
} sp_reader;

/* Connects, begins and surveys. The reader must be closed even after a failure. */
splitplan_status sp_reader_open(sp_reader *reader, const sp_config *config,
                                const sp_reader_request *request, splitplan_error *error);
void sp_reader_close(sp_reader *reader);

/* Whether the first connection was ever made. */
bool sp_reader_connected(const sp_reader *reader);

/* Calls the sink's `begin` with the plan and the columns. */
splitplan_status sp_reader_begin_sink(const sp_reader *reader, const splitplan_sink *sink,
                                      splitplan_error *error);

/* The orders for reading the read plan into a sink. */
sp_exec_request sp_reader_exec_request(const sp_reader *reader, const splitplan_sink *sink,
                                       const bool *wanted);

/* After the last read: fails if something that no lock can prevent has spoilt the snapshot. */
splitplan_status sp_reader_check_snapshot(sp_reader *reader, splitplan_error *error);

/* The last check before publishing. Nothing can be read afterwards. */
splitplan_status sp_reader_check_after_snapshot(sp_reader *reader, splitplan_error *error);

/* Logs the plan's warning that its rows are not shown to be from one point in time, if any. */
void sp_reader_warn_of_consistency(const sp_reader *reader);

/* Why a row that has not changed may be in another split in another snapshot, or NULL. */
const char *sp_reader_why_snapshot_bound(const sp_reader *reader);

/* Why a row may be in another split when it is read again in the same snapshot, or NULL. */
const char *sp_reader_why_read_once(const sp_reader *reader);

/* Names the database and the user, with no secret. */
const char *sp_reader_origin(const sp_reader *reader, sp_arena *arena);

#endif

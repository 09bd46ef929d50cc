/* Following a read plan: a thread for each connection, retries, and progress. */
#ifndef SP_EXEC_EXECUTOR_H
#define SP_EXEC_EXECUTOR_H

#include "db/session.h"
#include "exec/request.h"

/* Reads the wanted splits into the sink, and ends each. The session can then read again. */
splitplan_status sp_exec_run(sp_session *session, const sp_exec_request *request,
                             sp_exec_stats *stats, splitplan_error *error);

#endif

/*
 * Extracting several tables or queries at one point in time, with one set of connections.
 *
 * Open a session, add all of its sources, plan and extract each in any order, and close it. One
 * thread at a time may use a session and its sources.
 */
#ifndef SPLITPLAN_SESSION_H
#define SPLITPLAN_SESSION_H

#include <splitplan/arrow.h>
#include <splitplan/run.h>

SPLITPLAN_BEGIN_DECLS

typedef struct splitplan_session splitplan_session;

/* A table or query of a session. It belongs to the session, and lives until that is closed. */
typedef struct splitplan_source splitplan_source;

/*
 * Logs in. It takes the connection options, "jobs", "retries", "allow-row-security", "snapshot" and
 * "no-snapshot", and these hold for every source. The options are copied. Their hooks, cancellation
 * token, driver and open connection serve all sources too, and must outlive the session.
 */
SPLITPLAN_API splitplan_status splitplan_session_open(const splitplan_options *options,
                                                      splitplan_session **session,
                                                      splitplan_error *error);

/*
 * Adds the table or query that `options` names, with its options for planning and output, which are
 * copied. A `plan` may name the source and its cuts instead; it must outlive the session. After a
 * failure the session is as it was.
 *
 * The snapshot begins when a source is first planned or extracted, and covers the sources that
 * have been added by then. No more can be added afterwards. Where connections cannot share a
 * snapshot, several sources are read on one connection, in one transaction, unless the session has
 * "no-snapshot".
 */
SPLITPLAN_API splitplan_status splitplan_session_add(splitplan_session *session,
                                                     const splitplan_options *options,
                                                     const splitplan_plan *plan,
                                                     splitplan_source **source,
                                                     splitplan_error *error);

/* Ends the snapshot, logs out, and frees the sources. Plans and reports live on. Accepts NULL. */
SPLITPLAN_API void splitplan_session_close(splitplan_session *session);

/* As splitplan_plan_source, inside the snapshot. A source can be extracted without this call. */
SPLITPLAN_API splitplan_status splitplan_source_plan(splitplan_source *source,
                                                     splitplan_plan **plan, splitplan_error *error);

/*
 * As splitplan_run, inside the snapshot. Each source is extracted once, and is committed by itself.
 * The snapshot ends with the last one.
 *
 * A session never starts over at a new point in time. Where a failure leaves no connection in the
 * snapshot, the remaining sources fail with SPLITPLAN_ERROR_CONNECTION.
 */
SPLITPLAN_API splitplan_status splitplan_source_run(splitplan_source *source,
                                                    const splitplan_sink *sink,
                                                    splitplan_report **report,
                                                    splitplan_error *error);

/*
 * In place of splitplan_source_run: as splitplan_arrow_stream, for all of the source. Release the
 * stream before the next call on the session. Releasing it early counts as a failed extraction.
 */
SPLITPLAN_API splitplan_status splitplan_source_arrow_stream(splitplan_source *source,
                                                             struct ArrowArrayStream *stream,
                                                             splitplan_error *error);

SPLITPLAN_END_DECLS

#endif

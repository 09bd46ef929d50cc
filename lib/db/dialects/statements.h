/* Ways of running statements that every dialect needs. */
#ifndef SP_DB_DIALECTS_STATEMENTS_H
#define SP_DB_DIALECTS_STATEMENTS_H

#include "db/dialects/dialect.h"

/* Runs the statement that `format` makes. */
splitplan_status sp_execute(sp_connection *connection, splitplan_error *error, const char *format,
                            ...) SP_PRINTF(3, 4);

/* Likewise, for a small result. */
splitplan_status sp_fetch_rows(sp_connection *connection, sp_arena *arena, sp_rows *rows,
                               splitplan_error *error, const char *format, ...) SP_PRINTF(5, 6);

/* Asks what the server may refuse, for want of a grant or a feature. A refusal gives no rows. */
splitplan_status sp_try_fetch_rows(sp_connection *connection, sp_arena *arena, sp_rows *rows,
                                   splitplan_error *error, const char *format, ...) SP_PRINTF(5, 6);

/* Another connection to the connection's URL, which goes on when the connection is stopped or lost.
 */
splitplan_status sp_connect_again(const sp_connection *model, sp_connection **connection,
                                  splitplan_error *error);

/* Sets `server_id` from all the values of a query's result. */
void sp_set_server_id(sp_connection *connection, const sp_rows *identity);

/* Fails, as a lost connection does, unless the two have the same `server_id`. */
splitplan_status sp_require_same_server(const sp_connection *connection, const sp_connection *first,
                                        splitplan_error *error);

/* All the values of a result as one text, for `identify_source`. */
const char *sp_rows_joined(const sp_rows *rows, sp_arena *arena);

/* Turns the server's refusal into success with `*worked` false. Other failures stay. */
splitplan_status sp_unless_refused(splitplan_status status, bool *worked);

/* Whether a connection can be left out after this outcome while the others go on. */
bool sp_is_survivable(splitplan_status status);

/* How long to wait for a lock that the read cannot do without: less than the silence allowed. */
unsigned sp_lock_wait_seconds(const sp_connection *connection);

/* Ends the transactions of those that are attached. */
void sp_end_all(sp_connection *const *connections, size_t count);

/* Attaches the first connection, and as many of the others as `attach` succeeds for. */
splitplan_status
sp_attach_each(sp_connection *const *connections, size_t count, const sp_snapshot *snapshot,
               splitplan_status (*attach)(sp_connection *, const sp_snapshot *, splitplan_error *),
               splitplan_error *error);

/* Where the server would filter rows without a word: fails unless the user has allowed that. */
splitplan_status sp_refuse_hidden_rows(const sp_connection *connection, const sp_snapshot *snapshot,
                                       splitplan_error *error);

/* `predict_snapshot` where sharing takes no grant. */
splitplan_status sp_predict_shared(sp_connection *connection, sp_snapshot *snapshot,
                                   splitplan_error *error);

/* Whether it is for reading a source, and not just the catalog. */
static inline bool sp_snapshot_has_source(const sp_snapshot *snapshot)
{
    return snapshot->table_count > 0 || snapshot->probe;
}

/* Empty for SQL NULL, and outside the result. */
const char *sp_rows_string(const sp_rows *rows, size_t row, size_t column);

/* Whether the value is a number other than 0. */
bool sp_rows_flag(const sp_rows *rows, size_t row, size_t column);

#endif

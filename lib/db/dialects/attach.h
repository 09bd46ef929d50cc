/* What the dialects' snapshots have in common. */
#ifndef SP_DB_DIALECTS_ATTACH_H
#define SP_DB_DIALECTS_ATTACH_H

#include "db/dialects/dialect.h"

/* Fails, as a lost connection does, unless the two have the same `server_id`. */
splitplan_status sp_require_same_server(const sp_connection *connection, const sp_connection *first,
                                        splitplan_error *error);

/* Whether a connection can be left out after this outcome while the others go on. */
bool sp_is_survivable(splitplan_status status);

/* Ends the transactions of those that are attached. */
void sp_end_all(sp_connection *const *connections, size_t count);

/* Ends the connection's transaction, and begins a plain one that sees the present. */
splitplan_status sp_begin_anew(sp_connection *connection, splitplan_error *error);

/* Attaches the first connection, and as many of the others as `attach` succeeds for. */
splitplan_status sp_attach_each(sp_connection *const *connections, size_t count,
                                const sp_snapshot *snapshot, sp_join_fn *attach,
                                splitplan_error *error);

/* Where the server would filter rows without a word: fails unless the user has allowed that. */
splitplan_status sp_refuse_hidden_rows(const sp_connection *connection, const sp_snapshot *snapshot,
                                       splitplan_error *error);

#endif

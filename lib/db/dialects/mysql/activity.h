/* What a server's counters and its binary log show any user of its work. */
#ifndef SP_DB_DIALECTS_MYSQL_ACTIVITY_H
#define SP_DB_DIALECTS_MYSQL_ACTIVITY_H

#include "db/dialects/mysql/mysql.h"

/* Whether it shows itself to be one server with InnoDB, rather than one that only speaks alike. */
splitplan_status sp_mysql_has_innodb(sp_connection *connection, sp_arena *arena, bool *has,
                                     splitplan_error *error);

/* Whether `probe` is shown to open only tables whose engine has snapshots. */
splitplan_status sp_mysql_opens_only_snapshots(sp_connection *connection, sp_arena *arena,
                                               const char *probe, bool *only,
                                               splitplan_error *error);

/* Whether every commit would show between two positions. */
splitplan_status sp_mysql_shows_commits(sp_connection *connection, sp_arena *arena, bool *shows,
                                        splitplan_error *error);

/*
 * Where the logs stand, or NULL if that shows nothing. If two positions are equal, and the
 * connection ran alone at some moment between them, no commit became visible from that moment to
 * the second position.
 */
splitplan_status sp_mysql_log_position(sp_connection *connection, sp_arena *arena,
                                       const char **position, splitplan_error *error);

/* Whether the server is running no statement of another client. */
splitplan_status sp_mysql_runs_alone(sp_connection *connection, sp_arena *arena, bool *alone,
                                     splitplan_error *error);

#endif

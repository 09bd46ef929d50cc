/*
 * How one connection stops another's query on MySQL or MariaDB. A connection's number will not do:
 * behind a balancer, or after a restart, it is somebody else's. So each connection holds a lock
 * with a name of its own, and the server is asked to stop the query of whoever holds that.
 */
#ifndef SP_DB_DRIVERS_MYSQL_KILL_H
#define SP_DB_DRIVERS_MYSQL_KILL_H

typedef struct sp_mysql_kill {
    char take_lock[96];  /* the statement that a connection starts with */
    char stop_query[96]; /* the one that stops its query, and does nothing on any other server */
} sp_mysql_kill;

sp_mysql_kill sp_mysql_new_kill(void);

#endif

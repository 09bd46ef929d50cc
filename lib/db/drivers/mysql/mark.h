/*
 * How one connection stops another's query on MySQL or MariaDB. A connection's number will not do:
 * behind a balancer, or after a restart, it is somebody else's. So each connection holds a lock
 * with a name of its own, and the server is asked to stop the query of whoever holds that.
 */
#ifndef SP_DB_DRIVERS_MYSQL_MARK_H
#define SP_DB_DRIVERS_MYSQL_MARK_H

typedef struct sp_mysql_mark {
    char set[96];  /* the statement that marks a connection */
    char kill[96]; /* the one that stops its query, and does nothing on any other server */
} sp_mysql_mark;

sp_mysql_mark sp_mysql_new_mark(void);

#endif

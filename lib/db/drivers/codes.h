/* What the servers' own numbers and codes mean, through whichever driver they come. */
#ifndef SP_DB_DRIVERS_CODES_H
#define SP_DB_DRIVERS_CODES_H

#include <splitplan/batch.h>

/* Whether `code` is one of `codes`, which end in 0. */
bool sp_is_among(unsigned code, const unsigned *codes);

/* Whether another connection may escape the failure that has this code. */
bool sp_mysql_is_transient(unsigned code);
bool sp_postgres_is_transient(const char *sqlstate);

/* Whether a login was refused in a way that has no SQLSTATE: by PgBouncer, or over TLS. */
bool sp_postgres_refuses_login(const char *message);

typedef struct sp_postgres_type {
    const char *name;
    unsigned oid;
    splitplan_type type;
    uint32_t bits;
    bool is_unsigned;
} sp_postgres_type;

/* PostgreSQL's built-in types, which end in one with no name. pg_type.dat fixes their numbers. */
extern const sp_postgres_type sp_postgres_types[];

#endif

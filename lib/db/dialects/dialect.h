/*
 * A dialect is the SQL that one database needs, through whichever driver.
 *
 * Functions that take an arena put their results there. Those that write to a buffer cannot fail.
 * Every function is set unless it is marked optional. Text that follows other SQL starts with a
 * space.
 */
#ifndef SP_DB_DIALECTS_DIALECT_H
#define SP_DB_DIALECTS_DIALECT_H

#include "db/connection.h"
#include "db/dialects/semantics.h"
#include "db/dialects/table.h"
#include "plan/predicate.h"
#include "sql/syntax.h"

/* One point in time for several connections. */
typedef struct sp_snapshot {
    /* Set by the caller. */
    const sp_table *const *tables; /* those that the source names, once each, if known */
    size_t table_count;
    const sp_table *const *beneath; /* every table and view that its views name, at any depth */
    size_t beneath_count;
    bool all_tables_known; /* false if a function or an unreadable view may read others */
    /* The distinct words and quoted names of its SQL, views and functions, in lower case. */
    const char *const *names;
    size_t name_count;
    const char *const *calls; /* likewise, the functions that are called, and any | */
    size_t call_count;
    const char *probe; /* the source as a SELECT of no rows */
    const char
        *query;       /* with `probe`: the source as a SELECT of all its rows, only to be planned */
    bool takes_as_of; /* it reads one table, once, and `write_as_of` will follow that name */
    bool waived;      /* each connection needs only a transaction of its own */

    /* Set by the dialect. */
    bool shared;      /* all attached connections see the same data */
    char token[128];  /* if not empty, `join` can attach connections while the first stays open */
    const char *note; /* static; why it is not shared, and what grant would help */
    bool lacks_isolation; /* not even one connection is shown to read one point in time */
    size_t
        max_connections; /* that the server can bear, the first included; 0 if there is no bound */
    const char *max_connections_note; /* static; what sets that bound, and what would raise it */
    bool
        has_no_definitions; /* the source is one table, and uses nothing that a user can redefine */
} sp_snapshot;

/* Whether all attached connections read one point in time. */
static inline bool sp_snapshot_is_shared(const sp_snapshot *snapshot)
{
    return snapshot->shared && !snapshot->waived && !snapshot->lacks_isolation;
}

/* Rewrites one value that is not NULL into the form that splitplan/batch.h promises. */
typedef struct sp_decoder {
    /* `scratch` has room for the value's size plus SP_DECODE_SLACK. Returns the bytes used. */
    size_t (*decode)(splitplan_value *value, char *scratch);
    /* Static, if `decode` may return SP_DECODE_REFUSED: what follows `column "x"`, and a hint. */
    const char *refusal;
    const char *hint;
    bool works_in_place; /* for a long value, `scratch` may be the value's own bytes */
} sp_decoder;

#define SP_DECODE_REFUSED SIZE_MAX

/* The failure of a decoder that has returned SP_DECODE_REFUSED. */
splitplan_status sp_decoder_refuse(const sp_decoder *decoder, const char *column,
                                   splitplan_error *error);

enum {
    SP_DECODE_SLACK = 40
};

/* How to bring one column back exactly. */
typedef struct sp_column_read {
    const char *expression; /* what to select in its place; NULL for the column itself */
    sp_decoder decoder;     /* its function is NULL if values arrive in their final form */
} sp_column_read;

/* A random share of a source's rows, each row with the same chance. */
typedef struct sp_sampling {
    const char *select_list; /* with aliases */
    const char *from;        /* the source's FROM clause, without the word */
    const char *where;       /* a parenthesised condition, or NULL */
    const sp_table *table;   /* if `from` is one table or view, that; otherwise NULL */
    const char *alias;   /* the SQL name that the table goes by in `from`, or NULL for its own */
    double fraction;     /* of the rows; above 0 and below 1 */
    size_t least_blocks; /* spread over at least this many places in storage */
    uint32_t seed;
} sp_sampling;

typedef struct sp_sample_query {
    /*
     * A SELECT that can stand as a derived table: the list, and then `sp_side`. That is 1 and -1 in
     * turn for each run of neighbouring rows taken together, or 0 where rows are taken one by one.
     * A sample by blocks also has `sp_run`, the number of each row's run.
     */
    const char *sql;
    double fraction; /* the chance that each row really has */
    bool by_blocks;  /* its cost does not grow with the table */
} sp_sample_query;

struct sp_dialect {
    const char *name;     /* for --dialect, and in plans */
    const char *products; /* the products that it serves, as "A|B" */
    sp_sql_style style;
    const sp_semantics *semantics;
    bool nulls_sort_last;    /* in a rising ORDER BY */
    bool samples_short_runs; /* a block of a sample can be one row, and then costs less */
    const char *no_table;    /* what follows a SELECT list that needs no table, or "" */
    const char *keep_order;  /* what makes a derived table keep its ORDER BY, or "" */
    bool renaming_copies;    /* `write_renamed` makes the server copy the rows, so it is slow */

    /* Sets `syntax`, and the settings that change neither the user's SQL nor a pooled connection.
     */
    splitplan_status (*prepare)(sp_connection *connection, splitplan_error *error);

    /* Names and clauses. */

    void (*write_name)(sp_buffer *sql, const char *name);

    /* What follows ORDER BY to skip `offset` rows and return one. */
    void (*write_one_row)(sp_buffer *sql, uint64_t offset);

    /* `dividend` modulo `divisor`, for integers that are not negative. */
    void (*write_remainder)(sp_buffer *sql, const char *dividend, const char *divisor);

    /* SELECT `list` FROM (`query`), with the query's `count` columns named sp_c0, sp_c1, ... */
    void (*write_renamed)(sp_buffer *sql, const char *list, const char *query, size_t count);

    /* Optional: what follows a table's name to read it as of the snapshot. */
    void (*write_as_of)(sp_buffer *sql, const sp_snapshot *snapshot);

    /* The catalog. */

    /* `*table` is NULL if a query could not use this name, which is already unquoted and folded. */
    splitplan_status (*find_table)(sp_connection *connection, sp_arena *arena, sp_table_name name,
                                   sp_table **table, splitplan_error *error);

    /*
     * Rows of schema, name, 1 if a view, and 1 if the name needs no schema: all that the user can
     * see but the system's own, by name.
     */
    splitplan_status (*list_tables)(sp_connection *connection, sp_arena *arena, sp_rows *tables,
                                    splitplan_error *error);

    /* Optional: whether the server would run this SELECT with no full scan of a large table. */
    splitplan_status (*seeks)(sp_connection *connection, const char *sql, bool *seeks,
                              splitplan_error *error);

    /*
     * Optional, outside a transaction: a stable id for each open transaction of another connection
     * that may have written to one of `tables`, or to any table if there are none. No rows if the
     * user may not know.
     */
    splitplan_status (*list_writers)(sp_connection *connection, sp_arena *arena,
                                     const sp_table *const *tables, size_t count, sp_rows *writers,
                                     splitplan_error *error);

    /* Values. */

    /* Optional: mends what the driver could not tell of the columns of the SELECT `sql`. */
    splitplan_status (*refine_columns)(sp_connection *connection, sp_arena *arena, const char *sql,
                                       splitplan_column *columns, size_t count,
                                       splitplan_error *error);

    /* Corrects the type that the driver reported for the operand `expression`, and plans its read.
     */
    sp_column_read (*read_column)(const sp_connection *connection, sp_arena *arena,
                                  const char *expression, splitplan_column *column);

    /*
     * Optional: where ORDER BY and comparison disagree on a part, changes its expression and type
     * to ones on which they agree. Its column is as the driver reported it.
     */
    void (*adapt_key)(const sp_connection *connection, sp_arena *arena, sp_key_part *part);

    /* Roughly the bytes in a value; NULL for NULL. */
    void (*write_size)(sp_buffer *sql, const char *expression, const splitplan_column *column);

    /* Sampling. May run small queries. Takes blocks where it can, and otherwise single rows. */
    splitplan_status (*sample)(sp_connection *connection, sp_arena *arena,
                               const sp_sampling *sampling, sp_sample_query *query,
                               splitplan_error *error);

    /*
     * Optional: at most `wanted` rising cuts on the table's first address that divide its storage
     * about evenly, without reading rows. None if it cannot.
     */
    splitplan_status (*divide_storage)(sp_connection *connection, sp_arena *arena,
                                       const sp_table *table, size_t wanted, splitplan_bound **cuts,
                                       size_t *cut_count, splitplan_error *error);

    /* Transactions. */

    /*
     * Starts a read-only transaction on each connection, at one point in time if it can. The first
     * connection is always attached; others that cannot be are left out. With no tables and no
     * probe it is a plain transaction, for catalog queries. The first connection's options must
     * outlive all.
     */
    splitplan_status (*begin)(sp_connection *const *connections, size_t count,
                              sp_snapshot *snapshot, splitplan_error *error);

    /* Optional: attaches one more connection through the snapshot's token. */
    splitplan_status (*join)(sp_connection *connection, const sp_snapshot *snapshot,
                             splitplan_error *error);

    /* Optional, on a joined connection: replaces the token by one that lasts as long as it does. */
    splitplan_status (*share)(sp_connection *connection, sp_snapshot *snapshot,
                              splitplan_error *error);

    /* Sets `shared` and `note` as `begin` would for several connections, without locking anything.
     */
    splitplan_status (*predict_snapshot)(sp_connection *connection, sp_snapshot *snapshot,
                                         splitplan_error *error);

    /*
     * Optional, on an attached connection: text that names the server's data and the objects that
     * the source reads. It outlasts writes to the rows and a restart of the server. It changes with
     * the server, and when a table is swapped, recreated, or gains or loses a member.
     */
    splitplan_status (*identify_source)(sp_connection *connection, sp_arena *arena,
                                        const sp_snapshot *snapshot, const char **identity,
                                        splitplan_error *error);

    /* Optional: rewrites the SELECT of a bulk query so that it leaves evidence for `check_read`. */
    void (*guard_read)(const sp_connection *connection, const sp_snapshot *snapshot,
                       sp_buffer *sql);

    /*
     * Optional, after each bulk query, on its connection and thread: fails if the rows must not be
     * kept. Evidence that would be lost with the connection has to be checked here.
     */
    splitplan_status (*check_read)(sp_connection *connection, const sp_snapshot *snapshot,
                                   splitplan_error *error);

    /*
     * Optional: fails if something that no lock can prevent has spoilt what any connection has
     * read. It is called on every connection that is left after the last read, and before a part is
     * recorded for a later run, but never on two connections at once.
     */
    splitplan_status (*check_snapshot)(sp_connection *connection, const sp_snapshot *snapshot,
                                       splitplan_error *error);

    /*
     * Optional, as the last use of the snapshot, on any one attached connection: as
     * `check_snapshot`, for what only a later transaction can see. It may end the connection's
     * transaction.
     */
    splitplan_status (*check_after_snapshot)(sp_connection *connection, const sp_snapshot *snapshot,
                                             splitplan_error *error);

    /* Undoes `begin` or `join`. A host's own transaction goes on. */
    void (*end)(sp_connection *connection);

    /* Optional: adds a hint to a failure that one of the dialect's own settings has caused. */
    void (*add_hint)(splitplan_error *error);

    /*
     * Optional, after the bulk query `sql` has failed: adds the column at fault to the error, if
     * the server did not name it. It may end the connection's transaction.
     */
    void (*name_failed_column)(sp_connection *connection, const char *sql,
                               const splitplan_column *columns, size_t count,
                               splitplan_error *error);

    /* Optional, where an error spoils a transaction: statements around one that may fail. */
    const char *savepoint;
    const char *rollback_to_savepoint;
};

/* The dialect with this name, or that serves this product. */
splitplan_status sp_dialect_named(const char *name, const sp_dialect **dialect,
                                  splitplan_error *error);

/* Chooses the dialect of a connection that has just been opened, and applies its settings. */
splitplan_status sp_connection_prepare(sp_connection *connection, splitplan_error *error);

/* As sp_connection_describe_raw, with the types as the server itself would name them. */
splitplan_status sp_connection_describe(sp_connection *connection, sp_arena *arena, const char *sql,
                                        splitplan_column **columns, size_t *column_count,
                                        splitplan_error *error);

#endif

/*
 * What a server is, and the settings of a transaction. Nothing is set for the whole connection:
 * behind a pooler, only a transaction's own settings are safe.
 */
#include "db/dialects/postgres/postgres.h"

#include "db/urls/postgres.h"
#include "values/zone.h"

#include <stdlib.h>
#include <string.h>

/* The columns of the query in sp_postgres_prepare. */
enum {
    SERVER_VERSION,
    SERVER_BANNER,
    SERVER_STANDARD_STRINGS,
    SERVER_ENCODING,
    SERVER_HAS_CITUS,
    SERVER_HAS_TIMESCALE,
    SERVER_ODD_STYLES
};

/* The items of write_identity. */
enum {
    IDENTITY_SERVER,
    IDENTITY_TIME_ZONE,
    IDENTITY_SEARCH_PATH,
    IDENTITY_PINNED
};

/* The login has told the version, so a server that is too old is asked nothing. */
static splitplan_status refuse_old_server(const sp_connection *connection, splitplan_error *error)
{
    const char *version = connection->server.version;
    const unsigned long major = version ? strtoul(version, NULL, 10) : 0;
    if (major == 0 || major * 10000 >= SP_POSTGRES_OLDEST)
        return SPLITPLAN_OK;
    sp_error_format(error, SPLITPLAN_ERROR_DATABASE,
                    "PostgreSQL %s is too old: version 10 or later is needed", version);
    return sp_hint(error, "--dialect standard reads it with plain SQL, and no shared snapshot");
}

static bool is_imitation(const char *banner)
{
    return !sp_starts_with(banner, "PostgreSQL ") ||
           sp_mentions(banner, "-YB-|Yugabyte|Cockroach|Redshift|Greenplum|Greengage|Cloudberry|"
                               "Postgres-X|Materialize|RisingWave|QuestDB|CrateDB");
}

static unsigned traits_of(const sp_rows *server)
{
    unsigned traits = (unsigned)sp_rows_number(server, 0, SERVER_ODD_STYLES);
    if (is_imitation(sp_rows_string(server, 0, SERVER_BANNER)))
        traits |= SP_POSTGRES_IMITATION;
    if (strcmp(sp_rows_string(server, 0, SERVER_ENCODING), "SQL_ASCII") == 0)
        traits |= SP_POSTGRES_SQL_ASCII;
    if (sp_rows_flag(server, 0, SERVER_HAS_CITUS))
        traits |= SP_POSTGRES_CITUS;
    if (sp_rows_flag(server, 0, SERVER_HAS_TIMESCALE))
        traits |= SP_POSTGRES_TIMESCALE;
    return traits;
}

splitplan_status sp_postgres_prepare(sp_connection *connection, splitplan_error *error)
{
    SP_TRY(refuse_old_server(connection, error));
    sp_arena *arena = sp_scratch(connection);
    sp_rows server;
    SP_TRY(sp_fetch_rows(connection, arena, &server, error,
                         "SELECT current_setting('server_version_num'), version(),"
                         " current_setting('standard_conforming_strings'),"
                         " current_setting('server_encoding'),"
                         " (to_regclass('pg_dist_partition') IS NOT NULL)::int,"
                         " (to_regnamespace('_timescaledb_catalog') IS NOT NULL)::int, %s",
                         sp_postgres_odd_styles(arena)));
    connection->version = (unsigned)sp_rows_number(&server, 0, SERVER_VERSION);
    connection->traits = traits_of(&server);
    connection->syntax = (sp_syntax){
        .folding = SP_FOLD_LOWER,
        .backslash_escapes =
            strcmp(sp_rows_string(&server, 0, SERVER_STANDARD_STRINGS), "off") == 0,
        .escape_strings = true,
        .dollar_quotes = true,
        .nested_comments = true,
    };
    return SPLITPLAN_OK;
}

/* A setting of the transaction's own stays as it is when the server reloads its configuration. */
static void write_pinned(sp_buffer *sql, const sp_connection *connection, sp_arena *arena,
                         const char *name, const char *chosen)
{
    const char *value = chosen ? sp_quote_text(connection, arena, chosen)
                               : sp_arena_printf(arena, "current_setting('%s')", name);
    sp_buffer_printf(sql, ", set_config('%s', %s, true)", name, value);
}

/*
 * Adds what connections must agree on to read the same values, and returns the number of items.
 * Unlike its system identifier, a server's start time is not shared with its standbys. psqlODBC
 * changes how dates are printed, but not how they are read.
 */
static size_t write_identity(sp_buffer *sql, const sp_connection *connection, sp_arena *arena)
{
    static const char *const pinned[] = {"IntervalStyle",
                                         "lc_monetary",
                                         "lc_numeric",
                                         "lc_time",
                                         "standard_conforming_strings",
                                         "transform_null_equals",
                                         "array_nulls",
                                         "xmlbinary",
                                         "xmloption",
                                         "default_text_search_config"};
    const bool is_genuine = !(connection->traits & SP_POSTGRES_IMITATION);
    const size_t count = is_genuine ? SP_COUNT(pinned) : 0;
    sp_buffer_printf(sql,
                     "pg_catalog.concat_ws(' ', current_database(), %s, %s,"
                     " split_part(current_setting('DateStyle'), ',', 2))",
                     is_genuine ? "extract(epoch FROM pg_postmaster_start_time())" : "''",
                     connection->settings->allow_row_security ? "current_user" : "''");
    /* The server would take a bare +02:00 to lie west of Greenwich. */
    write_pinned(sql, connection, arena, "TimeZone",
                 sp_zone_from_offset(arena, connection->settings->session_zone));
    write_pinned(sql, connection, arena, "search_path",
                 sp_postgres_search_path(arena, connection->login.url));
    for (size_t i = 0; i < count; i++)
        write_pinned(sql, connection, arena, pinned[i], NULL);
    return IDENTITY_PINNED + count;
}

#define SETTING(name, value) ", set_config('" name "', '" value "', true)"

/*
 * Parallel workers would cost more than a short range does, and add up floats in a different order
 * each time. A fuzzy search leaves out rows at random.
 */
static void write_tuning(sp_buffer *sql, const sp_connection *connection,
                         unsigned lock_wait_milliseconds)
{
    // clang-format off
    static const char settings[] =
        SETTING("transaction_read_only", "on")
        SETTING("cursor_tuple_fraction", "1")
        SETTING("synchronize_seqscans", "off")
        SETTING("max_parallel_workers_per_gather", "0")
        SETTING("gin_fuzzy_search_limit", "0")
        SETTING("statement_timeout", "0")
        SETTING("idle_in_transaction_session_timeout", "0");
    // clang-format on
    sp_buffer_printf(sql, SETTING("lock_timeout", "%u") "%s", lock_wait_milliseconds, settings);
    if (connection->version >= SP_POSTGRES_JIT)
        sp_buffer_add(sql, SETTING("jit", "off"));
    if (connection->version >= SP_POSTGRES_TRANSACTION_TIMEOUT)
        sp_buffer_add(sql, SETTING("transaction_timeout", "0"));
}

/* One query, to save round trips. */
splitplan_status sp_postgres_apply_settings(sp_connection *connection, sp_arena *arena,
                                            const sp_snapshot *snapshot,
                                            unsigned lock_wait_milliseconds, splitplan_error *error)
{
    sp_buffer sql = {0};
    sp_buffer_add(&sql, "SELECT ");
    const size_t identity_size = write_identity(&sql, connection, arena);
    sp_postgres_write_styles(&sql, connection, snapshot);
    if (!connection->settings->allow_row_security)
        sp_buffer_add(&sql, SETTING("row_security", "off"));
    if (!(connection->traits & SP_POSTGRES_IMITATION))
        write_tuning(&sql, connection, lock_wait_milliseconds);

    sp_rows values;
    SP_TRY(sp_connection_rows(connection, arena, sp_arena_take(arena, &sql), &values, error));
    if (sp_mentions(sp_rows_string(&values, 0, IDENTITY_SEARCH_PATH), "pg_catalog"))
        connection->traits |= SP_POSTGRES_LATE_CATALOG;
    if (values.column_count > identity_size)
        values.column_count = identity_size;
    sp_set_server_id(connection, &values);
    return SPLITPLAN_OK;
}

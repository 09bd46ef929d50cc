#include "db/dialects/dialect.h"

#include "base/text.h"
#include "db/dialects/statements.h"
#include "db/drivers/mysql/warnings.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* One line a dialect. The last serves every product that no other does. */
#define DIALECTS(X) \
    X(postgres)     \
    X(mysql)        \
    X(sqlite)       \
    X(oracle)       \
    X(sqlserver)    \
    X(standard)

#define DECLARE(name) extern const sp_dialect sp_##name##_dialect;
#define LIST(name) &sp_##name##_dialect,

DIALECTS(DECLARE)

static const sp_dialect *const dialects[] = {DIALECTS(LIST)};

static bool serves(const sp_dialect *dialect, const char *product)
{
    return product && sp_word_index(dialect->products, product, strlen(product)) >= 0;
}

static const sp_dialect *dialect_of(const char *product)
{
    size_t i = 0;
    while (i + 1 < SP_COUNT(dialects) && !serves(dialects[i], product))
        i++;
    return dialects[i];
}

splitplan_status sp_dialect_named(const char *name, const sp_dialect **dialect,
                                  splitplan_error *error)
{
    for (size_t i = 0; i < SP_COUNT(dialects); i++) {
        if (strcasecmp(name, dialects[i]->name) == 0 || serves(dialects[i], name)) {
            *dialect = dialects[i];
            return SPLITPLAN_OK;
        }
    }
    sp_buffer names = {0};
    for (size_t i = 0; i < SP_COUNT(dialects); i++)
        sp_buffer_printf(&names, "%s%s", i > 0 ? ", " : "", dialects[i]->name);
    sp_error_format(error, SPLITPLAN_ERROR_USAGE, "there is no dialect \"%s\"", name);
    sp_hint(error, "the dialects are %s", sp_buffer_text(&names));
    sp_buffer_free(&names);
    return SPLITPLAN_ERROR_USAGE;
}

splitplan_status sp_connection_prepare(sp_connection *connection, splitplan_error *error)
{
    connection->count_rows = "COUNT(*)";
    sp_mysql_heed_warnings(connection);
    const char *forced = connection->config->connection.dialect;
    connection->dialect = dialect_of(connection->server.product);
    if (forced)
        SP_TRY(sp_dialect_named(forced, &connection->dialect, error));
    return connection->dialect->prepare(connection, error);
}

splitplan_status sp_connection_describe(sp_connection *connection, sp_arena *arena, const char *sql,
                                        splitplan_column **columns, size_t *column_count,
                                        splitplan_error *error)
{
    const sp_dialect *dialect = connection->dialect;
    splitplan_status status =
        sp_connection_describe_raw(connection, arena, sql, columns, column_count, error);
    if (status == SPLITPLAN_OK && dialect->refine_columns && *column_count > 0)
        status = dialect->refine_columns(connection, arena, sql, *columns, *column_count, error);
    if (status == SPLITPLAN_ERROR_DATABASE && dialect->add_hint)
        dialect->add_hint(error);
    return status;
}

splitplan_status sp_decoder_refuse(const sp_decoder *decoder, const char *column,
                                   splitplan_error *error)
{
    sp_error_format(error, SPLITPLAN_ERROR_VALUE, "column \"%s\" %s", column, decoder->refusal);
    return sp_hint(error, "%s", decoder->hint ? decoder->hint : "");
}

/* Opening a source: its shape, its columns and its key. */
#include "source/source.h"

#include "source/ask.h"
#include "source/catalog.h"
#include "source/names.h"
#include "source/order.h"
#include "source/proof/proof.h"
#include "source/readings.h"
#include "source/shape.h"
#include "source/user_key.h"

#include <stdlib.h>
#include <string.h>

/* Less than this is read before another connection could log in. */
static const double BYTES_WORTH_A_CONNECTION = 512 * 1024;

static bool differs(const char *given, const char *saved)
{
    return given && (!saved || strcmp(given, saved) != 0);
}

static splitplan_status name_saved_source(sp_source *source, splitplan_error *error)
{
    const sp_plan_source *given = &source->named;
    const sp_plan_source *saved = &source->saved->source;
    if (!saved->dialect) {
        if (source->saved->info.strategy != SPLITPLAN_STRATEGY_ROWNUM)
            return SPLITPLAN_OK;
        sp_error_format(error, SPLITPLAN_ERROR_USAGE, "a plan of bare row numbers cannot be run");
        return sp_hint(error, "plan the source itself, with --strategy rownum");
    }
    if (strcmp(saved->dialect, given->dialect) != 0)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "the plan is for %s, but the server is %s",
                       saved->dialect, given->dialect);
    if (differs(given->table, saved->table) || differs(given->query, saved->query) ||
        differs(given->columns, saved->columns) || differs(given->where, saved->where) ||
        differs(given->split_by, saved->split_by)) {
        sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                        "the plan is for another source or key than the options name");
        return sp_hint(error, "a plan names its own source and key, so leave them out");
    }
    source->named = *saved;
    return SPLITPLAN_OK;
}

static splitplan_status name_source(sp_source *source, splitplan_error *error)
{
    const sp_config *config = source->config;
    source->named = (sp_plan_source){.table = config->source.table,
                                     .columns = config->source.columns,
                                     .where = config->source.where,
                                     .query = config->source.query,
                                     .split_by = config->plan.split_by,
                                     .key_min = config->plan.key_min,
                                     .key_max = config->plan.key_max,
                                     .dialect = source->dialect->name};
    if (source->saved)
        SP_TRY(name_saved_source(source, error));

    const sp_plan_source *named = &source->named;
    if (!named->table == !named->query)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "give either --table or --query%s",
                       named->table ? ", not both" : "");
    if (named->query && named->columns)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                       "--columns is for --table; a query lists its own columns");
    if (named->split_by && !named->split_by[strspn(named->split_by, " \t\r\n")])
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "--split-by is empty");
    return SPLITPLAN_OK;
}

static splitplan_status describe(sp_source *source, splitplan_column **columns, size_t *count,
                                 splitplan_error *error)
{
    sp_buffer sql = {0};
    sp_buffer_add(&sql, source->info.snapshot.probe);
    if (sp_ask_columns(source, &sql, columns, count, error) == SPLITPLAN_OK)
        return SPLITPLAN_OK;
    return error->status == SPLITPLAN_ERROR_DATABASE
               ? sp_error_prefix(error, "cannot read %s", source->description)
               : error->status;
}

static splitplan_status find_columns(sp_source *source, splitplan_error *error)
{
    sp_buffer probe = {0};
    sp_source_write_rows(source, "1=0", &probe);
    source->info.snapshot.probe = sp_arena_take(&source->arena, &probe);
    sp_source_write_rows(source, "1=1", &probe);
    source->info.snapshot.query = sp_arena_take(&source->arena, &probe);

    splitplan_column *columns = NULL;
    size_t count = 0;
    if (describe(source, &columns, &count, error) != SPLITPLAN_OK) {
        const bool is_users_sql = source->named.query || source->named.where;
        if (error->status == SPLITPLAN_ERROR_DATABASE && is_users_sql)
            error->status = SPLITPLAN_ERROR_USAGE;
        return error->status;
    }
    /* A variable takes its type from its first value, which describing the query may give it. */
    if (sp_span_has(source->query, SP_TOKEN_VARIABLE))
        SP_TRY(describe(source, &columns, &count, error));
    if (count == 0)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "%s has no columns", source->description);

    sp_decoder *decoders = sp_arena_array(&source->arena, count, sizeof *decoders);
    source->info.columns = columns;
    source->info.decoders = decoders;
    source->info.column_count = count;
    source->shape.exact_list = sp_plan_readings_in_place(source, columns, count);
    source->guards = sp_plan_readings(source, columns, count, decoders);
    return sp_arena_check(&source->arena, error);
}

/* A server may hold a function in place from the first statement of a transaction that names it. */
static splitplan_status check_functions(sp_source *source, splitplan_error *error)
{
    if (source->asked.key.count > 0 && sp_has_bodies(source)) {
        sp_buffer sql = {0};
        sp_rows none;
        sp_write_key_list(&sql, &source->asked.key);
        sp_source_write_select(source, sp_arena_take(&source->arena, &sql), "1=0", &sql);
        SP_TRY(sp_ask(source, &sql, &none, error));
    }
    return sp_check_functions(source, error);
}

splitplan_status sp_check_columns(sp_source *source, splitplan_error *error)
{
    splitplan_column *columns = NULL;
    size_t count = 0;
    SP_TRY(describe(source, &columns, &count, error));
    (void)sp_plan_readings(source, columns, count, NULL);

    bool same = count == source->info.column_count;
    for (size_t i = 0; same && i < count; i++) {
        const splitplan_column *before = &source->info.columns[i];
        same = strcmp(before->name, columns[i].name) == 0 && before->type == columns[i].type &&
               before->precision == columns[i].precision && before->scale == columns[i].scale;
    }
    SP_TRY(sp_arena_check(&source->arena, error));
    if (same)
        return check_functions(source, error);
    sp_error_format(error, SPLITPLAN_ERROR_DATABASE, "the columns of %s changed as the read began",
                    source->description);
    return sp_hint(error, "run it again");
}

static size_t useful_connections(const sp_source *source)
{
    const sp_table *table = sp_base_table(source);
    if (source->volatility || source->stream_reason ||
        source->config->plan.strategy == SPLITPLAN_STRATEGY_STREAM)
        return 1;
    if (source->config->read.jobs > 0 || !table || table->bytes < 0 || source->multiplies_rows ||
        table->bytes > SP_MAX_CONNECTIONS * BYTES_WORTH_A_CONNECTION)
        return SP_MAX_CONNECTIONS;
    return 1 + (size_t)(table->bytes / BYTES_WORTH_A_CONNECTION);
}

/* A user with grants on some columns alone may be unable to read those of the table's key. */
static splitplan_status forget_unreadable_key(sp_source *source, splitplan_error *error)
{
    const sp_index *index = sp_unique_index(source);
    if (!index || (source->named.table && !source->named.columns))
        return SPLITPLAN_OK;

    sp_buffer sql = {0};
    sp_rows none;
    bool refused = false;
    SP_TRY(sp_begin_attempt(source, error));
    for (size_t i = 0; i < index->column_count; i++)
        sp_buffer_printf(&sql, "%s %s", i > 0 ? "," : "SELECT",
                         sp_quote(source, index->columns[i]));
    sp_buffer_printf(&sql, " FROM %s WHERE 1=0", source->shape.from);
    SP_TRY(sp_end_attempt(source, sp_ask(source, &sql, &none, error), &refused, error));

    sp_table *keyless = refused ? sp_arena_array(&source->arena, 1, sizeof *keyless) : NULL;
    if (keyless) {
        *keyless = *source->shape.table;
        keyless->index_count = 0;
        source->shape.table = keyless;
    }
    return SPLITPLAN_OK;
}

static const char *free_alias(sp_source *source)
{
    const sp_names output = sp_output_names(source);
    const sp_names stored = sp_table_column_names(source, source->shape.table);
    const char *alias = "sp_label";
    while (!source->arena.failed &&
           (sp_match_name(source, output, alias) || sp_match_name(source, stored, alias)))
        alias = sp_arena_printf(&source->arena, "%s_", alias);
    return alias;
}

static splitplan_status resolve(sp_source *source, splitplan_error *error)
{
    SP_TRY(sp_find_shape(source, error));
    SP_TRY(find_columns(source, error));
    SP_TRY(forget_unreadable_key(source, error));
    source->label_alias = free_alias(source);
    SP_TRY(sp_resolve_key(source, error));
    SP_TRY(sp_prove_filter(source, source->where, "--where", error));
    source->info.useful_connections = useful_connections(source);
    source->info.snapshot.takes_as_of = sp_base_table(source) && !source->has_subquery;
    source->info.snapshot.waived = source->config->read.no_snapshot;
    source->info.numbers_rows = source->numbered && source->numbered->is_output;
    return sp_arena_check(&source->arena, error);
}

static splitplan_status resolve_in_transaction(sp_source *source, splitplan_error *error)
{
    sp_snapshot plain = {0};
    SP_TRY(name_source(source, error));
    if (source->connection->attached)
        return resolve(source, error);
    SP_TRY(source->dialect->begin(&source->connection, 1, &plain, error));
    const splitplan_status status = resolve(source, error);
    source->dialect->end(source->connection);
    return status;
}

splitplan_status sp_source_open(const sp_config *config, const splitplan_plan *saved,
                                sp_connection *connection, sp_source **source,
                                splitplan_error *error)
{
    *source = NULL;
    sp_source *opened = calloc(1, sizeof *opened);
    if (!opened)
        return sp_out_of_memory(error);
    opened->config = config;
    opened->saved = saved;
    opened->connection = connection;
    opened->dialect = connection->dialect;
    opened->rows = -1;

    const splitplan_status status = resolve_in_transaction(opened, error);
    if (status == SPLITPLAN_OK)
        *source = opened;
    else
        sp_source_free(opened);
    return status;
}

const sp_source_info *sp_source_get_info(const sp_source *source)
{
    return &source->info;
}

const char *sp_source_volatility(const sp_source *source)
{
    return source->volatility;
}

void sp_source_free(const sp_source *source)
{
    if (source)
        sp_arena_free(&((sp_source *)source)->arena);
    free((void *)source);
}

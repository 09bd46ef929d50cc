#include "sqoop/source.h"

#include "base/limits.h"
#include "db/urls/settings.h"
#include "values/moment.h"
#include "values/names.h"
#include "values/number.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* An exact match prevails, so that names which differ only in case can be told apart. */
static bool is_named(const sp_rows *rows, size_t row, size_t column, const char *name)
{
    const char *own = sp_rows_text(rows, row, column);
    if (!own || strcasecmp(own, name) != 0)
        return false;
    for (size_t i = 0; strcmp(own, name) != 0 && i < rows->row_count; i++) {
        const char *other = sp_rows_text(rows, i, column);
        if (other && strcmp(other, name) == 0)
            return false;
    }
    return true;
}

static bool is_excluded(const sp_rows *rows, size_t row, const sp_texts *excluded)
{
    for (size_t i = 0; i < excluded->count; i++) {
        if (is_named(rows, row, 1, excluded->items[i]))
            return true;
    }
    return false;
}

/* PostgreSQL allows a table with no columns, which no format can hold and which has no values. */
static splitplan_status add_table(sp_probe *probe, sp_table_name name, sp_texts *tables,
                                  splitplan_error *error)
{
    sp_arena scratch = {0};
    sp_table *table = NULL;
    const sp_dialect *dialect = probe->connection->dialect;
    const splitplan_status status =
        strcmp(dialect->name, "postgres") == 0
            ? dialect->find_table(probe->connection, &scratch, name, &table, error)
            : SPLITPLAN_OK;
    const bool has_no_columns = status == SPLITPLAN_OK && table && table->column_count == 0;
    sp_arena_free(&scratch);
    if (has_no_columns) {
        sp_log_warning(&probe->config->hooks, "table \"%s\" has no columns, and is left out",
                       name.name);
        return SPLITPLAN_OK;
    }
    const char *sql = sp_probe_quote(probe, name.name);
    if (name.schema)
        sql = sp_arena_printf(probe->arena, "%s.%s", sp_probe_quote(probe, name.schema), sql);
    sp_texts_add(probe->arena, tables, name.name);
    sp_texts_add(probe->arena, tables, sql);
    return status;
}

splitplan_status sp_sqoop_list_tables(const splitplan_sqoop *command, sp_probe *probe,
                                      sp_texts *tables, splitplan_error *error)
{
    SP_TRY(sp_probe_begin(probe, error));
    sp_rows rows = {0};
    SP_TRY(probe->connection->dialect->list_tables(probe->connection, probe->arena, &rows, error));

    const char *schema = sp_argument(&command->arguments, "schema");
    const sp_texts excluded =
        sp_split_names(probe->arena, sp_argument(&command->arguments, "exclude-tables"));
    bool found = false;
    for (size_t row = 0; row < rows.row_count; row++) {
        if (sp_rows_number(&rows, row, 2) > 0 ||
            !(schema ? is_named(&rows, row, 0, schema) : sp_rows_number(&rows, row, 3) > 0))
            continue;
        found = true;
        if (is_excluded(&rows, row, &excluded))
            continue;
        const sp_table_name name = {schema ? sp_rows_text(&rows, row, 0) : NULL,
                                    sp_rows_text(&rows, row, 1)};
        SP_TRY(add_table(probe, name, tables, error));
    }
    if (!found)
        sp_log_warning(&probe->config->hooks, "this user sees no tables in %s",
                       schema ? schema : "the current schema");
    return sp_arena_check(probe->arena, error);
}

/* Sqoop quotes names, except where they fold to upper case, and in its generic dialect. */
static bool quotes_names(const sp_arguments *arguments, const sp_connection *connection)
{
    if (sp_argument(arguments, "driver") && !sp_argument(arguments, "connection-manager"))
        return false;
    return connection->syntax.folding != SP_FOLD_UPPER ||
           sp_is_one_of(sp_argument(arguments, "oracle-escaping-disabled"), "false");
}

/* A column of exactly this name, quoted; anything else is SQL, and stays as it is. */
static const char *exact_column(sp_probe *probe, const sp_table *table, const char *name)
{
    for (size_t i = 0; name && i < table->column_count; i++) {
        if (strcmp(table->columns[i].name, name) == 0)
            return sp_probe_quote(probe, name);
    }
    return name;
}

static splitplan_status quote_names(const sp_arguments *arguments, sp_probe *probe, sp_draft *draft,
                                    splitplan_error *error)
{
    const sp_table_name name = {sp_argument(arguments, "schema"), draft->config.source.table};
    if (name.schema)
        sp_draft_set(draft, "table",
                     sp_arena_printf(probe->arena, "%s.%s", name.schema, name.name));
    if (!quotes_names(arguments, probe->connection))
        return SPLITPLAN_OK;
    sp_table *table = NULL;
    SP_TRY(probe->connection->dialect->find_table(probe->connection, probe->arena, name, &table,
                                                  error));
    if (!table)
        return SPLITPLAN_OK;

    const sp_config *config = &draft->config;
    sp_draft_set(draft, "table", table->sql);
    sp_draft_set(draft, "split-by", exact_column(probe, table, config->plan.split_by));
    sp_draft_set(draft, "check-column", exact_column(probe, table, config->increment.check_column));
    const sp_texts columns = sp_split_names(probe->arena, config->source.columns);
    sp_buffer list = {0};
    for (size_t i = 0; i < columns.count; i++)
        sp_buffer_printf(&list, "%s%s", i ? "," : "", exact_column(probe, table, columns.items[i]));
    sp_draft_set(draft, "columns", columns.count > 0 ? sp_arena_take(probe->arena, &list) : NULL);
    return SPLITPLAN_OK;
}

/* Scripts repeat a query's own columns in --columns, which changes nothing. */
static splitplan_status check_query_columns(sp_probe *probe, const char *list,
                                            splitplan_error *error)
{
    const sp_texts names = sp_split_names(probe->arena, list);
    SP_TRY(sp_probe_open(probe, error));
    const sp_source *source = probe->source;
    bool is_same = names.count == source->column_count;
    for (size_t i = 0; is_same && i < names.count; i++)
        is_same = strcasecmp(names.items[i], source->columns[i].name) == 0;
    if (is_same)
        return SPLITPLAN_OK;
    sp_error_format(error, SPLITPLAN_ERROR_USAGE, "--columns differs from the columns of --query");
    return sp_hint(error, "choose them in the query's select list, and leave --columns out");
}

/* Sqoop's key is the primary key, which the planner would be free to pass over. */
static splitplan_status use_primary_key(sp_probe *probe, sp_draft *draft, splitplan_error *error)
{
    SP_TRY(sp_probe_open(probe, error));
    const sp_snapshot *source = &probe->source->snapshot;
    const sp_table *table =
        draft->config.source.table && source->table_count > 0 ? source->tables[0] : NULL;
    if (table && !table->is_view && table->index_count > 0 && table->indexes[0].is_primary &&
        table->indexes[0].column_count > 0)
        sp_draft_set(draft, "split-by", sp_probe_quote(probe, table->indexes[0].columns[0]));
    return SPLITPLAN_OK;
}

static splitplan_status read_bounds(const char *query, sp_probe *probe, sp_rows *bounds,
                                    splitplan_error *error)
{
    size_t size = strlen(query);
    while (size > 0 && strchr("; \t\r\n", query[size - 1]))
        size--;
    if (sp_connection_rows(probe->connection, probe->arena,
                           sp_arena_bytes(probe->arena, query, size), bounds, error))
        return sp_error_prefix(error, "--boundary-query");
    if (bounds->row_count == 0 || bounds->column_count < 2)
        return sp_refuse(
            error, "--boundary-query must return a row of two values: the minimum and maximum");
    return SPLITPLAN_OK;
}

/* With no bounds at all, the query has matched nothing, and only NULL keys are imported. */
static splitplan_status apply_bounds(sp_probe *probe, const sp_rows *bounds, sp_draft *draft,
                                     splitplan_error *error)
{
    if (!draft->config.plan.split_by)
        return sp_refuse(error,
                         "--boundary-query needs --split-by, as the table has no primary key");
    sp_draft_set(draft, "key-min", sp_rows_text(bounds, 0, 0));
    sp_draft_set(draft, "key-max", sp_rows_text(bounds, 0, 1));
    if (draft->config.plan.key_min || draft->config.plan.key_max)
        return SPLITPLAN_OK;

    sp_log_warning(
        &draft->config.hooks,
        "--boundary-query returned NULL twice, so every row that has a key lies outside it");
    SP_TRY(sp_probe_open(probe, error));
    sp_key_part key = {0};
    const splitplan_status status =
        sp_inspect_column(&probe->set, draft->config.plan.split_by, &key, error);
    if (status != SPLITPLAN_OK && status != SPLITPLAN_ERROR_USAGE)
        return status;
    const char *keyless = status == SPLITPLAN_OK
                              ? sp_arena_printf(probe->arena, "%s IS NULL", key.expression)
                              : "1 = 0";
    sp_draft_set(draft, "where",
                 sp_both_conditions(probe->arena, draft->config.source.where, keyless));
    return SPLITPLAN_OK;
}

/* An integer, or a date or time in seconds; NaN for anything else. */
static double position_of(const char *text)
{
    double number = NAN;
    if (!text || (!strpbrk(text, ".eE") && sp_parse_double(text, strlen(text), &number)))
        return number;
    sp_moment moment;
    return sp_moment_parse(sp_slice_of(text), &moment) && sp_moment_is_real(&moment)
               ? (double)sp_moment_clock(&moment)
               : NAN;
}

static splitplan_status find_width(sp_probe *probe, const sp_draft *draft, double *width,
                                   splitplan_error *error)
{
    *width = position_of(draft->config.plan.key_max) - position_of(draft->config.plan.key_min);
    if (draft->config.plan.key_min || draft->config.plan.key_max || !draft->config.plan.split_by)
        return SPLITPLAN_OK;

    SP_TRY(sp_probe_open(probe, error));
    sp_key_part key = {0};
    const splitplan_status status =
        sp_inspect_column(&probe->set, draft->config.plan.split_by, &key, error);
    if (status != SPLITPLAN_OK)
        return status == SPLITPLAN_ERROR_USAGE ? SPLITPLAN_OK : status;
    const splitplan_type type = key.column.type;
    if (type != SPLITPLAN_TYPE_INTEGER && type != SPLITPLAN_TYPE_DATE &&
        type != SPLITPLAN_TYPE_TIMESTAMP && type != SPLITPLAN_TYPE_TIMESTAMP_TZ)
        return SPLITPLAN_OK;
    splitplan_value least = {0};
    splitplan_value most = {0};
    SP_TRY(sp_probe_aggregate(probe, "MIN", &key, NULL, &least, error));
    SP_TRY(sp_probe_aggregate(probe, "MAX", &key, NULL, &most, error));
    *width = position_of(most.data) - position_of(least.data);
    return SPLITPLAN_OK;
}

/* As many parts as Sqoop would make, but even ones, and on no more connections than -m allows. */
static splitplan_status apply_limit(sp_probe *probe, uint64_t limit, sp_draft *draft,
                                    splitplan_error *error)
{
    double width = NAN;
    SP_TRY(find_width(probe, draft, &width, error));
    if (!(floor(width / (double)draft->config.plan.num_mappers) > (double)limit))
        return SPLITPLAN_OK;
    sp_draft_set(
        draft, "jobs",
        sp_arena_printf(probe->arena, "%zu",
                        sp_connections_for(&draft->config, draft->config.plan.num_mappers)));
    sp_draft_set(
        draft, "num-mappers",
        sp_arena_printf(probe->arena, "%.0f", fmin(ceil(width / (double)limit), SP_MAX_SPLITS)));
    sp_log_info(&draft->config.hooks, "--split-limit makes %" PRIu64 " splits",
                draft->config.plan.num_mappers);
    return SPLITPLAN_OK;
}

splitplan_status sp_sqoop_resolve_source(const splitplan_sqoop *command, sp_probe *probe,
                                         sp_draft *draft, splitplan_error *error)
{
    const sp_arguments *arguments = &command->arguments;
    const char *boundary_query = sp_argument(arguments, "boundary-query");
    const bool has_name = draft->config.source.table && !arguments->all_tables;
    sp_rows bounds = {0};
    if (has_name || boundary_query) {
        SP_TRY(sp_probe_begin(probe, error));
        if (has_name)
            SP_TRY(quote_names(arguments, probe, draft, error));
        if (boundary_query)
            SP_TRY(read_bounds(boundary_query, probe, &bounds, error));
        probe->connection->dialect->end(probe->connection);
    }

    if (draft->config.source.query && sp_argument(arguments, "columns"))
        SP_TRY(check_query_columns(probe, sp_argument(arguments, "columns"), error));
    if (!draft->config.plan.split_by && (boundary_query || command->split_limit))
        SP_TRY(use_primary_key(probe, draft, error));
    if (boundary_query)
        SP_TRY(apply_bounds(probe, &bounds, draft, error));
    if (command->split_limit && draft->config.plan.num_mappers > 1)
        SP_TRY(apply_limit(probe, command->split_limit, draft, error));
    return sp_arena_check(probe->arena, error);
}

/* Running a command: for each table a target, a job, and perhaps a load into Hive. */
#include "sqoop/command.h"

#include "base/text.h"
#include "base/text_file.h"
#include "extract/job.h"
#include "sqoop/decode.h"
#include "sqoop/hive.h"
#include "sqoop/leftovers.h"
#include "sqoop/source.h"
#include "sqoop/zone.h"
#include "targets/names.h"
#include "values/types.h"

#include <string.h>
#include <strings.h>

typedef struct importer {
    const splitplan_sqoop *command;
    const sp_arguments *arguments;
    splitplan_options options;
    const char *name; /* the table's, for its directory and for Hive; NULL for a query */
    sp_arena *arena;
    sp_place target;
    sp_hive_load hive;
    bool has_unloaded_parts; /* from a run whose load failed */
    splitplan_sqoop_outcome outcome;
    splitplan_sqoop_fn done;
    void *context;
} importer;

/* Like a target, the file is on Hadoop's default file system unless it says otherwise. */
static splitplan_status read_password(importer *run, const char *path, splitplan_error *error)
{
    const sp_hadoop *hadoop = &run->arguments->hadoop;
    sp_place place = {0};
    SP_TRY(sp_hadoop_reach(hadoop, run->arena, path, &place, error));
    char *text = NULL;
    if (!place.on_hadoop)
        SP_TRY(sp_read_text_file(run->arena, "password file", place.path, &text, error));
    else if (sp_hadoop_fs(hadoop, &run->options, run->arena, SP_ARGUMENTS("-cat", "--", path),
                          SP_STOP_AT_ONCE, (const char **)&text, error))
        return sp_error_prefix(error, "cannot read the password file \"%s\" on Hadoop", path);
    SP_TRY(sp_trim_password(&run->options, path, &text, error));
    run->options.connection.password = text;
    return SPLITPLAN_OK;
}

/* One directory, whatever the name holds, and never one that its reader would take for hidden. */
static const char *directory_for(const importer *run)
{
    sp_arena *arena = run->arena;
    const char *warehouse = sp_argument(run->arguments, "warehouse-dir");
    const char *safe = *run->name ? sp_encode_percents(arena, run->name, "/\\*?[]{},:") : "%";
    if (*safe == '.' || strcmp(safe, "-") == 0 ||
        (*safe == '_' && sp_argument(run->arguments, "hive-import")))
        safe = sp_arena_printf(arena, "%%%02X%s", (unsigned char)*safe, safe + 1);
    if (!warehouse)
        return safe;
    return sp_arena_printf(arena, "%s%s%s", warehouse,
                           warehouse[strlen(warehouse) - 1] == '/' ? "" : "/", safe);
}

/* A path as Hive, which has its own working directory and configuration, should be given it. */
static splitplan_status qualify(importer *run, sp_place place, const char **uri,
                                splitplan_error *error)
{
    const char *path = place.path;
    const char *prefix = "file://";
    if (place.on_hadoop)
        prefix = *path == '/' ? sp_hadoop_given_file_system(&run->arguments->hadoop) : NULL;
    else
        SP_TRY(sp_absolute_path(run->arena, path, &path, error));
    SP_TRY(sp_hadoop_check_literal(path, error));

    size_t prefix_size = prefix ? strlen(prefix) : 0;
    prefix_size -= place.on_hadoop && prefix_size > 0 && prefix[prefix_size - 1] == '/';
    size_t size = strlen(path);
    while (size > 1 && path[size - 1] == '/')
        size--;
    *uri = sp_arena_printf(run->arena, "%.*s%.*s", (int)prefix_size, prefix ? prefix : "",
                           (int)size, path);
    return SPLITPLAN_OK;
}

/* The script comes first, so that nothing is copied which Hive could not take. */
static splitplan_status prepare_hive(importer *run, sp_probe *probe, splitplan_error *error)
{
    SP_TRY(sp_probe_open(probe, error));
    const sp_source_info *source = sp_source_get_info(probe->source);
    sp_hive_load *load = &run->hive;
    *load = (sp_hive_load){.arena = run->arena,
                           .arguments = run->arguments,
                           .options = &run->options,
                           .table = run->name,
                           .columns =
                               sp_columns_copy(run->arena, source->columns, source->column_count),
                           .column_count = source->column_count,
                           .target = run->target};
    sp_probe_close(probe);
    SP_TRY(sp_arena_check(run->arena, error));
    if (run->name && !run->arguments->all_tables && strchr(run->name, '.'))
        load->table = strrchr(run->name, '.') + 1;
    SP_TRY(qualify(run, run->target, &load->from, error));

    const char *external = sp_argument(run->arguments, "external-table-dir");
    if (external) {
        sp_place place = {0};
        SP_TRY(sp_hadoop_locate(&run->arguments->hadoop, run->arena, external, &place, error));
        SP_TRY(qualify(run, place, &load->location, error));
    }
    SP_TRY(sp_hive_prepare(load, error));
    run->outcome.hive_script = load->script;
    return SPLITPLAN_OK;
}

static splitplan_status prepare(importer *run, splitplan_error *error)
{
    const char *target = sp_argument(run->arguments, "target-dir");
    if (!target)
        target = directory_for(run);
    SP_TRY(sp_arena_check(run->arena, error));
    const sp_hadoop *hadoop = &run->arguments->hadoop;
    SP_TRY(sp_argument(run->arguments, "dry-run")
               ? sp_hadoop_locate(hadoop, run->arena, target, &run->target, error)
               : sp_hadoop_reach(hadoop, run->arena, target, &run->target, error));
    run->options.target.directory = target;
    run->outcome = (splitplan_sqoop_outcome){.target = target,
                                             .incremental = run->options.increment.mode,
                                             .check_column = run->options.increment.check_column};

    sp_probe probe = {.config = &run->options, .arena = run->arena};
    splitplan_status status = sp_settle_zone(&probe, &run->options, error);
    if (status == SPLITPLAN_OK)
        status = sp_sqoop_settle_source(run->command, &probe, &run->options, error);
    if (status == SPLITPLAN_OK && sp_argument(run->arguments, "hive-import"))
        status = prepare_hive(run, &probe, error);
    sp_probe_close(&probe);
    return status;
}

static splitplan_status refuse_doubtful(const importer *run, splitplan_error *error)
{
    sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                    "\"%s\" still holds parts that Hive may have loaded, and would load again",
                    run->target.path);
    return sp_hint(error,
                   "if the table has their rows, remove that directory; if not, remove only its "
                   "file " SP_LOADED_NAME ", and the next run with --state loads them");
}

/* Every load takes the whole directory, so what an earlier increment left in it matters. */
static splitplan_status check_leftovers(importer *run, splitplan_error *error)
{
    const sp_hadoop *hadoop = &run->arguments->hadoop;
    sp_leftovers leftovers = {0};
    SP_TRY(sp_leftovers_find(hadoop, &run->options, run->arena, run->target, SP_STOP_AT_ONCE,
                             &leftovers, error));
    run->has_unloaded_parts = leftovers.has_parts;
    if (!leftovers.has_parts)
        return SPLITPLAN_OK;
    if (leftovers.is_in_doubt && run->options.increment.state)
        return refuse_doubtful(run, error);
    if (run->options.increment.state)
        return sp_leftovers_check(hadoop, &run->options, run->arena, run->target, run->hive.columns,
                                  run->hive.column_count, error);
    /* A run whose load failed logged no last value, so this one may well repeat its rows. */
    sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                    "\"%s\" still holds parts whose rows this run would load again",
                    run->target.path);
    return sp_hint(error, "remove that directory, and give the highest value that the Hive table "
                          "has as --last-value; with --state a failed load is made up for");
}

/* The job's own hint names the options of `run`. */
static splitplan_status advise_on_target(const importer *run, splitplan_error *error)
{
    if (run->options.increment.mode)
        return sp_hint(error, "use --append to add the changed rows to it, or --merge-key to "
                              "replace their earlier versions");
    const bool is_replaceable = sp_starts_with(error->hint, "use --overwrite");
    return sp_hint(error, "%s%s",
                   is_replaceable ? "use --delete-target-dir to replace it"
                                  : "choose another --target-dir",
                   run->hive.script ? "" : ", or use --append to add to it");
}

static splitplan_status run_job(importer *run, splitplan_job **job, splitplan_error *error)
{
    if (run->hive.script && !run->hive.is_in_place && run->options.increment.mode)
        SP_TRY(check_leftovers(run, error));
    if (sp_job_run(&run->options, NULL, &run->arguments->hadoop, run->command->merge_key, job,
                   error) != SPLITPLAN_OK)
        return sp_job_met_full_target(error) ? advise_on_target(run, error) : error->status;

    run->outcome.job = splitplan_job_get_info(*job);
    /* A table that is still missing shows that an earlier run's script failed. */
    const bool is_unfinished =
        run->has_unloaded_parts || (run->hive.is_in_place && !run->hive.existing);
    if (!run->outcome.job->report && !is_unfinished)
        run->outcome.hive_script = NULL;
    return run->outcome.hive_script ? sp_hive_run(&run->hive, error) : SPLITPLAN_OK;
}

static splitplan_status import_one(importer *run, splitplan_error *error)
{
    SP_TRY(prepare(run, error));
    splitplan_plan *plan = NULL;
    splitplan_job *job = NULL;
    const splitplan_status status = sp_argument(run->arguments, "dry-run")
                                        ? sp_job_plan(&run->options, &plan, error)
                                        : run_job(run, &job, error);
    run->outcome.plan = plan;
    if (status == SPLITPLAN_OK && run->done)
        run->done(run->context, &run->outcome);
    splitplan_job_free(job);
    splitplan_plan_free(plan);
    return status;
}

/* Hive ignores case, and would put the rows of both in one table. */
static splitplan_status check_hive_names(const sp_text_list *tables, splitplan_error *error)
{
    for (size_t i = 0; i < tables->count; i += 2) {
        for (size_t j = 0; j < i; j += 2) {
            if (strcasecmp(tables->items[i], tables->items[j]) != 0)
                continue;
            sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                            "the tables \"%s\" and \"%s\" would be one table in Hive",
                            tables->items[j], tables->items[i]);
            return sp_hint(error, "name one in --exclude-tables, and import it with --hive-table");
        }
    }
    return SPLITPLAN_OK;
}

static splitplan_status import_all(const importer *common, splitplan_error *error)
{
    sp_probe probe = {.config = &common->options, .arena = common->arena};
    sp_text_list tables = {0};
    splitplan_status status = sp_sqoop_list_tables(common->command, &probe, &tables, error);
    sp_probe_close(&probe);
    if (status == SPLITPLAN_OK && sp_argument(common->arguments, "hive-import"))
        status = check_hive_names(&tables, error);
    if (status == SPLITPLAN_OK && tables.count > 2)
        sp_log_info(&common->options.hooks,
                    "the %zu tables are read one after another, each at its own point in time",
                    tables.count / 2);

    for (size_t i = 0; status == SPLITPLAN_OK && i < tables.count; i += 2) {
        sp_arena arena = {0};
        importer run = *common;
        run.arena = &arena;
        run.name = tables.items[i];
        run.options.source.table = tables.items[i + 1];
        if (import_one(&run, error) != SPLITPLAN_OK)
            status = sp_error_prefix(error, "table \"%s\"", run.name);
        sp_arena_free(&arena);
    }
    return status;
}

static splitplan_status run_command(importer *run, splitplan_error *error)
{
    if (run->command->info.help)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "a request for --help cannot be run");
    sp_text_list hive = {0};
    if (sp_argument(run->arguments, "hive-import") && !sp_argument(run->arguments, "dry-run"))
        SP_TRY(sp_hive_find_program(run->arena, run->arguments, &hive, error));
    const char *password_file = sp_argument(run->arguments, "password-file");
    if (password_file)
        SP_TRY(read_password(run, password_file, error));
    return run->arguments->all_tables ? import_all(run, error) : import_one(run, error);
}

splitplan_status splitplan_sqoop_run(const splitplan_sqoop *command,
                                     const splitplan_options *options, splitplan_sqoop_fn done,
                                     void *context, splitplan_error *error)
{
    sp_arena arena = {0};
    importer run = {.command = command,
                    .arguments = &command->arguments,
                    .options = *options,
                    .name = options->source.table,
                    .arena = &arena,
                    .done = done,
                    .context = context};
    const splitplan_status status = run_command(&run, error);
    sp_arena_free(&arena);
    return status;
}

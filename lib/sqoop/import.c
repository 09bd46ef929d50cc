/* Running a command: for each table a target, a run, and perhaps a load into Hive. */
#include "sqoop/command.h"

#include "base/text.h"
#include "base/text_file.h"
#include "extract/job.h"
#include "sqoop/hive.h"
#include "sqoop/leftovers.h"
#include "sqoop/source.h"
#include "sqoop/zone.h"
#include "targets/names.h"
#include "values/types.h"

#include <string.h>
#include <strings.h>

/* What a command's tables share. */
typedef struct command_run {
    const splitplan_sqoop *command;
    sp_arena arena;
    sp_draft draft; /* a copy of the host's options, with the password */
    splitplan_sqoop_fn done;
    void *context;
} command_run;

/* The import of one table or query. */
typedef struct importer {
    const splitplan_sqoop *command;
    const sp_arguments *arguments;
    const char *name; /* the table's, for its directory and for Hive; NULL for a query */
    sp_arena *arena;
    sp_draft draft;
    sp_probe probe;
    sp_place target;
    sp_hive_load hive;
    bool has_unloaded_parts; /* from a run whose load failed */
    splitplan_job *job;
    splitplan_plan *plan;
    splitplan_sqoop_outcome outcome;
} importer;

/* Like a target, the file is on Hadoop's default file system unless it says otherwise. */
static splitplan_status read_password(command_run *run, const char *path, splitplan_error *error)
{
    const sp_hadoop *hadoop = &run->command->arguments.hadoop;
    sp_place place = {0};
    SP_TRY(sp_hadoop_reach(hadoop, &run->arena, path, &place, error));
    char *text = NULL;
    if (!place.on_hadoop)
        SP_TRY(sp_read_text_file(&run->arena, "password file", place.path, &text, error));
    else if (sp_hadoop_fs(
                 &(sp_storage){
                     .hadoop = hadoop, .config = &run->draft.config, .arena = &run->arena},
                 SP_ARGUMENTS("-cat", "--", path), SP_STOP_AT_ONCE, (const char **)&text, error))
        return sp_error_prefix(error, "cannot read the password file \"%s\" on Hadoop", path);
    SP_TRY(sp_trim_password(&run->draft.config, path, &text, error));
    sp_draft_set(&run->draft, "password", text);
    return sp_draft_check(&run->draft, error);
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

/* Hive is slow to start, so it is asked before the login, and no connection waits for it. */
static splitplan_status inspect_hive(importer *run, splitplan_error *error)
{
    sp_hive_load *load = &run->hive;
    *load = (sp_hive_load){.arena = run->arena,
                           .arguments = run->arguments,
                           .draft = &run->draft,
                           .target = run->target};
    SP_TRY(qualify(run, run->target, &load->from, error));
    const char *external = sp_argument(run->arguments, "external-table-dir");
    if (external) {
        sp_place place = {0};
        SP_TRY(sp_hadoop_locate(&run->arguments->hadoop, run->arena, external, &place, error));
        SP_TRY(qualify(run, place, &load->location, error));
    }
    const char *dot = run->name && !run->arguments->all_tables ? strrchr(run->name, '.') : NULL;
    return sp_hive_inspect(load, dot ? dot + 1 : run->name, error);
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
static splitplan_status check_leftovers(importer *run, const sp_source *source,
                                        splitplan_error *error)
{
    const sp_hadoop *hadoop = &run->arguments->hadoop;
    sp_leftovers leftovers = {0};
    SP_TRY(sp_leftovers_find(hadoop, &run->draft.config, run->arena, run->target, SP_STOP_AT_ONCE,
                             &leftovers, error));
    run->has_unloaded_parts = leftovers.has_parts;
    if (!leftovers.has_parts)
        return SPLITPLAN_OK;
    if (leftovers.is_in_doubt && run->draft.config.increment.state)
        return refuse_doubtful(run, error);
    if (run->draft.config.increment.state)
        return sp_leftovers_check(hadoop, &run->draft.config, run->arena, run->target,
                                  source->columns, source->column_count, error);
    /* A run whose load failed logged no last value, so this one may well repeat its rows. */
    sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                    "\"%s\" still holds parts whose rows this run would load again",
                    run->target.path);
    return sp_hint(error, "remove that directory, and give the highest value that the Hive table "
                          "has as --last-value; with --state a failed load is made up for");
}

/* The script is written before the copy, so that nothing is copied which Hive could not take. */
static splitplan_status prepare_hive(importer *run, splitplan_error *error)
{
    SP_TRY(sp_probe_open(&run->probe, error));
    const sp_source *source = run->probe.source;
    SP_TRY(sp_hive_choose_types(&run->hive, source->columns, source->column_count, error));
    run->outcome.hive_script = sp_hive_load_script(&run->hive);
    SP_TRY(sp_draft_check(&run->draft, error));
    if (run->arguments->is_dry_run || run->hive.is_in_place || !run->outcome.incremental)
        return SPLITPLAN_OK;
    return check_leftovers(run, source, error);
}

/* Completes the options, with what Hive and the database have to say. */
static splitplan_status prepare(importer *run, splitplan_error *error)
{
    const sp_arguments *arguments = run->arguments;
    const char *target = sp_sqoop_target(run->arena, arguments, run->name);
    SP_TRY(sp_arena_check(run->arena, error));
    SP_TRY(arguments->is_dry_run
               ? sp_hadoop_locate(&arguments->hadoop, run->arena, target, &run->target, error)
               : sp_hadoop_reach(&arguments->hadoop, run->arena, target, &run->target, error));
    sp_draft_set(&run->draft, "target-dir", target);
    run->outcome = (splitplan_sqoop_outcome){
        .target = target,
        .incremental = splitplan_options_get(run->draft.options, "incremental"),
        .check_column = run->draft.config.increment.check_column};

    if (arguments->loads_hive)
        SP_TRY(inspect_hive(run, error));
    SP_TRY(sp_draft_check(&run->draft, error));
    if (!arguments->is_parquet)
        SP_TRY(sp_resolve_zone(&run->probe, &run->draft, error));
    SP_TRY(sp_sqoop_resolve_source(run->command, &run->probe, &run->draft, error));
    if (arguments->loads_hive)
        SP_TRY(prepare_hive(run, error));
    SP_TRY(sp_arena_check(run->arena, error));
    return sp_draft_check(&run->draft, error);
}

/* For a target that is not empty, replaces the library's hint with one in Sqoop's options. */
static splitplan_status add_target_hint(const importer *run, splitplan_error *error)
{
    if (error->reason != SPLITPLAN_REASON_TARGET_HOLDS_EXTRACT &&
        error->reason != SPLITPLAN_REASON_TARGET_HOLDS_OTHERS)
        return error->status;
    if (run->outcome.incremental)
        return sp_hint(error, "use --append to add the changed rows to it, or --merge-key to "
                              "replace their earlier versions");
    const bool is_replaceable = error->reason == SPLITPLAN_REASON_TARGET_HOLDS_EXTRACT;
    return sp_hint(error, "%s%s",
                   is_replaceable ? "use --delete-target-dir to replace it"
                                  : "choose another --target-dir",
                   run->arguments->loads_hive ? "" : ", or use --append to add to it");
}

static splitplan_status extract(importer *run, splitplan_error *error)
{
    SP_TRY(prepare(run, error));
    sp_probe_close(&run->probe);
    sp_config config;
    SP_TRY(sp_config_make(run->draft.options, SP_CALL_RUN, NULL, &config, error));
    if (run->arguments->is_dry_run)
        return sp_job_plan(&config, &run->plan, error);
    if (sp_job_run(&config, NULL, &run->arguments->hadoop, run->command->merge_key, &run->job,
                   error))
        return add_target_hint(run, error);
    run->outcome.job = splitplan_job_get_info(run->job);
    return SPLITPLAN_OK;
}

/* Runs the script, unless there are no new rows and no earlier script has failed. */
static splitplan_status load_hive(importer *run, splitplan_error *error)
{
    const bool has_failed = run->has_unloaded_parts || (run->hive.is_in_place && !run->hive.exists);
    if (run->outcome.job->report || has_failed)
        return sp_hive_run(&run->hive, run->outcome.hive_script, error);
    run->outcome.hive_script = NULL;
    return SPLITPLAN_OK;
}

/* `name` is the table's own, and `sql` is how a query names it. Both are NULL for --query. */
static splitplan_status import_one(const command_run *shared, const char *name, const char *sql,
                                   splitplan_error *error)
{
    splitplan_options *options = NULL;
    SP_TRY(splitplan_options_copy(shared->draft.options, &options, error));
    sp_arena arena = {0};
    importer run = {.command = shared->command,
                    .arguments = &shared->command->arguments,
                    .name = name,
                    .arena = &arena,
                    .probe = {.config = &run.draft.config, .arena = &arena}};
    sp_draft_init(&run.draft, options);
    sp_draft_set(&run.draft, "table", sql);

    splitplan_status status = extract(&run, error);
    sp_probe_close(&run.probe);
    if (status == SPLITPLAN_OK && run.arguments->loads_hive && run.job)
        status = load_hive(&run, error);
    run.outcome.plan = run.plan;
    if (status == SPLITPLAN_OK && shared->done)
        shared->done(shared->context, &run.outcome);
    splitplan_job_free(run.job);
    splitplan_plan_free(run.plan);
    splitplan_options_free(options);
    sp_arena_free(&arena);
    return status;
}

/* Hive ignores case, and would put the rows of both in one table. */
static splitplan_status check_hive_names(const sp_texts *tables, splitplan_error *error)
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

static splitplan_status import_all(command_run *run, splitplan_error *error)
{
    sp_probe probe = {.config = &run->draft.config, .arena = &run->arena};
    sp_texts tables = {0};
    const splitplan_status status = sp_sqoop_list_tables(run->command, &probe, &tables, error);
    sp_probe_close(&probe);
    SP_TRY(status);
    if (run->command->arguments.loads_hive)
        SP_TRY(check_hive_names(&tables, error));
    if (tables.count > 2)
        sp_log_info(&run->draft.config.hooks,
                    "the %zu tables are read one after another, each at its own point in time",
                    tables.count / 2);

    for (size_t i = 0; i < tables.count; i += 2) {
        if (import_one(run, tables.items[i], tables.items[i + 1], error))
            return sp_error_prefix(error, "table \"%s\"", tables.items[i]);
    }
    return SPLITPLAN_OK;
}

static splitplan_status run_command(command_run *run, splitplan_error *error)
{
    const sp_arguments *arguments = &run->command->arguments;
    if (run->command->info.help)
        return sp_refuse(error, "a request for --help cannot be run");
    sp_texts hive = {0};
    if (arguments->loads_hive && !arguments->is_dry_run)
        SP_TRY(sp_hive_find_program(&run->arena, arguments, &hive, error));
    const char *password_file = sp_argument(arguments, "password-file");
    if (password_file)
        SP_TRY(read_password(run, password_file, error));
    const char *table = run->draft.config.source.table;
    return arguments->all_tables ? import_all(run, error) : import_one(run, table, table, error);
}

splitplan_status splitplan_sqoop_run(const splitplan_sqoop *command,
                                     const splitplan_options *options, splitplan_sqoop_fn done,
                                     void *context, splitplan_error *error)
{
    SP_ALLOW_NULL(error);
    splitplan_options *copy = NULL;
    SP_TRY(splitplan_options_copy(options, &copy, error));
    command_run run = {.command = command, .done = done, .context = context};
    sp_draft_init(&run.draft, copy);
    const splitplan_status status = run_command(&run, error);
    sp_arena_free(&run.arena);
    splitplan_options_free(copy);
    return status;
}

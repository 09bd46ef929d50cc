/* Running a command: for each table a target, a run, and perhaps a load into Hive. */
#include "sqoop/command.h"

#include "base/files.h"
#include "extract/run.h"
#include "sqoop/hive_load.h"
#include "sqoop/source.h"

#include <string.h>
#include <strings.h>

/* The import of one table or query. */
typedef struct importer {
    const splitplan_sqoop *command;
    const char *name; /* the table's, for its directory and for Hive; NULL for a query */
    sp_draft draft;
    sp_database db;
    sp_hive_load hive;
    splitplan_report *report;
    splitplan_plan *plan;
    splitplan_sqoop_outcome outcome;
} importer;

/* What a command's tables share. */
typedef struct command_run {
    const splitplan_sqoop *command;
    sp_draft draft; /* a copy of the host's options, with the password */
    splitplan_sqoop_fn done;
    void *context;
} command_run;

/* Like a target, the file is on Hadoop's default file system unless it says otherwise. */
static splitplan_status read_password(sp_draft *draft, const char *path, splitplan_error *error)
{
    const sp_hadoop *hadoop = &draft->arguments->hadoop;
    sp_place place = {0};
    SP_TRY(sp_hadoop_reach(hadoop, draft->arena, path, &place, error));
    char *text = NULL;
    const sp_storage storage = {.hadoop = hadoop, .config = &draft->config, .arena = draft->arena};
    if (!place.on_hadoop)
        SP_TRY(sp_read_text_file(draft->arena, "password file", place.path, &text, error));
    else if (sp_hadoop_fs(&storage, SP_ARGUMENTS("-cat", "--", path), SP_STOP_AT_ONCE,
                          (const char **)&text, error))
        return sp_error_prefix(error, "cannot read the password file \"%s\" on Hadoop", path);
    SP_TRY(sp_parse_password(&draft->config.hooks, path, &text, error));
    sp_draft_set(draft, "password", text);
    return sp_draft_check(draft, error);
}

/* Completes the options, with what Hive and the database have to say. */
static splitplan_status prepare(importer *run, splitplan_error *error)
{
    sp_draft *draft = &run->draft;
    const sp_arguments *arguments = draft->arguments;
    const char *target = sp_sqoop_target(draft, run->name);
    sp_draft_set(draft, "target-dir", target);
    SP_TRY(sp_draft_check(draft, error));
    sp_place place = {0};
    SP_TRY(arguments->is_dry_run
               ? sp_hadoop_locate(&arguments->hadoop, draft->arena, target, &place, error)
               : sp_hadoop_reach(&arguments->hadoop, draft->arena, target, &place, error));
    run->outcome = (splitplan_sqoop_outcome){
        .target = target,
        .incremental = splitplan_options_get(draft->options, "incremental"),
        .check_column = draft->config.increment.check_column};
    if (!arguments->loads_hive)
        return sp_database_complete_options(&run->db, run->command->split_limit, error);

    /* Hive is slow to start, so it is asked before the login, and no connection waits for it. */
    const char *dot = run->name && !arguments->all_tables ? strrchr(run->name, '.') : NULL;
    run->hive = (sp_hive_load){.arena = draft->arena, .arguments = arguments, .draft = draft};
    SP_TRY(sp_hive_inspect(&run->hive, dot ? dot + 1 : run->name, error));
    SP_TRY(sp_database_complete_options(&run->db, run->command->split_limit, error));
    SP_TRY(sp_database_open_source(&run->db, error));
    const sp_source *source = run->db.rows.source;
    return sp_hive_prepare(&run->hive, source->columns, source->column_count, error);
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
                   run->command->arguments.loads_hive ? "" : ", or use --append to add to it");
}

static splitplan_status extract(importer *run, splitplan_error *error)
{
    SP_TRY(prepare(run, error));
    sp_config *config = &run->draft.config;
    SP_TRY(sp_config_make(run->draft.options, SP_CALL_RUN, NULL, config, error));
    const sp_run_request request = {.config = config,
                                    .reader = &run->db.reader,
                                    .hadoop = &run->command->arguments.hadoop,
                                    .merged_prefix = "part-r-"};
    if (run->command->arguments.is_dry_run)
        return sp_preview(&request, &run->plan, error);
    if (sp_run(&request, &run->report, error))
        return add_target_hint(run, error);
    run->outcome.job = &run->report->job;
    return SPLITPLAN_OK;
}

/* Runs the script, unless there are no new rows and no earlier script has failed. */
static splitplan_status load_hive(sp_hive_load *load, bool has_new_rows, splitplan_error *error)
{
    if (has_new_rows || load->has_unloaded_parts || (load->is_in_place && !load->exists))
        return sp_hive_run(load, error);
    load->script = NULL;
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
                    .name = name,
                    .draft = sp_draft_of(&arena, shared->draft.arguments, options),
                    .db = {.draft = &run.draft}};
    sp_draft_set(&run.draft, "table", sql);

    splitplan_status status = extract(&run, error);
    sp_reader_close(&run.db.reader);
    if (status == SPLITPLAN_OK && run.command->arguments.loads_hive && run.report)
        status = load_hive(&run.hive, run.outcome.job->report, error);
    run.outcome.hive_script = run.hive.script;
    run.outcome.plan = run.plan;
    if (status == SPLITPLAN_OK && shared->done)
        shared->done(shared->context, &run.outcome);
    splitplan_report_free(run.report);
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
            (void)sp_refuse(error, "the tables \"%s\" and \"%s\" would be one table in Hive",
                            tables->items[j], tables->items[i]);
            return sp_hint(error, "name one in --exclude-tables, and import it with --hive-table");
        }
    }
    return SPLITPLAN_OK;
}

static splitplan_status import_all(command_run *run, splitplan_error *error)
{
    sp_database db = {.draft = &run->draft};
    sp_texts tables = {0};
    const splitplan_status status = sp_database_list_tables(&db, &tables, error);
    sp_reader_close(&db.reader);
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
        SP_TRY(sp_hive_find_program(&run->draft, &hive, error));
    const char *password_file = sp_argument(arguments, "password-file");
    if (password_file)
        SP_TRY(read_password(&run->draft, password_file, error));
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
    sp_arena arena = {0};
    command_run run = {command, sp_draft_of(&arena, &command->arguments, copy), done, context};
    const splitplan_status status = run_command(&run, error);
    sp_arena_free(&arena);
    splitplan_options_free(copy);
    return status;
}

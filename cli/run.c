#include "cli.h"
#include "terminal.h"

#include <string.h>
#include <unistd.h>

static void print_result(FILE *out, const splitplan_job_info *result, const char *target)
{
    cli_clear_progress();
    if (result->report)
        cli_print_summary(out, result->report, target);
    else
        fputs("There are no new rows, so nothing was written\n", out);
    if (result->last_value) {
        fputs("  the next --last-value is ", out);
        cli_print_safe(out, result->last_value);
        fputc('\n', out);
    }
}

/* Whether the last name in the path has this suffix, last or before another, as in x.tsv.gz/. */
static bool has_suffix(const char *path, const char *suffix)
{
    const char *found = NULL;
    for (const char *at = path; (at = strcasestr(at, suffix)); at++)
        found = at;
    if (!found || found == path || found[-1] == '/')
        return false;
    const char *rest = found + strlen(suffix);
    rest += *rest == '.' ? strcspn(rest, "/") : 0;
    return rest[strspn(rest, "/")] == '\0';
}

/* A directory called x.parquet that holds CSV would mislead whoever reads it. */
static splitplan_status check_target_name(const cli_call *call, const char *target,
                                          splitplan_error *error)
{
    static const struct {
        const char *suffix;
        const char *option;
        const char *value;
    } names[] = {
        {".parquet", "format", "parquet"}, {".pq", "format", "parquet"},
        {".tsv", "format", "tsv"},         {".jsonl", "format", "jsonl"},
        {".ndjson", "format", "jsonl"},    {".json", "format", "jsonl"},
        {".gz", "compress", "gzip"},       {".zst", "compress", "zstd"},
        {".bz2", "compress", "bzip2"},
    };
    for (size_t i = 0; i < CLI_COUNT(names); i++) {
        if (cli_given(call, names[i].option) || !has_suffix(target, names[i].suffix))
            continue;
        (void)cli_refuse(error, "the target's name has %s in it, but there is no --%s",
                         names[i].suffix, names[i].option);
        return cli_hint(error, "add --%s %s, or another --%s; the target is a directory of parts",
                        names[i].option, names[i].value, names[i].option);
    }
    return SPLITPLAN_OK;
}

static splitplan_status check_terminal(const cli_call *call, splitplan_error *error)
{
    const char *format = cli_value(call, "format");
    const char *codec = cli_value(call, "compress");
    const bool is_parquet = format && strcasestr(format, "parquet");
    if (!is_parquet && (!codec || strcasestr(codec, "none")))
        return SPLITPLAN_OK;
    (void)cli_refuse(error, "will not write %s to a terminal",
                     is_parquet ? "Parquet" : "compressed bytes");
    return cli_hint(error, "send standard output to a file or a pipe, or name a directory");
}

static splitplan_status run(cli_call *call, splitplan_error *error)
{
    splitplan_plan *plan = NULL;
    splitplan_job *job = NULL;
    CLI_TRY(cli_require(call, "connect", error));
    CLI_TRY(cli_require(call, "target-dir", error));
    const char *target = cli_value(call, "target-dir");
    const bool streams = strcmp(target, "-") == 0;
    const bool to_terminal = streams && isatty(STDOUT_FILENO);
    CLI_TRY(to_terminal ? check_terminal(call, error) : check_target_name(call, target, error));
    CLI_TRY(cli_load_plan(call, &plan, error));

    if (to_terminal)
        splitplan_options_set_progress(call->options, NULL, NULL);
    else
        cli_show_planning();
    const splitplan_status status = splitplan_job_run(call->options, plan, &job, error);
    if (status == SPLITPLAN_OK && !cli_given(call, "quiet"))
        print_result(streams ? stderr : stdout, splitplan_job_get_info(job), target);
    splitplan_job_free(job);
    splitplan_plan_free(plan);
    return status;
}

const cli_command cli_run_command = {
    .name = "run",
    .run = run,
    .summary = "extract a table or query into part files, in parallel",
    .synopsis =
        "splitplan run --connect URL (--table NAME | --query SELECT) --target-dir DIR [OPTION...]\n"
        "splitplan run --connect URL --plan FILE [--split N,M] --target-dir DIR [OPTION...]\n",
    .description =
        "Writes one part file for each split, then _manifest.json and _SUCCESS. The target appears "
        "only when it is complete: a run that fails or is interrupted leaves what was there.",
    .examples = "# Extract a table into 8 even CSV files\n"
                "splitplan run --connect sqlite:shop.db --table orders -m 8 --target-dir orders\n"
                "# Replace them with Parquet, checked against the source before it is published\n"
                "splitplan run --connect sqlite:shop.db --table orders --target-dir orders \\\n"
                "    --format parquet --verify --overwrite\n"
                "# Stream a query to another program\n"
                "splitplan run --connect sqlite:shop.db --query 'select id, total from orders' \\\n"
                "    --target-dir - | wc -l\n",
    .groups = CLI_GROUP(SPLITPLAN_OPTION_CONNECTION) | CLI_GROUP(SPLITPLAN_OPTION_SOURCE) |
              CLI_GROUP(SPLITPLAN_OPTION_PLAN) | CLI_GROUP(SPLITPLAN_OPTION_READ) |
              CLI_GROUP(SPLITPLAN_OPTION_OUTPUT) | CLI_GROUP(SPLITPLAN_OPTION_TEXT),
    .options = CLI_COMMON_OPTIONS "plan quiet",
};

#include "terminal.h"

#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static void print_result(FILE *out, const splitplan_job_info *result, const char *target,
                         bool has_state)
{
    cli_clear_progress();
    if (result->report)
        cli_print_summary(out, result->report, target);
    else
        fputs("There are no new rows, so nothing was written\n", out);
    if (result->last_value) {
        fputs(has_state ? "  the highest value so far is " : "  the next --last-value is ", out);
        cli_print_safe(out, result->last_value);
        fputc('\n', out);
    }
}

static splitplan_status check_suffix(const cli_call *call, const char *option, const char *suffix,
                                     splitplan_error *error)
{
    const char *value = splitplan_value_for_suffix(option, suffix);
    if (!value || cli_given(call, option))
        return SPLITPLAN_OK;
    (void)cli_refuse(error, "the target's name has .%s in it, but there is no --%s", suffix,
                     option);
    return cli_hint(error, "add --%s %s, or another --%s; the target is a directory of parts",
                    option, value, option);
}

/* A directory called x.parquet or x.tsv.gz that holds plain CSV would mislead whoever reads it. */
static splitplan_status check_target_name(const cli_call *call, const char *target,
                                          splitplan_error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", target);
    char *rest = basename(path) + 1; /* a leading dot starts no suffix */
    for (strsep(&rest, "."); rest;) {
        const char *suffix = strsep(&rest, ".");
        CLI_TRY(check_suffix(call, "format", suffix, error));
        CLI_TRY(check_suffix(call, "compress", suffix, error));
    }
    return SPLITPLAN_OK;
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
    const char *binary = to_terminal ? splitplan_options_binary_output(call->options) : NULL;
    if (binary) {
        (void)cli_refuse(error, "will not write %s to a terminal", binary);
        return cli_hint(error, "send standard output to a file or a pipe, or name a directory");
    }
    CLI_TRY(check_target_name(call, target, error));
    CLI_TRY(cli_load_plan(call, &plan, error));

    if (to_terminal)
        splitplan_options_set_progress(call->options, NULL, NULL);
    else
        cli_show_planning();
    const splitplan_status status = splitplan_job_run(call->options, plan, &job, error);
    if (status == SPLITPLAN_OK && !cli_given(call, "quiet"))
        print_result(streams ? stderr : stdout, splitplan_job_get_info(job), target,
                     cli_given(call, "state"));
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

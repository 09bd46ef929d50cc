#include "help.h"

#include "terminal.h"

#include <string.h>
#include <strings.h>

enum {
    COMMAND_INDENT = 22,
    OPTION_INDENT = 32,
    MOST_COMMANDS = 32
};

const cli_entry cli_exit_statuses[] = {{"0", "done"},
                                       {"1", "failed while running, or was interrupted"},
                                       {"2", "wrong usage"},
                                       {"3", "a check said no: --max-skew or verify"},
                                       {NULL, NULL}};

const cli_entry cli_variables[] = {
    {"SPLITPLAN_PASSWORD", "the password, unless a password option gives one"},
    {"NO_COLOR", "turns colour off"},
    {"COLUMNS", "the width of reports that do not go to a terminal"},
    {NULL, NULL}};

cli_option_text cli_describe_option(const splitplan_option_info *option)
{
    cli_option_text text;
    const char letter[] = {'-', option->letter, ',', ' ', '\0'};
    const char *value = option->default_value;
    snprintf(text.usage, sizeof text.usage, "%s--%s%s%s", option->letter ? letter : "",
             option->name, option->argument ? " " : "", option->argument ? option->argument : "");
    snprintf(text.meaning, sizeof text.meaning, "%s%s%s%s", option->help,
             value ? " (default: " : "", value ? value : "", value ? ")" : "");
    return text;
}

static void print_heading(const char *heading)
{
    putchar('\n');
    cli_print_styled(stdout, CLI_BOLD, heading);
    putchar('\n');
}

static void print_lines(const char *lines)
{
    while (*lines) {
        const int size = (int)strcspn(lines, "\n");
        cli_set_style(stdout, *lines == '#' ? CLI_DIM : CLI_PLAIN);
        printf("  %.*s", size, lines);
        cli_set_style(stdout, CLI_PLAIN);
        putchar('\n');
        lines += size + (lines[size] == '\n');
    }
}

static void print_entry(int margin, const char *name, const char *meaning, int indent)
{
    const int used = printf("%*s%s", margin, "", name);
    if (used + 2 > indent)
        printf("\n%*s", indent, "");
    else
        printf("%*s", indent - used, "");
    cli_print_wrapped(stdout, meaning, indent, cli_columns(stdout));
}

static void print_group(const cli_command *command, unsigned group)
{
    bool is_first = true;
    for (size_t i = 0; cli_option_at(i); i++) {
        const splitplan_option_info *option = cli_option_at(i);
        if (option->group != group || !cli_takes(command, i))
            continue;
        if (is_first)
            print_heading(cli_group_title(group));
        is_first = false;
        const cli_option_text text = cli_describe_option(option);
        print_entry(option->letter ? 2 : 6, text.usage, text.meaning, OPTION_INDENT);
    }
}

void cli_print_help(const cli_command *command)
{
    cli_print_styled(stdout, CLI_BOLD, "Usage");
    putchar('\n');
    print_lines(command->synopsis);
    putchar('\n');
    cli_print_wrapped(stdout, command->description, 0, cli_columns(stdout));
    for (unsigned group = 0; !command->parses_itself && group < CLI_GROUP_COUNT; group++)
        print_group(command, group);
    if (command->examples) {
        print_heading("Examples");
        print_lines(command->examples);
    }
}

static void print_entries(const char *heading, const cli_entry *entries, int indent)
{
    print_heading(heading);
    for (; entries->name; entries++)
        print_entry(2, entries->name, entries->meaning, indent);
}

static void print_overview(const cli_command *const *commands)
{
    cli_print_wrapped(stdout, "splitplan: " CLI_TAGLINE, 0, cli_columns(stdout));
    print_heading("Usage");
    print_lines("splitplan COMMAND [OPTION...]\nsplitplan --version\n");
    print_heading("Commands");
    for (; *commands; commands++)
        if ((*commands)->summary)
            print_entry(2, (*commands)->name, (*commands)->summary, COMMAND_INDENT);
    print_heading("Examples");
    print_lines("# See how 8 splits would fall, extract them, and prove the copy\n"
                "splitplan explain --connect sqlite:shop.db --table orders -m 8\n"
                "splitplan run --connect sqlite:shop.db --table orders -m 8 --target-dir orders\n"
                "splitplan verify orders --connect sqlite:shop.db\n");
    print_entries("Environment", cli_variables, COMMAND_INDENT);
    print_entries("Exit status", cli_exit_statuses, 5);
}

/* These are no typing mistakes: "export" must not be answered with "did you mean import?". */
static const char other_sqoop_tools[] = "codegen create-hive-table eval export import-mainframe "
                                        "list-databases list-tables merge metastore";

splitplan_status cli_find_command(const cli_command *const *commands, const char *name,
                                  const cli_command **command, splitplan_error *error)
{
    const char *names[MOST_COMMANDS];
    size_t count = 0;
    for (; count < MOST_COMMANDS && commands[count]; count++) {
        *command = commands[count];
        names[count] = commands[count]->name;
        if (strcasecmp(name, names[count]) == 0)
            return SPLITPLAN_OK;
    }
    char shown[CLI_NAME_SIZE];
    cli_safe_name(name, shown);
    (void)cli_refuse(
        error, name[0] == '-' ? "a command must come before %s" : "there is no command \"%s\"",
        shown);
    const char *nearest = splitplan_nearest_name(shown, names, count);
    if (strcmp(name, "job") == 0)
        (void)cli_hint(error, "\"splitplan import --state FILE\" takes the place of a saved job");
    else if (cli_is_listed(other_sqoop_tools, name))
        (void)cli_hint(error, "of Sqoop's tools, splitplan has only import and import-all-tables");
    else if (nearest)
        (void)cli_hint(error, "did you mean \"%s\"?", nearest);
    else
        (void)cli_hint(error, "\"splitplan help\" lists the commands");
    return SPLITPLAN_ERROR_USAGE;
}

static splitplan_status help(cli_call *call, splitplan_error *error)
{
    const cli_command *command = NULL;
    if (!call->operands[0]) {
        print_overview(call->commands);
        return SPLITPLAN_OK;
    }
    CLI_TRY(cli_find_command(call->commands, call->operands[0], &command, error));
    cli_print_help(command);
    return SPLITPLAN_OK;
}

const cli_command cli_help_command = {
    .name = "help",
    .run = help,
    .summary = "show a command's options and examples",
    .synopsis = "splitplan help [COMMAND]\n",
    .description = "Lists the commands, or shows one command's options and examples.",
    .most_operands = 1,
};

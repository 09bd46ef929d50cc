/* The manual page, the completions and the option reference, from the tables that parse. */
#include "help.h"

#include <string.h>

static const cli_command *const *commands; /* ends with NULL */

/* With a backslash before each of the `special` characters. */
static void print_escaped(const char *text, const char *special)
{
    for (; *text; text++)
        printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
}

static void print_roff(const char *text)
{
    for (bool starts_line = true; *text; starts_line = *text++ == '\n') {
        fputs(starts_line && *text == '.' ? "\\&" : "", stdout);
        if (*text == '\\' || *text == '\'')
            fputs(*text == '\\' ? "\\e" : "\\(aq", stdout);
        else
            printf("%s%c", *text == '-' ? "\\" : "", *text);
    }
}

static void print_man_entry(const char *name, const char *meaning)
{
    fputs(".TP\n\\fB", stdout);
    print_roff(name);
    fputs("\\fR\n", stdout);
    print_roff(meaning);
    putchar('\n');
}

static void print_man_lines(const char *lines)
{
    fputs(".PP\n.nf\n", stdout);
    print_roff(lines);
    fputs(".fi\n.PP\n", stdout);
}

/* Prints the commands that take an option, between commas. */
static void print_commands_with(size_t option)
{
    const char *separator = "";
    for (const cli_command *const *command = commands; *command; command++) {
        if ((*command)->summary && !(*command)->parses_itself && cli_takes(*command, option)) {
            printf("%s%s", separator, (*command)->name);
            separator = ", ";
        }
    }
}

static void print_man_options(unsigned group)
{
    fputs(".SS ", stdout);
    print_roff(cli_group_title(group));
    putchar('\n');
    for (size_t i = 0; cli_option_at(i); i++) {
        if (cli_option_at(i)->group != group)
            continue;
        const cli_option_text text = cli_describe_option(cli_option_at(i));
        print_man_entry(text.usage, text.meaning);
        putchar('[');
        print_commands_with(i);
        puts("]");
    }
}

static void print_man(void)
{
    puts(".TH SPLITPLAN 1 \"\" \"splitplan " SPLITPLAN_VERSION "\" \"User Commands\"\n"
         ".SH NAME\nsplitplan \\- " CLI_TAGLINE "\n"
         ".SH SYNOPSIS\n\\fBsplitplan\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR...]\n.SH COMMANDS");
    for (size_t i = 0; commands[i]; i++) {
        const cli_command *command = commands[i];
        if (!command->summary)
            continue;
        printf(".SS %s\n", command->name);
        print_man_lines(command->synopsis);
        print_roff(command->description);
        putchar('\n');
        if (command->examples)
            print_man_lines(command->examples);
    }
    puts(".SH OPTIONS");
    for (unsigned group = 0; group < CLI_GROUP_COUNT; group++)
        print_man_options(group);
    puts(".SH ENVIRONMENT");
    for (const cli_entry *entry = cli_variables; entry->name; entry++)
        print_man_entry(entry->name, entry->meaning);
    puts(".SH EXIT STATUS");
    for (const cli_entry *entry = cli_exit_statuses; entry->name; entry++)
        print_man_entry(entry->name, entry->meaning);
}

static void print_reference(void)
{
    for (unsigned group = 0; group < CLI_GROUP_COUNT; group++) {
        printf("%s### %s\n\n| Option | Meaning | Commands |\n|---|---|---|\n",
               group > 0 ? "\n" : "", cli_group_title(group));
        for (size_t i = 0; cli_option_at(i); i++) {
            if (cli_option_at(i)->group != group)
                continue;
            const cli_option_text text = cli_describe_option(cli_option_at(i));
            fputs("| `", stdout);
            print_escaped(text.usage, "|");
            fputs("` | ", stdout);
            print_escaped(text.meaning, "|*<$\\");
            fputs(" | ", stdout);
            print_commands_with(i);
            puts(" |");
        }
    }
}

static void print_command_names(void)
{
    for (size_t i = 0; commands[i]; i++)
        if (commands[i]->summary)
            printf("%s%s", i > 0 ? " " : "", commands[i]->name);
}

static void print_choices(const char *argument)
{
    for (; *argument; argument++)
        putchar(*argument == '|' ? ' ' : *argument);
}

/* Whether its options are the table's. */
static bool completes_options(const cli_command *command)
{
    return command->groups != 0 && !command->parses_itself;
}

static void print_bash(void)
{
    puts("# shellcheck shell=bash\n_splitplan()\n{\n"
         "    local words='' command=${COMP_WORDS[1]}\n"
         "    ((COMP_CWORD == 1)) && command=help\n    case $command in");
    fputs("    help) words='", stdout);
    print_command_names();
    puts("' ;;");
    for (size_t c = 0; commands[c]; c++) {
        const cli_command *command = commands[c];
        if (!completes_options(command))
            continue;
        printf("    %s) [[ $2 == -* ]] && words='", command->name);
        for (size_t i = 0; cli_option_at(i); i++)
            if (cli_takes(command, i))
                printf("--%s ", cli_option_at(i)->name);
        puts("' ;;");
    }
    puts("    esac\n    case $3 in");
    for (size_t i = 0; cli_option_at(i); i++) {
        const splitplan_option_info *option = cli_option_at(i);
        if (!option->argument || !strchr(option->argument, '|'))
            continue;
        printf("    --%s) words='", option->name);
        print_choices(option->argument);
        puts("' ;;");
    }
    puts("    esac\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}\n"
         "complete -o default -F _splitplan splitplan");
}

static void print_zsh_option(const splitplan_option_info *option)
{
    const char *argument = option->argument;
    printf(" \\\n        \"--%s%s[", option->name, argument ? "=" : "");
    print_escaped(option->help, "[]\"$`\\");
    fputs(argument ? "]:value:" : "]", stdout);
    if (argument && strchr(argument, '|')) {
        putchar('(');
        print_choices(argument);
        putchar(')');
    } else if (argument) {
        fputs(cli_is_listed("FILE DIR", argument) ? "_files" : " ", stdout);
    }
    putchar('"');
}

static void print_zsh(void)
{
    fputs(
        "#compdef splitplan\n\nif ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n    compadd ",
        stdout);
    print_command_names();
    puts("\n    return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in");
    for (size_t c = 0; commands[c]; c++) {
        const cli_command *command = commands[c];
        if (!completes_options(command))
            continue;
        printf("%s)\n    _arguments '*:file:_files'", command->name);
        for (size_t i = 0; cli_option_at(i); i++)
            if (cli_takes(command, i))
                print_zsh_option(cli_option_at(i));
        puts(" ;;");
    }
    puts("*)\n    _files ;;\nesac");
}

static splitplan_status generate(cli_call *call, splitplan_error *error)
{
    static const struct {
        const char *name;
        void (*print)(void);
    } documents[] = {{"man", print_man},
                     {"bash", print_bash},
                     {"zsh", print_zsh},
                     {"reference", print_reference}};
    commands = call->commands;
    for (size_t i = 0; call->operands[0] && i < CLI_COUNT(documents); i++) {
        if (strcmp(call->operands[0], documents[i].name) == 0) {
            documents[i].print();
            return SPLITPLAN_OK;
        }
    }
    return cli_refuse(error, "generate takes man, bash, zsh or reference");
}

const cli_command cli_generate_command = {
    .name = "generate",
    .run = generate,
    .synopsis = "splitplan generate man|bash|zsh|reference\n",
    .description = "Prints the manual page, a shell's completions, or the option reference.",
    .most_operands = 1,
};

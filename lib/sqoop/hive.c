#include "sqoop/hive.h"

#include "base/text_file.h"
#include "db/urls/settings.h"
#include "sqoop/leftovers.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Words part at white space outside quotes. Nothing else is special. */
static bool split_command(sp_arena *arena, const char *text, sp_text_list *words)
{
    char quote = 0;
    while (*(text += strspn(text, " \t\r\n"))) {
        sp_buffer word = {0};
        for (; *text && (quote || !strchr(" \t\r\n", *text)); text++) {
            if (*text == quote)
                quote = 0;
            else if (!quote && (*text == '"' || *text == '\''))
                quote = *text;
            else
                sp_buffer_add_char(&word, *text);
        }
        sp_text_list_add(arena, words, sp_arena_take(arena, &word));
    }
    return !quote && words->count > 0;
}

splitplan_status sp_hive_find_program(sp_arena *arena, const sp_arguments *arguments,
                                      sp_text_list *command, splitplan_error *error)
{
    const char *named = sp_argument(arguments, "hive-command");
    named = named ? named : getenv("SPLITPLAN_HIVE_COMMAND");
    const char *home = sp_argument(arguments, "hive-home");
    home = home ? home : getenv("HIVE_HOME");

    const bool is_whole = split_command(arena, named ? named : "hive", command);
    SP_TRY(sp_arena_check(arena, error));
    if (!is_whole)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                       "--hive-command is empty, or does not close a quote");
    const char *program = sp_program_find(arena, home, command->items[0]);
    if (!program && !named)
        program = sp_program_find(arena, home, "beeline");
    SP_TRY(sp_arena_check(arena, error));
    if (!program) {
        sp_error_format(error, SPLITPLAN_ERROR_USAGE, "--hive-import needs %s, which was not found",
                        named ? command->items[0] : "hive or beeline");
        return sp_hint(error,
                       "put it on PATH, set HIVE_HOME, or name a program with --hive-command");
    }
    command->items[0] = program;
    return SPLITPLAN_OK;
}

static splitplan_status run_script(const sp_hive_load *load, const char *script,
                                   const char **output, splitplan_error *error)
{
    sp_text_list command = {0};
    const char *path = NULL;
    SP_TRY(sp_hive_find_program(load->arena, load->arguments, &command, error));
    SP_TRY(sp_write_temporary_file(load->arena, script, &path, error));
    sp_text_list_add(load->arena, &command, "-f");
    sp_text_list_add(load->arena, &command, path);
    const splitplan_status status =
        sp_program_run(load->options, load->arena, &command, SP_STOP_AT_ONCE, output, error);
    unlink(path);
    return status;
}

static splitplan_status read_description(const sp_hive_load *load, const char *output,
                                         const sp_hive_table **table, splitplan_error *error)
{
    sp_hive_table *read = sp_arena_array(load->arena, 1, sizeof *read);
    *table = read;
    if (read && sp_hive_table_read(load->arena, output, read))
        return SPLITPLAN_OK;
    SP_TRY(sp_arena_check(load->arena, error));
    sp_error_format(error, SPLITPLAN_ERROR_OUTPUT, "Hive gave no description of a table of files");
    return sp_hint(error, "it must be no view, and --hive-command must print what DESCRIBE "
                          "FORMATTED returns, between tabs or as Beeline's table");
}

/* A table that Hive does not list, for whatever reason, is created, which fails if it exists. */
static splitplan_status find_existing(sp_hive_load *load, splitplan_error *error)
{
    const char *name = load->name.table;
    const char *output = "";
    const splitplan_status status = run_script(load, sp_hive_listing_script(load), &output, error);
    if (status != SPLITPLAN_OK && status != SPLITPLAN_ERROR_OUTPUT)
        return status;
    if (!sp_hive_table_is_listed(output, name))
        return SPLITPLAN_OK;
    if (run_script(load, sp_hive_description_script(load), &output, error) != SPLITPLAN_OK ||
        read_description(load, output, &load->existing, error) != SPLITPLAN_OK)
        return sp_error_prefix(error, "cannot check the Hive table \"%s\"", name);
    return sp_hive_match_storage(load, error);
}

static bool is_in_place(const sp_hive_load *load)
{
    if (sp_hive_partition_key(load))
        return false;
    return load->existing ? sp_hive_table_is_at(load->arena, load->existing, load->from)
                          : load->location && strcmp(load->location, load->from) == 0;
}

splitplan_status sp_hive_prepare(sp_hive_load *load, splitplan_error *error)
{
    SP_TRY(sp_hive_name_table(load, error));
    if (!sp_argument(load->arguments, "dry-run") &&
        !sp_argument(load->arguments, "create-hive-table"))
        SP_TRY(find_existing(load, error));
    load->is_in_place = is_in_place(load);
    SP_TRY(sp_hive_choose_types(load, error));
    return sp_hive_write_script(load, error);
}

/* The script of a table that is already at the target ends with its description. */
static splitplan_status confirm_location(const sp_hive_load *load, const char *output,
                                         splitplan_error *error)
{
    const sp_hive_table *table = NULL;
    SP_TRY(read_description(load, output, &table, error));
    if (sp_hive_table_is_at(load->arena, table, load->from))
        return SPLITPLAN_OK;
    sp_error_format(error, SPLITPLAN_ERROR_OUTPUT, "the table is at \"%s\"", table->location);
    return sp_hint(error, "give --external-table-dir and --target-dir as one full URI");
}

/* Nothing tells whether Hive ignored the parts or copied them, so no later run may guess. */
static splitplan_status refuse_unmoved(const sp_hive_load *load, splitplan_error *error)
{
    if (load->options->increment.mode)
        SP_TRY(sp_leftovers_mark_in_doubt(&load->arguments->hadoop, load->options, load->arena,
                                          load->target, error));
    sp_error_format(error, SPLITPLAN_ERROR_OUTPUT,
                    "Hive ended with status 0, but did not move the parts");
    return sp_hint(error, "check --hive-command and the table; --dry-run shows the script");
}

/* LOAD DATA moves the parts, so their absence is the evidence. */
static splitplan_status confirm_move(const sp_hive_load *load, splitplan_error *error)
{
    const sp_hadoop *hadoop = &load->arguments->hadoop;
    sp_leftovers leftovers = {0};
    SP_TRY(sp_leftovers_find(hadoop, load->options, load->arena, load->target, SP_STOP_IF_HUNG,
                             &leftovers, error));
    if (leftovers.has_parts)
        return refuse_unmoved(load, error);
    /* The load stands, and to fail now would have a scheduler load the rows again. */
    if (leftovers.has_markers && !leftovers.has_strangers &&
        sp_leftovers_remove(hadoop, load->options, load->arena, load->target, error))
        sp_log_warning(&load->options->hooks, "%s", error->message);
    return SPLITPLAN_OK;
}

splitplan_status sp_hive_run(const sp_hive_load *load, splitplan_error *error)
{
    const char *target = load->options->target.directory;
    const char *output = "";
    if (run_script(load, load->script, &output, error) != SPLITPLAN_OK) {
        if (sp_mentions(error->message, "already exists") &&
            !sp_argument(load->arguments, "create-hive-table"))
            sp_hint(error, "Hive did not list the table; --hive-command must print its results");
        return sp_error_prefix(error, "the rows are in \"%s\", but not in Hive", target);
    }
    if (load->is_in_place ? confirm_location(load, output, error) : confirm_move(load, error))
        return sp_error_prefix(error, "nothing shows that Hive has the rows in \"%s\"", target);
    return SPLITPLAN_OK;
}

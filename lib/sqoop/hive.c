#include "sqoop/hive.h"

#include "base/text_file.h"
#include "db/urls/settings.h"
#include "sqoop/leftovers.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Cuts a command into words at white space outside quotes. Nothing else is special. */
static bool split_command(sp_arena *arena, const char *text, sp_texts *words)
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
        sp_texts_add(arena, words, sp_arena_take(arena, &word));
    }
    return !quote && words->count > 0;
}

splitplan_status sp_hive_find_program(sp_arena *arena, const sp_arguments *arguments,
                                      sp_texts *command, splitplan_error *error)
{
    const char *named = sp_argument(arguments, "hive-command");
    named = named ? named : getenv("SPLITPLAN_HIVE_COMMAND");
    const char *home = sp_argument(arguments, "hive-home");
    home = home ? home : getenv("HIVE_HOME");

    const bool is_whole = split_command(arena, named ? named : "hive", command);
    SP_TRY(sp_arena_check(arena, error));
    if (!is_whole)
        return sp_refuse(error, "--hive-command is empty, or does not close a quote");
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
    sp_texts command = {0};
    const char *path = NULL;
    SP_TRY(sp_hive_find_program(load->arena, load->arguments, &command, error));
    SP_TRY(sp_write_temporary_file(load->arena, script, &path, error));
    sp_texts_add(load->arena, &command, "-f");
    sp_texts_add(load->arena, &command, path);
    const splitplan_status status =
        sp_program_run(&load->draft->config, load->arena, &command, SP_STOP_AT_ONCE, output, error);
    unlink(path);
    return status;
}

static splitplan_status read_description(const sp_hive_load *load, const char *output,
                                         sp_hive_table *table, splitplan_error *error)
{
    if (sp_hive_table_read(load->arena, output, table))
        return SPLITPLAN_OK;
    SP_TRY(sp_arena_check(load->arena, error));
    sp_error_format(error, SPLITPLAN_ERROR_OUTPUT, "Hive gave no description of a table of files");
    return sp_hint(error, "it must be no view, and --hive-command must print what DESCRIBE "
                          "FORMATTED returns, between tabs or as Beeline's table");
}

/*
 * Has Hive describe the table if it lists it. A table that is not listed, for whatever reason, will
 * be created, which fails if it does exist.
 */
static splitplan_status find_existing(sp_hive_load *load, splitplan_error *error)
{
    const char *output = "";
    const splitplan_status status = run_script(load, sp_hive_listing_script(load), &output, error);
    if (status != SPLITPLAN_OK && status != SPLITPLAN_ERROR_OUTPUT)
        return status;
    load->exists = sp_hive_table_is_listed(output, load->name);
    if (load->exists && (run_script(load, sp_hive_description_script(load), &output, error) ||
                         read_description(load, output, &load->table, error)))
        return sp_error_prefix(error, "cannot check the Hive table \"%s\"", load->name);
    return SPLITPLAN_OK;
}

static bool is_in_place(const sp_hive_load *load)
{
    if (load->partition_key)
        return false;
    return load->exists ? sp_hive_table_is_at(load->arena, &load->table, load->from)
                        : load->location && strcmp(load->location, load->from) == 0;
}

splitplan_status sp_hive_inspect(sp_hive_load *load, const char *source_name,
                                 splitplan_error *error)
{
    SP_TRY(sp_hive_choose_names(load, source_name, error));
    if (!load->arguments->is_dry_run && !sp_argument(load->arguments, "create-hive-table"))
        SP_TRY(find_existing(load, error));
    load->is_in_place = is_in_place(load);
    return sp_hive_choose_storage(load, error);
}

/* Checks that the table is at the target, by the description that its script ends with. */
static splitplan_status confirm_location(const sp_hive_load *load, const char *output,
                                         splitplan_error *error)
{
    sp_hive_table table;
    SP_TRY(read_description(load, output, &table, error));
    if (sp_hive_table_is_at(load->arena, &table, load->from))
        return SPLITPLAN_OK;
    sp_error_format(error, SPLITPLAN_ERROR_OUTPUT, "the table is at \"%s\"", table.location);
    return sp_hint(error, "give --external-table-dir and --target-dir as one full URI");
}

/* Fails for parts that are still there. Hive may have copied them, so later runs are warned. */
static splitplan_status refuse_unmoved(const sp_hive_load *load, splitplan_error *error)
{
    if (load->draft->config.increment.kind != SP_INCREMENT_NONE)
        SP_TRY(sp_leftovers_mark_in_doubt(&load->arguments->hadoop, &load->draft->config,
                                          load->arena, load->target, error));
    sp_error_format(error, SPLITPLAN_ERROR_OUTPUT,
                    "Hive ended with status 0, but did not move the parts");
    return sp_hint(error, "check --hive-command and the table; --dry-run shows the script");
}

/* Checks that the parts are gone, since LOAD DATA moves them, and removes what remains. */
static splitplan_status confirm_move(const sp_hive_load *load, splitplan_error *error)
{
    const sp_hadoop *hadoop = &load->arguments->hadoop;
    sp_leftovers leftovers = {0};
    SP_TRY(sp_leftovers_find(hadoop, &load->draft->config, load->arena, load->target,
                             SP_STOP_IF_HUNG, &leftovers, error));
    if (leftovers.has_parts)
        return refuse_unmoved(load, error);
    /* The load stands, and to fail now would have a scheduler load the rows again. */
    if (leftovers.has_markers && !leftovers.has_strangers &&
        sp_leftovers_remove(hadoop, &load->draft->config, load->arena, load->target, error))
        sp_log_warning(&load->draft->config.hooks, "%s", error->message);
    return SPLITPLAN_OK;
}

splitplan_status sp_hive_run(const sp_hive_load *load, const char *script, splitplan_error *error)
{
    const char *target = load->draft->config.target.directory;
    const char *output = "";
    if (run_script(load, script, &output, error) != SPLITPLAN_OK) {
        if (sp_mentions(error->message, "already exists") &&
            !sp_argument(load->arguments, "create-hive-table"))
            sp_hint(error, "Hive did not list the table; --hive-command must print its results");
        return sp_error_prefix(error, "the rows are in \"%s\", but not in Hive", target);
    }
    if (load->is_in_place ? confirm_location(load, output, error) : confirm_move(load, error))
        return sp_error_prefix(error, "nothing shows that Hive has the rows in \"%s\"", target);
    return SPLITPLAN_OK;
}

#include "sqoop/command.h"

#include "base/text.h"
#include "db/urls/url.h"
#include "extract/window.h"
#include "sqoop/decode.h"
#include "sqoop/options_file.h"
#include "sqoop/vocabulary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *const exclusive[][2] = {
    {"table", "query"},
    {"target-dir", "warehouse-dir"},
    {"delete-target-dir", "append"},
    {"delete-target-dir", "incremental"},
    {"password", "password-file"},
    {"P", "password-file"},
    {"as-textfile", "as-parquetfile"},
    {"hive-drop-import-delims", "hive-delims-replacement"},
};

static const char *const needs[][2] = {
    {"query", "target-dir"},
    {"external-table-dir", "hive-import"},
    {"as-text", "as-parquetfile"},
    {"column-types", "as-parquetfile"},
};

static const char *const single_table_only[] = {
    "table",       "query",      "columns",        "where",       "split-by",
    "split-limit", "target-dir", "boundary-query", "incremental", "check-column",
    "last-value",  "state",      "merge-key",      "hive-table",  "external-table-dir",
};

static splitplan_status check_combinations(const sp_arguments *arguments, splitplan_error *error)
{
    for (size_t i = 0; arguments->all_tables && i < SP_COUNT(single_table_only); i++) {
        if (sp_argument(arguments, single_table_only[i]))
            return sp_fail(error, SPLITPLAN_ERROR_USAGE, "import-all-tables does not take --%s",
                           single_table_only[i]);
    }
    for (size_t i = 0; i < SP_COUNT(exclusive); i++) {
        if (sp_argument(arguments, exclusive[i][0]) && sp_argument(arguments, exclusive[i][1]))
            return sp_fail(error, SPLITPLAN_ERROR_USAGE, "%s%s and --%s exclude each other",
                           exclusive[i][0][1] ? "--" : "-", exclusive[i][0], exclusive[i][1]);
    }
    for (size_t i = 0; i < SP_COUNT(needs); i++) {
        if (sp_argument(arguments, needs[i][0]) && !sp_argument(arguments, needs[i][1]))
            return sp_fail(error, SPLITPLAN_ERROR_USAGE, "--%s needs --%s", needs[i][0],
                           needs[i][1]);
    }

    const char *problem = NULL;
    const bool has_query = sp_argument(arguments, "query") != NULL;
    if (!sp_argument(arguments, "connect"))
        problem = "--connect is missing";
    else if (!arguments->all_tables && !has_query && !sp_argument(arguments, "table"))
        problem = "--table or --query is missing";
    else if (!arguments->all_tables && sp_argument(arguments, "exclude-tables"))
        problem = "only import-all-tables takes --exclude-tables";
    else if (has_query && sp_argument(arguments, "boundary-query") &&
             !sp_argument(arguments, "split-by"))
        problem = "--boundary-query with --query needs --split-by";
    return problem ? sp_fail(error, SPLITPLAN_ERROR_USAGE, "%s", problem) : SPLITPLAN_OK;
}

/* An empty path, as an unset shell variable leaves, must not come to mean some other directory. */
static splitplan_status check_not_empty(const sp_arguments *arguments, splitplan_error *error)
{
    static const char *const names[] = {"table",      "target-dir",         "warehouse-dir",
                                        "hive-table", "external-table-dir", "state"};
    for (size_t i = 0; i < SP_COUNT(names); i++) {
        const char *value = sp_argument(arguments, names[i]);
        if (value && !*value)
            return sp_fail(error, SPLITPLAN_ERROR_USAGE, "--%s is empty", names[i]);
    }
    return SPLITPLAN_OK;
}

/* Options that are refused only where they would change the result. */
static splitplan_status check_supported(const sp_arguments *arguments,
                                        const splitplan_options *options, splitplan_error *error)
{
    if (sp_argument(arguments, "direct") && !options->source.query &&
        sp_url_after(options->connection.url, "jdbc:postgresql|jdbc:mysql")) {
        sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                        "--direct is not supported: with it, Sqoop writes another format");
        return sp_hint(error, "leave it out, and set the NULL and quoting options that you need");
    }
    static const char *const validators[] = {"validator", "validation-threshold",
                                             "validation-failurehandler"};
    for (size_t i = 0; i < SP_COUNT(validators); i++) {
        const char *class_name = sp_argument(arguments, validators[i]);
        if (class_name && !sp_starts_with(class_name, "org.apache.sqoop.validation.")) {
            sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                            "--%s with a class of your own is not supported", validators[i]);
            return sp_hint(error, "--validate alone compares the contents of every row");
        }
    }
    return SPLITPLAN_OK;
}

static splitplan_status read_integer(const sp_arguments *arguments, const char *name,
                                     long long *number, splitplan_error *error)
{
    const char *text = sp_argument(arguments, name);
    if (!text)
        return SPLITPLAN_OK;
    char *end = NULL;
    errno = 0;
    *number = strtoll(text, &end, 10);
    if (errno == 0 && end > text && !end[strspn(end, " \t\r\n")])
        return SPLITPLAN_OK;
    return sp_fail(error, SPLITPLAN_ERROR_USAGE, "--%s takes a whole number, not \"%s\"", name,
                   text);
}

static splitplan_status translate_plan(splitplan_sqoop *command, splitplan_options *options,
                                       splitplan_error *error)
{
    const sp_arguments *arguments = &command->arguments;
    long long mappers = 0;
    long long limit = 0;
    SP_TRY(read_integer(arguments, "num-mappers", &mappers, error));
    SP_TRY(read_integer(arguments, "split-limit", &limit, error));
    command->split_limit = limit > 0 ? (uint64_t)limit : 0;
    if (mappers == 1 && !sp_argument(arguments, "boundary-query") &&
        !sp_argument(arguments, "strategy"))
        options->plan.split_by = NULL; /* Sqoop never looks at it, so scripts put anything there */
    options->read.verify = options->read.verify || sp_argument(arguments, "validate");
    options->target.overwrite = sp_argument(arguments, "delete-target-dir") != NULL;
    return splitplan_options_set(options, "num-mappers",
                                 mappers > 0 ? sp_argument(arguments, "num-mappers") : NULL, error);
}

/* The file's properties join the URL's own, where they are honoured or refused alike. */
static splitplan_status add_parameters(splitplan_sqoop *command, const char *path,
                                       splitplan_options *options, splitplan_error *error)
{
    sp_arena *arena = &command->arena;
    sp_text_list entries = {0};
    SP_TRY(sp_read_properties_file(arena, path, &entries, error));
    const bool is_list =
        sp_url_after(options->connection.url, "jdbc:sqlserver|jdbc:jtds|odbc") != NULL;
    for (size_t i = 0; i < entries.count; i += 2) {
        const char *key = entries.items[i];
        const char *value = entries.items[i + 1];
        if (sp_is_one_of(key, "user|password")) {
            SP_TRY(splitplan_options_set(
                options, sp_is_one_of(key, "user") ? "username" : "password", value, error));
            continue;
        }
        sp_buffer url = {0};
        sp_buffer_add(&url, options->connection.url);
        if (is_list) {
            sp_buffer_printf(&url, ";%s=", key);
            sp_buffer_add_quoted(&url, '{', '}', value, strlen(value));
        } else {
            sp_buffer_printf(&url, "%c%s=%s", strchr(options->connection.url, '?') ? '&' : '?', key,
                             sp_encode_percents(arena, value, "&+#@ "));
        }
        const char *longer = sp_arena_take(arena, &url);
        SP_TRY(sp_arena_check(arena, error));
        if (i / 2 >= SP_MAX_SETTINGS)
            return sp_fail(error, SPLITPLAN_ERROR_USAGE, "\"%s\" has more than %d parameters", path,
                           SP_MAX_SETTINGS);
        SP_TRY(splitplan_options_set(options, "connect", longer, error));
    }
    return SPLITPLAN_OK;
}

/* As in Sqoop, the key is of no effect unless changed rows would otherwise have nowhere to go. */
static splitplan_status translate_merge(splitplan_sqoop *command, const splitplan_options *options,
                                        splitplan_error *error)
{
    const sp_arguments *arguments = &command->arguments;
    if (options->increment.mode && !sp_window_appends(options) && !options->target.append)
        command->merge_key = sp_argument(arguments, "merge-key");
    const char *target = sp_argument(arguments, "target-dir");
    if (!command->merge_key ||
        (!sp_argument(arguments, "as-parquetfile") &&
         (!options->format.compress || sp_is_one_of(options->format.compress, "none")) &&
         !sp_is_one_of(target, "-")))
        return SPLITPLAN_OK;
    sp_error_format(error, SPLITPLAN_ERROR_USAGE,
                    "--merge-key is not supported but for a directory of uncompressed text");
    return sp_hint(error, "use --append and take each key's latest row when reading, or import the "
                          "whole table with --delete-target-dir");
}

static splitplan_status translate(splitplan_sqoop *command, splitplan_options *options,
                                  splitplan_error *error)
{
    const sp_arguments *arguments = &command->arguments;
    SP_TRY(check_combinations(arguments, error));
    SP_TRY(check_not_empty(arguments, error));
    for (size_t i = 0; i < arguments->values.count; i++) {
        const char *name = arguments->names.items[i];
        const char *value = arguments->values.items[i];
        const bool is_blank_filter = strcmp(name, "where") == 0 && !value[strspn(value, " \t\r\n")];
        if (sp_find_term(name, strlen(name)).treatment == SP_TERM_PASSED && !is_blank_filter)
            SP_TRY(splitplan_options_set(options, name, value, error));
    }
    const char *parameters = sp_argument(arguments, "connection-param-file");
    if (parameters)
        SP_TRY(add_parameters(command, parameters, options, error));
    SP_TRY(translate_plan(command, options, error));
    if (!options->increment.mode &&
        (options->increment.check_column || options->increment.last_value)) {
        sp_log_warning(&options->hooks,
                       "without --incremental every row is imported, whatever --check-column and "
                       "--last-value say");
        options->increment.check_column = options->increment.last_value = NULL;
    }
    SP_TRY(sp_window_check(options, error));
    SP_TRY(check_supported(arguments, options, error));
    SP_TRY(sp_translate_output(command, options, error));
    return translate_merge(command, options, error);
}

splitplan_status splitplan_sqoop_parse(const char *const *arguments, size_t count,
                                       splitplan_options *options, splitplan_sqoop **command,
                                       splitplan_error *error)
{
    *command = NULL;
    splitplan_sqoop *made = calloc(1, sizeof *made);
    if (!made)
        return sp_out_of_memory(error);

    splitplan_status status =
        sp_arguments_parse(options, &made->arena, arguments, count, &made->arguments, error);
    made->info = (splitplan_sqoop_info){.help = sp_argument(&made->arguments, "help"),
                                        .verbose = sp_argument(&made->arguments, "verbose"),
                                        .prompt = sp_argument(&made->arguments, "P"),
                                        .is_secret = made->arguments.is_secret};
    if (status == SPLITPLAN_OK && !made->info.help)
        status = translate(made, options, error);
    if (made->arena.failed)
        status = sp_out_of_memory(error);

    if (status == SPLITPLAN_OK)
        *command = made;
    else
        splitplan_sqoop_free(made);
    return status;
}

const splitplan_sqoop_info *splitplan_sqoop_get_info(const splitplan_sqoop *command)
{
    return &command->info;
}

void splitplan_sqoop_free(splitplan_sqoop *command)
{
    if (command)
        sp_arena_free(&command->arena);
    free(command);
}

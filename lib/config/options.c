#include "config/options.h"

#include "base/limits.h"
#include "base/text.h"
#include "values/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct sp_option_text {
    const char *name;
    const char *text;
    struct sp_option_text *next;
} sp_option_text;

static splitplan_status refuse(const sp_option *option, const char *value, splitplan_error *error)
{
    const char *name = option->info.name;
    if (option->kind == SP_OPTION_COUNT)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                       "--%s takes a whole number from %.0f to %.0f, not \"%s\"", name,
                       option->least, option->most, value);
    if (option->kind == SP_OPTION_NUMBER)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                       "--%s takes a number from %g to %g, not \"%s\"", name, option->least,
                       option->most, value);
    return sp_fail(error, SPLITPLAN_ERROR_USAGE, "--%s takes %s, not \"%s\"", name,
                   option->info.argument ? option->info.argument : "true or false", value);
}

/* Parses anything but text. NULL stands for zero. */
static bool parse(const sp_option *option, const char *value, void *field)
{
    const char *word = value ? value + strspn(value, " \t\r\n") : "";
    size_t size = strlen(word);
    while (size > 0 && strchr(" \t\r\n", word[size - 1]))
        size--;

    if (option->kind == SP_OPTION_FLAG || option->kind == SP_OPTION_CHOICE) {
        const char *words = option->kind == SP_OPTION_FLAG ? "false|true" : option->info.argument;
        const int index = value ? sp_word_index(words, word, size) : 0;
        if (index >= 0 && option->kind == SP_OPTION_FLAG)
            *(bool *)field = index == 1;
        else if (index >= 0)
            *(int *)field = index;
        return index >= 0;
    }

    double number = 0;
    if (value && !(sp_parse_double(word, size, &number) && number >= option->least &&
                   number <= option->most))
        return false;
    if (option->kind == SP_OPTION_NUMBER)
        *(double *)field = number;
    else if (number > floor(number))
        return false;
    else
        *(uint64_t *)field = (uint64_t)number;
    return true;
}

static splitplan_status assign(splitplan_options *options, const sp_option *option,
                               const char *value, splitplan_error *error)
{
    void *field = (char *)options + option->offset;
    if (!value)
        value = option->info.default_value;
    if (value && strlen(value) > SP_MAX_OPTION_BYTES)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "--%s is longer than the limit of %d bytes",
                       option->info.name, SP_MAX_OPTION_BYTES);
    if (option->kind != SP_OPTION_TEXT && !parse(option, value, field))
        return refuse(option, value, error);

    options->arena.failed = false;
    const char *copy = sp_arena_text(&options->arena, value);
    sp_option_text *entry = sp_arena_array(&options->arena, 1, sizeof *entry);
    SP_TRY(sp_arena_check(&options->arena, error));
    *entry = (sp_option_text){option->info.name, copy, options->texts};
    options->texts = entry;
    if (option->kind == SP_OPTION_TEXT)
        *(const char **)field = copy;
    const char *mode = options->increment.mode;
    options->increment.kind =
        (sp_increment_mode)(mode ? 1 + sp_word_index("append|lastmodified", mode, strlen(mode))
                                 : 0);
    return SPLITPLAN_OK;
}

const char *splitplan_options_get(const splitplan_options *options, const char *name)
{
    const sp_option_text *entry = options->texts;
    while (entry && strcmp(entry->name, name) != 0)
        entry = entry->next;
    return entry ? entry->text : NULL;
}

bool sp_option_is_set(const splitplan_options *options, const char *name)
{
    const char *text = splitplan_options_get(options, name);
    const sp_option *option = NULL;
    for (size_t i = 0; text && (option = sp_option_at(i)); i++) {
        bool flag = false;
        if (strcmp(option->info.name, name) != 0)
            continue;
        if (option->kind == SP_OPTION_FLAG)
            return parse(option, text, &flag) && flag;
        return !option->info.default_value || strcmp(text, option->info.default_value) != 0;
    }
    return false;
}

void sp_options_read(const splitplan_options *options, const sp_option_table *table, void *fields)
{
    for (const sp_option *option = table->options; option < table->options + table->count;
         option++) {
        const char *text = splitplan_options_get(options, option->info.name);
        void *field = (char *)fields + option->offset;
        if (option->kind == SP_OPTION_TEXT)
            *(const char **)field = text;
        else
            (void)parse(option, text, field);
    }
}

splitplan_status splitplan_options_copy(const splitplan_options *options, splitplan_options **copy,
                                        splitplan_error *error)
{
    SP_TRY(splitplan_options_new(copy, error));
    (*copy)->hooks = options->hooks;
    (*copy)->connection = options->connection;
    for (size_t i = 0; sp_option_at(i); i++) {
        const sp_option *option = sp_option_at(i);
        if (assign(*copy, option, splitplan_options_get(options, option->info.name), error)) {
            splitplan_options_free(*copy);
            *copy = NULL;
            return error->status;
        }
    }
    return SPLITPLAN_OK;
}

splitplan_status sp_config_make(const splitplan_options *options, sp_call call,
                                const splitplan_plan *saved, sp_config *config,
                                splitplan_error *error)
{
    (void)call, (void)saved, (void)error;
    *config = *options;
    config->options = options;
    config->plan.portable |= config->read.resume;
    if (config->read.snapshot && !config->read.snapshot[0])
        config->read.snapshot = NULL;
    return SPLITPLAN_OK;
}

splitplan_status splitplan_options_new(splitplan_options **options, splitplan_error *error)
{
    *options = calloc(1, sizeof **options);
    if (!*options)
        return sp_out_of_memory(error);
    (*options)->options = *options;
    for (size_t i = 0; sp_option_at(i); i++) {
        if (assign(*options, sp_option_at(i), NULL, error) != SPLITPLAN_OK) {
            splitplan_options_free(*options);
            *options = NULL;
            return error->status;
        }
    }
    return SPLITPLAN_OK;
}

void splitplan_options_free(splitplan_options *options)
{
    if (options)
        sp_arena_free(&options->arena);
    free(options);
}

splitplan_status splitplan_options_set(splitplan_options *options, const char *name,
                                       const char *value, splitplan_error *error)
{
    sp_nearest nearest = {.typed = name};
    for (size_t i = 0; sp_option_at(i); i++) {
        const sp_option *option = sp_option_at(i);
        if (strcmp(option->info.name, name) == 0)
            return assign(options, option, value, error);
        sp_nearest_offer(&nearest, option->info.name);
    }
    sp_error_format(error, SPLITPLAN_ERROR_USAGE, "there is no option \"%s\"", name);
    return nearest.best ? sp_hint(error, "did you mean \"%s\"?", nearest.best) : error->status;
}

void splitplan_options_set_log(splitplan_options *options, splitplan_log_fn log, void *context)
{
    options->hooks.log = log;
    options->hooks.log_context = context;
}

void splitplan_options_set_progress(splitplan_options *options, splitplan_progress_fn progress,
                                    void *context)
{
    options->hooks.progress = progress;
    options->hooks.progress_context = context;
}

void splitplan_options_set_cancel(splitplan_options *options, splitplan_cancel *cancel)
{
    options->hooks.cancel = cancel;
}

void splitplan_options_set_driver(splitplan_options *options, const splitplan_driver *driver)
{
    options->connection.driver = driver;
}

void splitplan_options_set_connection(splitplan_options *options, const char *driver_name,
                                      void *handle)
{
    options->connection.handle_driver = driver_name;
    options->connection.handle = handle;
}

size_t sp_connections_for(const splitplan_options *options, size_t splits)
{
    if (options->read.jobs > 0)
        return options->read.jobs;
    return splits < SP_DEFAULT_MAX_CONNECTIONS ? splits : SP_DEFAULT_MAX_CONNECTIONS;
}

/*
 * Sqoop's command line. The input is words between NUL bytes. What follows the last one is a file's
 * text, which the first byte offers as an options file or as connection parameters.
 */
#include "sqoop/command.h"
#include "sqoop/hive_load.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_WORDS = 64
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever the names and values, Hive must see two statements and nothing to substitute. */
static void check_hive_script(const splitplan_sqoop *command, splitplan_options *options)
{
    sp_arena arena = {0};
    sp_draft draft = sp_draft_of(&arena, &command->arguments, options);
    const sp_source_config *source = &draft.config.source;
    const splitplan_column column = {.name = source->columns ? source->columns : "c",
                                     .native_type = "",
                                     .type = SPLITPLAN_TYPE_TEXT};

    sp_hive_load load = {.arena = &arena,
                         .arguments = &command->arguments,
                         .draft = &draft,
                         .from = source->where ? source->where : "/t"};
    splitplan_error error;
    if (sp_hive_choose_names(&load, "t", &error) == SPLITPLAN_OK &&
        sp_hive_choose_storage(&load, &error) == SPLITPLAN_OK &&
        sp_hive_choose_types(&load, &column, 1, &error) == SPLITPLAN_OK) {
        const char *script = sp_hive_load_script(&load);
        size_t statements = 0;
        for (const char *c = script; *c; c++)
            statements += *c == ';';
        if (statements != 2 || strstr(script, "${"))
            abort();
    }
    sp_arena_free(&arena);
}

static void parse(const char *const *words, size_t count)
{
    splitplan_error error;
    splitplan_options *options = NULL;
    splitplan_sqoop *command = NULL;
    if (splitplan_options_new(&options, &error) == SPLITPLAN_OK &&
        splitplan_sqoop_parse(words, count, options, &command, &error) == SPLITPLAN_OK &&
        !command->info.help && command->arguments.loads_hive)
        check_hive_script(command, options);
    splitplan_sqoop_free(command);
    splitplan_options_free(options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The input names no file of its own, not even across continued lines. */
    if (size == 0 || memmem(data, size, "-file", 5) ||
        (memchr(data, '\\', size) && memmem(data, size, "conn", 4)))
        return 0;
    char *text = calloc(size, 1);
    const int file = memfd_create("input", 0);
    if (!text || file < 0)
        abort();
    memcpy(text, data + 1, size - 1);

    const char *words[MOST_WORDS + 2] = {"import", "--connect=jdbc:postgresql:d", "--table=t"};
    size_t count = 3;
    const char *word = text;
    for (; word + strlen(word) < text + size - 1 && count < MOST_WORDS; word += strlen(word) + 1)
        words[count++] = word;

    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    dprintf(file, "%s", word);
    words[count++] = data[0] % 2 ? "--options-file" : "--connection-param-file";
    words[count++] = path;
    parse(words, count);
    close(file);
    free(text);
    return 0;
}

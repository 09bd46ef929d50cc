#include "sqoop/arguments.h"

#include "base/text.h"
#include "sqoop/decode.h"
#include "sqoop/vocabulary.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_WORDS = 100000
};

typedef struct parser {
    const sp_hooks *hooks;
    sp_arena *arena;
    sp_arguments *arguments;
    const char *const *given;
    size_t given_count;
    sp_texts words; /* with options files expanded */
    size_t next;
    const char *last_option; /* for messages */
} parser;

/* An option as it was written: its term, and any value in the same word. */
typedef struct spelling {
    sp_term term;
    const char *value;
} spelling;

const char *sp_argument(const sp_arguments *arguments, const char *name)
{
    for (size_t i = 0; i < arguments->values.count; i++) {
        if (strcmp(arguments->names.items[i], name) == 0)
            return arguments->values.items[i];
    }
    return NULL;
}

static splitplan_status expand(parser *p, splitplan_error *error)
{
    static const char option[] = "--options-file";
    for (size_t i = 0; i < p->given_count && p->words.count <= MAX_WORDS; i++) {
        const char *word = p->given[i];
        const char *rest = sp_starts_with(word, option) ? word + strlen(option) : word;
        if (rest == word || (*rest && *rest != '=')) {
            sp_texts_add(p->arena, &p->words, word);
        } else if (*rest || ++i < p->given_count) {
            const char *path = *rest ? rest + 1 : p->given[i];
            SP_TRY(sp_read_options_file(p->arena, path, &p->words, error));
        } else {
            return sp_refuse(error, "%s needs a value", option);
        }
    }
    if (p->words.count > MAX_WORDS)
        return sp_refuse(error, "there are more than %d arguments", MAX_WORDS);
    return sp_arena_check(p->arena, error);
}

/* --name, -name, --name=value, "--name value" as one word, -m4 or -Dkey=value. */
static spelling read_spelling(const char *word)
{
    if (*word != '-')
        return (spelling){0};
    const bool is_long = word[1] == '-';
    const char *name = word + 1 + is_long;
    const size_t size = strcspn(name, "= \t\r");
    const char *rest = name + size;
    spelling found = {sp_find_term(name, size), NULL};
    if (found.term.name && *rest) {
        found.value = *rest == '=' ? rest + 1 : rest + strspn(rest, " \t\r");
        if (*rest != '=' && !*found.value)
            found.value = NULL;
    }
    const bool joined =
        (*name == 'D' && (!is_long || strchr(name, '='))) ||
        (!is_long && (*name == 'm' || *name == 'j') && isdigit((unsigned char)name[1]));
    if (!found.term.name && joined)
        found = (spelling){sp_find_term(name, 1), name + 1};
    return found;
}

/* Refuses a word that is no option. Only its name is shown, since the rest may be a password. */
static splitplan_status refuse_word(const parser *p, const char *word, splitplan_error *error)
{
    const char *name = word + strspn(word, "-");
    const bool is_short = name == word + 1;
    const bool is_option = name != word;
    name = sp_arena_bytes(p->arena, name, is_short && *name == 'p' ? 1 : strcspn(name, "=: \t"));
    const char *nearest = sp_nearest_term(name);
    const bool may_be_secret = p->last_option && strcmp(p->last_option, "password") == 0;
    if (!is_option || (may_be_secret && (is_short || !nearest))) {
        if (p->last_option)
            (void)sp_refuse(error, "there is a stray argument after --%s", p->last_option);
        else
            (void)sp_refuse(error, "the first argument is not an option");
        return sp_hint(error, "quote a value that holds spaces, and leave nothing after a \\ that "
                              "ends a line");
    }
    const bool runs_on = sp_starts_with(name, "password") && name[strlen("password")];
    (void)sp_refuse(error, "there is no option %s%s", strlen(name) > 1 ? "--" : "-",
                    runs_on ? "password..." : name);
    return nearest ? sp_hint(error, "did you mean --%s?", nearest) : error->status;
}

static bool is_secret(const char *name, const char *value)
{
    if (strcmp(name, "D") == 0)
        return strcasestr(value, "passw") || strcasestr(value, "secret") ||
               strcasestr(value, "token") || strcasestr(value, ".key");
    return strcmp(name, "password") == 0 || strcmp(name, "connect") == 0;
}

/* Whether a word is an option, and so no value. SQL that starts with a -- comment is a value. */
static bool is_next_option(const char *word)
{
    const spelling found = read_spelling(word);
    if (!sp_starts_with(word, "--") || !found.term.name)
        return false;
    return !found.value || found.value[-1] == '=' || is_secret(found.term.name, found.value);
}

static void note_secret(parser *p, const char *word)
{
    for (size_t i = 0; i < p->given_count; i++)
        p->arguments->is_secret[i] = p->arguments->is_secret[i] || p->given[i] == word;
}

/* Takes one of Hadoop's generic options, which may repeat. Returns false for any other. */
static bool take_generic(parser *p, const char *name, const char *value)
{
    sp_hadoop *hadoop = &p->arguments->hadoop;
    if (strcmp(name, "conf") == 0)
        sp_texts_add(p->arena, &hadoop->files, value);
    else if (strcmp(name, "fs") == 0)
        sp_texts_add(p->arena, &hadoop->properties,
                     sp_arena_printf(p->arena, "fs.defaultFS=%s", value));
    else if (strcmp(name, "D") != 0)
        return false;
    else if (strchr(value, '='))
        sp_texts_add(p->arena, &hadoop->properties, value);
    return true;
}

static void take(parser *p, const char *name, const char *value)
{
    if (take_generic(p, name, value))
        return;
    const char *earlier = sp_argument(p->arguments, name);
    if (!earlier) {
        sp_texts_add(p->arena, &p->arguments->names, name);
        if (!p->arena->failed)
            sp_texts_add(p->arena, &p->arguments->values, value);
    } else if (strcmp(earlier, value) != 0) {
        sp_log_warning(
            p->hooks,
            "--%s is given twice with different values; as in Sqoop, the first one counts", name);
    }
}

static splitplan_status read_option(parser *p, splitplan_error *error)
{
    const char *word = p->words.items[p->next++];
    if (strcmp(word, "--") == 0 || !word[strspn(word, "\r")])
        return SPLITPLAN_OK;
    const spelling found = read_spelling(word);
    const char *name = found.term.name;
    if (!name)
        return refuse_word(p, word, error);
    if (found.term.treatment == SP_TERM_REFUSED) {
        (void)sp_refuse(error, "--%s is not supported", name);
        return sp_hint(error, "%s", found.term.remedy);
    }

    const char *value = found.value;
    if (value && !found.term.takes_value)
        return sp_refuse(error, "--%s takes no value", name);
    if (!value && found.term.takes_value) {
        word = value = p->next < p->words.count ? p->words.items[p->next++] : NULL;
        if (!value || is_next_option(value)) {
            (void)sp_refuse(error, "--%s needs a value", name);
            return sp_hint(error, "is a shell variable empty?");
        }
    }
    p->last_option = name;
    if (value && is_secret(name, value))
        note_secret(p, word);
    if (found.term.treatment != SP_TERM_IGNORED)
        take(p, name, value ? sp_unquote(p->arena, value, '"') : "true");
    return sp_arena_check(p->arena, error);
}

static splitplan_status read_tool(parser *p, splitplan_error *error)
{
    const char *tool = p->words.count > 0 ? p->words.items[0] : "";
    p->arguments->all_tables = strcmp(tool, "import-all-tables") == 0;
    if (!p->arguments->all_tables && strcmp(tool, "import") != 0)
        return sp_refuse(error, "the first argument must be import or import-all-tables");
    /* An options file may name the tool again. */
    p->next = p->words.count > 1 && strcmp(p->words.items[1], tool) == 0 ? 2 : 1;
    return SPLITPLAN_OK;
}

splitplan_status sp_arguments_parse(const sp_hooks *hooks, sp_arena *arena,
                                    const char *const *words, size_t count, sp_arguments *arguments,
                                    splitplan_error *error)
{
    arguments->is_secret = sp_arena_array(arena, count + 1, sizeof(bool));
    parser p = {hooks, arena, arguments, words, count, {0}, 0, NULL};
    SP_TRY(expand(&p, error));
    SP_TRY(read_tool(&p, error));
    while (p.next < p.words.count)
        SP_TRY(read_option(&p, error));
    arguments->is_dry_run = sp_argument(arguments, "dry-run");
    arguments->is_parquet = sp_argument(arguments, "as-parquetfile");
    arguments->loads_hive = sp_argument(arguments, "hive-import");
    arguments->hadoop.home = sp_argument(arguments, "hadoop-home");
    arguments->hadoop.owns_bare_paths = true;
    return SPLITPLAN_OK;
}

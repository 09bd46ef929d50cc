/* The options for text and files, as far as Hive can read what they write. */
#include "sqoop/hive.h"

#include "extract/window.h"
#include "sqoop/decode.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Hive takes a digit for a code, and looks for no escapes in numbers. */
static bool is_delimiter(const char *character)
{
    const unsigned char byte = character ? (unsigned char)*character : 0;
    return byte == 0 || (byte < 0x80 && !isalnum(byte) && !strchr("+-.\r\n", byte));
}

/* Hive finds the fields of a line before it compares them with the marker. */
static bool is_marker(const splitplan_options *options, const char *marker)
{
    const char *escape = options->format.escaped_by ? options->format.escaped_by : "";
    const size_t size = strlen(marker);
    return !strpbrk(marker, "\r\n") && !strpbrk(marker, options->format.fields_terminated_by) &&
           (size == 0 || marker[size - 1] != *escape);
}

static const char *find_text_conflict(const splitplan_options *options)
{
    if (options->format.lines_terminated_by &&
        strcmp(options->format.lines_terminated_by, "\n") != 0)
        return "needs lines that end in \\n, as Hive reads no others";
    if (!is_delimiter(options->format.fields_terminated_by) ||
        !is_delimiter(options->format.escaped_by))
        return "needs ASCII delimiters other than letters, digits, signs and the point";
    if (!is_marker(options, options->format.null_string) ||
        !is_marker(options, options->format.null_non_string))
        return "needs NULL markers that hold no delimiter, and do not end in the escape character";
    if (options->format.enclosed_by && *options->format.enclosed_by &&
        !options->format.keep_raw_delimiters)
        return "takes no --enclosed-by, as Hive reads it as data; --escaped-by protects delimiters";
    return NULL;
}

static const char *find_conflict(const sp_arguments *arguments, const splitplan_options *options)
{
    if (options->source.query && !sp_argument(arguments, "hive-table"))
        return "with --query needs --hive-table";
    if (options->increment.mode && !sp_window_appends(options))
        return "cannot follow --incremental lastmodified, as changed rows would be in Hive twice";
    if (options->target.append && !options->increment.mode)
        return "adds to the table by itself, so it takes no --append";
    const char *value = sp_argument(arguments, "hive-partition-value");
    if (!sp_argument(arguments, "hive-partition-key") != !(value && *value))
        return "needs --hive-partition-key and --hive-partition-value together";
    const char *target = sp_argument(arguments, "target-dir");
    if (target && strcmp(target, "-") == 0)
        return "needs a directory to load from";
    return find_text_conflict(options);
}

/* A type goes into the script unquoted, so it must not be able to end its place there. */
static bool is_type(const char *text)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_ ";
    int depth = 0;
    for (; *text && depth >= 0; text++) {
        if (*text == '(' || *text == '<')
            depth++;
        else if (*text == ')' || *text == '>')
            depth--;
        else if (!strchr(allowed, *text) && !(depth > 0 && strchr(",:", *text)))
            return false;
    }
    return depth == 0;
}

splitplan_status sp_hive_check(sp_arena *arena, const sp_arguments *arguments,
                               splitplan_options *options, splitplan_error *error)
{
    if (!sp_argument(arguments, "hive-import")) {
        if (sp_argument(arguments, "hive-table") || sp_argument(arguments, "hive-database") ||
            sp_argument(arguments, "hive-overwrite"))
            sp_log_warning(
                &options->hooks,
                "without --hive-import nothing is loaded into Hive, whatever else names it");
        return SPLITPLAN_OK;
    }
    const char *conflict = find_conflict(arguments, options);
    if (conflict)
        return sp_fail(error, SPLITPLAN_ERROR_USAGE, "--hive-import %s", conflict);

    sp_text_list mappings = {0};
    SP_TRY(sp_read_mappings(arena, arguments, "map-column-hive", &mappings, error));
    for (size_t i = 1; i < mappings.count; i += 2) {
        if (!is_type(mappings.items[i]))
            return sp_fail(error, SPLITPLAN_ERROR_USAGE,
                           "--map-column-hive: \"%s\" is not a Hive type", mappings.items[i]);
    }
    /* Hive would read these quotes as data, so a value that needs them is escaped or refused. */
    if (!options->format.keep_raw_delimiters)
        options->format.optionally_enclosed_by = NULL;
    options->format.hive_parquet = sp_argument(arguments, "as-parquetfile") != NULL;
    options->format.refuse_line_breaks = !options->format.hive_parquet;
    return SPLITPLAN_OK;
}

/* A character or marker as it is typed in an option. */
static const char *spelled(sp_arena *arena, const char *text)
{
    sp_buffer out = {0};
    for (; *text; text++) {
        if ((unsigned char)*text < ' ' || *text == '\'')
            sp_buffer_printf(&out, "\\%03o", (unsigned char)*text);
        else
            sp_buffer_printf(&out, "%s%c", *text == '\\' ? "\\" : "", *text);
    }
    return sp_arena_take(arena, &out);
}

static splitplan_status match_option(const sp_hive_load *load, const char *name, bool is_given,
                                     const char *in_table, const char **value,
                                     splitplan_error *error)
{
    if (!is_given)
        *value = in_table;
    if (strcmp(*value, in_table) == 0)
        return SPLITPLAN_OK;
    sp_error_format(error, SPLITPLAN_ERROR_USAGE, "the Hive table has '%s' where --%s is '%s'",
                    spelled(load->arena, in_table), name, spelled(load->arena, *value));
    return sp_hint(error, "leave the option out to follow the table, or name another table with "
                          "--hive-table");
}

static splitplan_status match_text(const sp_hive_load *load, splitplan_error *error)
{
    const sp_arguments *arguments = load->arguments;
    const sp_hive_table *table = load->existing;
    splitplan_options *options = load->options;
    const bool has_preset = sp_argument(arguments, "mysql-delimiters") != NULL;
    SP_TRY(match_option(load, "fields-terminated-by",
                        has_preset || sp_argument(arguments, "fields-terminated-by"),
                        table->delimiter, &options->format.fields_terminated_by, error));
    if (options->format.escaped_by || *table->escape)
        SP_TRY(match_option(load, "escaped-by", options->format.escaped_by != NULL, table->escape,
                            &options->format.escaped_by, error));
    const bool has_own_marker = sp_argument(arguments, "null-non-string") != NULL;
    SP_TRY(match_option(load, "null-string",
                        has_own_marker || sp_argument(arguments, "null-string"), table->null,
                        &options->format.null_string, error));
    if (!has_own_marker)
        options->format.null_non_string = options->format.null_string;
    const char *conflict = find_text_conflict(options);
    return conflict ? sp_fail(error, SPLITPLAN_ERROR_USAGE, "--hive-import %s", conflict)
                    : SPLITPLAN_OK;
}

static const char *find_mismatch(const sp_hive_load *load)
{
    const sp_hive_table *table = load->existing;
    const sp_text_list *keys = &table->partition_keys;
    const char *key = sp_hive_partition_key(load);
    if (table->obstacle)
        return table->obstacle;
    if (table->is_parquet != load->options->format.hive_parquet)
        return table->is_parquet ? "it holds Parquet, which needs --as-parquetfile"
                                 : "it holds text, not Parquet";
    if (keys->count > 1)
        return "it has several partition keys";
    if (keys->count == 1 && (!key || strcasecmp(key, keys->items[0]) != 0))
        return sp_arena_printf(load->arena, "it needs --hive-partition-key %s", keys->items[0]);
    if (keys->count == 0 && key)
        return "it has no partitions";
    if (load->location && !sp_hive_table_is_at(load->arena, table, load->location))
        return sp_arena_printf(load->arena, "it is at \"%s\", not at --external-table-dir",
                               table->location);
    return NULL;
}

splitplan_status sp_hive_match_storage(const sp_hive_load *load, splitplan_error *error)
{
    const char *mismatch = find_mismatch(load);
    if (!mismatch)
        return load->existing->is_parquet ? SPLITPLAN_OK : match_text(load, error);
    sp_error_format(error, SPLITPLAN_ERROR_USAGE, "the Hive table cannot take the parts: %s",
                    mismatch);
    return sp_hint(error, "import into a new table with --hive-table, and INSERT from there");
}
